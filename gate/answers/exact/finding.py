"""What an exact check reports."""

from dataclasses import dataclass
from typing import Literal

from gate.answers.evidence import Sentence


@dataclass(frozen=True, slots=True)
class Finding:
    problem: Literal["number", "date", "name", "negation", "wording", "not_entailed"]
    explanation: str
    sentence: Sentence | None = None  # where the passage says otherwise
    certain: bool = True  # False for a detail that nothing in the passages speaks against
