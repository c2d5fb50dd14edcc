"""What the final judge found."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from gate.errors import FAIL_CLASSES, FailClass
from gate.text.terms import content_terms

Part = Literal["claim", "summary", "uncertainty"]
Status = Literal["supported", "unsupported", "unchecked", "no_assertion"]
AnswerOutcome = Literal["passed", "fallback", "failed"]


@dataclass(frozen=True, slots=True)
class Quote:
    evidence_id: str
    text: str
    span: tuple[int, int] | None = None  # the stretch of `text` that a supported claim draws on


@dataclass(frozen=True, slots=True)
class Check:
    """One claim, or one sentence of the summary or the uncertainty."""

    part: Part
    text: str  # as the generator wrote it
    status: Status
    evidence_ids: tuple[str, ...] = ()
    verified_text: str = ""  # the only text that may be rendered; empty unless supported
    quotes: tuple[Quote, ...] = ()  # the supporting words or, for a failure, the nearest ones
    score: float | None = None
    problem: str | None = None  # unknown_id, number, date, name, negation, wording, not_entailed or language
    explanation: str = ""  # may quote the claim, so it is as private as `text`
    lead_in: str = ""  # for a list item, the start of `verified_text` that it shares with the other items

    def to_dict(self) -> dict[str, Any]:
        quotes = [asdict(quote) for quote in self.quotes]
        return asdict(self) | {"evidence_ids": list(self.evidence_ids), "quotes": quotes}


@dataclass(frozen=True, slots=True)
class AnswerResult:
    outcome: AnswerOutcome
    rationale: str  # quotes no claim, so the application may see it
    answer: str | None = None
    fail_reason: str | None = None
    checks: tuple[Check, ...] = ()
    support_ratio: float | None = None  # None where no claim was checked
    utilization: float | None = None

    @property
    def fail_class(self) -> FailClass | None:
        return FAIL_CLASSES[self.fail_reason] if self.fail_reason else None

    def completeness(self, question: str) -> float | None:
        """The share of the question's content terms that a successful answer and its cited quotes cover."""
        asked = set(content_terms(question))
        if not self.answer or not asked:
            return None
        verified = [check for check in self.checks if check.status == "supported"]
        texts = [
            text for check in verified for text in (check.verified_text, *(q.text for q in check.quotes))
        ]
        return len(asked & set(content_terms(" ".join(texts)))) / len(asked)


def failure(fail_reason: str, rationale: str) -> AnswerResult:
    return AnswerResult("failed", rationale, fail_reason=fail_reason)
