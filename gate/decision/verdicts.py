"""From a passage's signals, people's findings and precedents, to its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gate.decision.admission import exclusion
from gate.decision.facts import Facts, PrecedentMatch, signals_to_dict
from gate.decision.readings import PassageReading, Span
from gate.decision.reuse import precedents_by_passage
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
    by_person: bool = False  # a reviewer of this case gave the verdict
    precedents: tuple[int, ...] = ()  # these gave it

    @property
    def is_reviewed(self) -> bool:
        """Whether a person gave the verdict, in this case or through a precedent."""
        return self.by_person or bool(self.precedents and not self.precedents_disagree)

    @property
    def precedents_disagree(self) -> bool:
        return bool(self.precedents) and self.reason == "uncertain"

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
        """The judge found it relevant and left it unread, and no precedent says that a person read it."""
        return (
            self.reason == "uncertain"
            and self.reading.signals.answer_confidence is None
            and not self.precedents
        )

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


def _overruled(item: PassageVerdict, verdict: str) -> PassageVerdict:
    """Apply a person's verdict. If it confirms the judge's, the judge's more exact reason stays."""
    if verdict == item.verdict and item.reason != "uncertain":
        return item
    span = item.span or ((0, len(item.passage.text)) if verdict == "ACCEPT" else None)
    return replace(item, verdict=verdict, reason=_PERSONS_REASON[verdict], span=span)


def _with_precedents(item: PassageVerdict, matches: Sequence[PrecedentMatch]) -> PassageVerdict:
    same = [match for match in matches if not match.similar]
    # A precedent on a similar question can only accept a passage that the judge found uncertain.
    may_accept = (
        item.reason == "uncertain" and not item.unread and all(m.verdict == "ACCEPT" for m in matches)
    )
    applied = same or (matches if may_accept else [])
    if not applied:
        return item
    item, latest = replace(item, precedents=tuple(match.id for match in applied)), applied[-1]
    if len({match.verdict == "ACCEPT" for match in applied}) > 1:
        return replace(item, verdict="DEFER", reason="uncertain")
    return _overruled(replace(item, span=latest.quote or item.span), latest.verdict or "DEFER")


def assign_verdicts(request: Request, thresholds: Thresholds, facts: Facts) -> tuple[PassageVerdict, ...]:
    """This case's reviewers outrank precedents, which outrank the judge. Nobody outranks an exclusion."""
    readings = {item.evidence_id: item for item in facts.reading.passages} if facts.reading else {}
    precedents = precedents_by_passage(facts)
    assigned = []
    for passage in request.evidence:
        evidence_id = passage.evidence_id
        if excluded := exclusion(passage, request.role, facts.now, facts.withdrawn):
            assigned.append(PassageVerdict(passage, PassageReading(evidence_id), "REJECT", excluded))
            continue
        reading = readings.get(evidence_id) or PassageReading(evidence_id)
        item = PassageVerdict(passage, reading, *judges_verdict(reading, thresholds), reading.quote)
        if chosen := facts.findings.verdicts.get(evidence_id):
            item = replace(_overruled(item, chosen), by_person=True)
        elif evidence_id in precedents:
            item = _with_precedents(item, precedents[evidence_id])
        if picked := facts.findings.quotes.get(evidence_id):
            item = replace(item, span=picked)
        assigned.append(item)
    return tuple(assigned)
