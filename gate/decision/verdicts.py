"""From a passage's signals, and people's findings, to its verdict."""

from dataclasses import dataclass
from typing import Any

from gate.decision.admission import exclusion
from gate.decision.facts import Facts, signals_to_dict
from gate.decision.readings import PassageReading, Span
from gate.policy.judge_settings import Thresholds
from gate.request import Passage, Request

VERDICTS = ("ACCEPT", "REJECT", "DEFER")
_PERSONS_REASON = {"ACCEPT": "answers", "REJECT": "off_topic", "DEFER": "insufficient_detail"}


@dataclass(frozen=True, slots=True)
class PassageVerdict:
    passage: Passage
    reading: PassageReading
    verdict: str
    reason: str
    span: Span | None = None  # the best quote, whatever the verdict
    by_person: bool = False

    @property
    def evidence_id(self) -> str:
        return self.passage.evidence_id

    @property
    def quote(self) -> str | None:
        """Only a passage that answers, or may, is quoted in replies."""
        quoted = self.reason in ("answers", "uncertain", "points_elsewhere")
        return self.words(self.span) if quoted and self.span else None

    @property
    def answering_words(self) -> str:
        return self.words(self.reading.value if self.span == self.reading.quote else None) or self.words(
            self.span
        )

    @property
    def unread(self) -> bool:
        return self.reason == "uncertain" and self.reading.signals.answer_confidence is None

    def words(self, span: Span | None) -> str:
        return self.passage.text[span[0] : span[1]] if span else ""

    def to_dict(self) -> dict[str, Any]:
        return {
            "evidence_id": self.evidence_id,
            "verdict": self.verdict,
            "reason": self.reason,
            "quote": self.quote,
            "signals": signals_to_dict(self.reading.signals),
        }


def judges_verdict(reading: PassageReading, thresholds: Thresholds) -> tuple[str, str]:
    """The verdict and reason that the signals alone give. A signal that is missing never helps an ACCEPT."""
    signals = reading.signals
    if not reading.readable or signals.relevance is None:
        return "DEFER", "uncertain"
    if signals.relevance < thresholds.min_relevance:
        return "REJECT", "off_topic"
    if signals.scope is not None and signals.scope < thresholds.reject_scope:
        return "REJECT", "scope_mismatch"
    if signals.answer_confidence is None:
        return "DEFER", "uncertain"
    if reading.pointer:
        return "DEFER", "points_elsewhere"
    in_scope = signals.scope is not None and signals.scope >= thresholds.min_scope
    plain = signals.ambiguity is not None and signals.ambiguity <= thresholds.max_ambiguity
    if signals.answer_confidence >= thresholds.accept and in_scope and plain and reading.quote:
        return "ACCEPT", "answers"
    return (
        "DEFER",
        "uncertain" if signals.answer_confidence >= thresholds.uncertain else "insufficient_detail",
    )


def assign_verdicts(request: Request, thresholds: Thresholds, facts: Facts) -> tuple[PassageVerdict, ...]:
    readings = {item.evidence_id: item for item in facts.reading.passages} if facts.reading else {}
    assigned = []
    for passage in request.evidence:
        evidence_id = passage.evidence_id
        if excluded := exclusion(passage, request.role, facts.now):
            assigned.append(PassageVerdict(passage, PassageReading(evidence_id), "REJECT", excluded))
            continue
        reading = readings.get(evidence_id) or PassageReading(evidence_id)
        verdict, reason = judges_verdict(reading, thresholds)
        span = facts.findings.quotes.get(evidence_id) or reading.quote
        chosen = facts.findings.verdicts.get(evidence_id)
        if chosen and (chosen != verdict or reason == "uncertain"):
            verdict, reason = chosen, _PERSONS_REASON[chosen]
        if verdict == "ACCEPT" and not span:
            span = (0, len(passage.text))
        assigned.append(PassageVerdict(passage, reading, verdict, reason, span, by_person=bool(chosen)))
    return tuple(assigned)
