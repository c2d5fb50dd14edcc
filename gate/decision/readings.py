"""What a judge reports. A judge gives signals; only the rules give verdicts."""

from dataclasses import dataclass

Span = tuple[int, int]
"""Start and end, in characters of the passage's text."""


@dataclass(frozen=True, slots=True)
class Screening:
    """The question alone. Each score runs from 0 (it asks for information) to 1."""

    decision_request: float
    readable: bool = True
    not_a_question: float = 0.0  # a greeting or thanks that asks nothing
    person_requested: float = 0.0  # a plea for a human


@dataclass(frozen=True, slots=True)
class Signals:
    """Each runs from 0 to 1, or is None where the judge did not measure it."""

    relevance: float | None = None
    answer_confidence: float | None = None
    scope: float | None = None  # 1: about the very thing, group and time that was asked
    ambiguity: float | None = None  # 1: the passage hedges, or offers rival answers


@dataclass(frozen=True, slots=True)
class PassageReading:
    """A relevant passage with no `answer_confidence` was left unread, and so is uncertain."""

    evidence_id: str
    signals: Signals = Signals()
    quote: Span | None = None  # the best sentence or lines, whatever the verdict will be
    value: Span | None = None  # the answering words themselves, such as "14 days"
    pointer: Span | None = None  # the document named, when the passage only points elsewhere
    scope_note: str = ""  # the mismatch as a clause, such as "is about 2024, not 2026"
    readable: bool = True


@dataclass(frozen=True, slots=True)
class Disagreement:
    """Two passages give different answers, with a `strength` from 0 to 1."""

    first: str
    second: str
    strength: float


@dataclass(frozen=True, slots=True)
class Reading:
    passages: tuple[PassageReading, ...]
    disagreements: tuple[Disagreement, ...] = ()
