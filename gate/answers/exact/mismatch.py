"""What an exact check reports."""

from dataclasses import dataclass
from typing import Literal

from gate.answers.evidence import Sentence

Problem = Literal["number", "date", "name", "negation", "wording", "not_entailed"]


@dataclass(frozen=True, slots=True)
class Mismatch:
    problem: Problem
    explanation: str
    sentence: Sentence | None = None  # where the passage says otherwise
    # A suspected mismatch counts only if the model says that these two texts conflict.
    if_contradictory: tuple[str, str] | None = None
