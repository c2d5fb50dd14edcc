"""A case's events, laid out for reading: passages beside their verdicts, proofs, and what changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import Any

from gate.decision import events
from gate.decision.events import EventName
from gate.decision.proof import ProofLine, proof_of
from gate.decision.readings import Signals, Span
from gate.policy import Policy, reasons
from reviews import wording
from reviews.ledger.record import Entry, entries_of, facts_of
from reviews.web.cases.event_summaries import event_summary

_TITLES: dict[str, str] = {
    EventName.RUN_START: "Request received",
    EventName.RETRIEVE: "Passages received",
    EventName.PRECEDENT_APPLIED: "Precedent applied",
    EventName.EVIDENCE_JUDGE: "Passage judged",
    EventName.ANSWER_CANDIDATES: "Passages to answer from",
    EventName.FINAL_DECISION: "Judgment",
    EventName.OBSERVATION: "Sent back to the gate",
    EventName.FINDINGS_PENDING: "Findings kept for a second reader",
    EventName.CLAIM: "Claimed",
    EventName.RELEASE: "Put back",
    EventName.HAND_OVER: "Handed over",
    EventName.COMMENT: "Comment",
    EventName.MOVE: "Moved",
    EventName.ESCALATE: "Escalated",
    EventName.DECLINE: "Declined",
    EventName.MANUAL_CLOSE: "Closed by hand",
    EventName.WITHDRAW: "Withdrawn by the application",
    EventName.EXPIRE: "Deadline passed",
    EventName.CONSUME: "ALLOW used",
    EventName.ANSWER_CHECK: "Answer checked",
    EventName.RUN_END: "Case ended",
    EventName.RECEIPT: "Answer reported by the application",
    EventName.FEEDBACK: "Feedback",
    EventName.FINDINGS: "Findings for next time",
    EventName.ERASE: "Text erased",
}
# Bookkeeping, and what has a place of its own on the page. The raw JSON has it all.
_NOT_LISTED = {
    *("case", "cycle", "note", "staff", "evidence", "findings", "withheld", "count", "duration_ms"),
    *("restarts_review", "agreed", "idempotency_digest", "user_query", "request_id", "application"),
    *("swept_at", "policy_digest", "held", "history", "precedents", "remember", "keep_evidence"),
    *("withdrawn", "judge_of_policy", "pending"),
}
_LAID_OUT = {EventName.EVIDENCE_JUDGE, EventName.FINAL_DECISION, EventName.ANSWER_CHECK, EventName.RECEIPT}
_LAID_OUT |= {EventName.PRECEDENT_APPLIED, EventName.MOVE, EventName.ESCALATE, EventName.MANUAL_CLOSE}
_LAID_OUT |= {EventName.EXPIRE, EventName.RUN_END}
_HOLDS_A_CODE = ("route_reason", "action", "why", "rating")

ShownPassage = dict[str, Any]


@dataclass
class Step:
    entry: Entry[events.Payload]
    waited: timedelta | None  # since the event before
    passages: list[ShownPassage] = field(default_factory=list)
    repeats: bool = False  # the verdict has not changed since the last judgment
    proof: list[ProofLine] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        if isinstance(event := self.entry.payload, events.LegalHold):
            return "Legal hold placed" if event.held else "Legal hold lifted"
        if self.entry.name == EventName.OBSERVATION and not self.summary:
            return "Reviewed" if self.entry.is_by_person else _TITLES[self.entry.name]
        return _TITLES.get(self.entry.name) or self.entry.name.replace("_", " ").capitalize()

    @property
    def took(self) -> float | None:
        event = self.entry.payload
        milliseconds = event.duration_ms if isinstance(event, events.FinalDecision) else None
        return None if milliseconds is None else milliseconds / 1000

    @property
    def signals(self) -> list[tuple[str, float | None]]:
        if not isinstance(event := self.entry.payload, events.EvidenceJudge):
            return []
        return [(signal.name, event.signals[signal.name]) for signal in fields(Signals)]

    @property
    def quote_span(self) -> Span | None:
        event = self.entry.payload
        return event.span if isinstance(event, events.EvidenceJudge) and event.quote else None

    @property
    def summary(self) -> str:
        return event_summary(self.entry.payload)

    @property
    def findings(self) -> Mapping[str, Any] | None:
        match event := self.entry.payload:
            case events.Observed() | events.FindingsPending():
                return event.findings
            case events.LaterFindings():
                return event.staff["findings"]
        return None

    @property
    def precedents(self) -> Sequence[int]:
        match event := self.entry.payload:
            case events.PrecedentApplied():
                return [event.precedent]
            case events.Observed() | events.FinalDecision() | events.LaterFindings():
                return event.precedents
        return []

    @property
    def details(self) -> list[tuple[str, str]]:
        """Whatever else the event holds, so that an event of any name can be read."""
        values = {} if self.entry.name in _LAID_OUT else {**self.entry.data, **self.entry.words}
        values |= values["staff"] if isinstance(values.get("staff"), dict) else {}
        return [
            (name, wording.in_plain_words(value) if name in _HOLDS_A_CODE else in_words(value))
            for name, value in values.items()
            if name not in _NOT_LISTED and value not in (None, "", [], {})
        ]


def in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return "; ".join(f"{key}: {in_words(item)}" for key, item in value.items())
    return ", ".join(map(in_words, value)) if isinstance(value, list) else str(value)


def _verdict(judged: events.EvidenceJudge) -> str:
    return f"{wording.in_plain_words(judged.verdict)} ({wording.in_plain_words(judged.reason).lower()})"


def _verdict_change(before: events.EvidenceJudge | None, now: events.EvidenceJudge) -> str | None:
    name = now.evidence_id
    by = ", set by a person" if now.by_person else ""
    by = ", by a precedent" if now.precedents else by
    if not before:
        return f"{name} is new: {_verdict(now)}{by}"
    if _verdict(before) != _verdict(now):
        return f"{name}: {_verdict(before)} → {_verdict(now)}{by}"
    if before.span != now.span:
        return f"{name} has another quote"
    return f"{name} was confirmed{by}" if by and not before.by_person else None


def _judgment_changes(before: events.Judgment, now: events.Judgment) -> list[str]:
    changes = [
        f"{label}: {words(was)} → {words(became)}"
        for label, words, was, became in (
            ("Reason", wording.judgment_and_reason, before.reason_code, now.reason_code),
            ("Confidence", wording.in_plain_words, before.confidence_level, now.confidence_level),
        )
        if was != became
    ]
    if isinstance(before, events.FinalDecision) and isinstance(now, events.FinalDecision):
        old, new = (facts_of(judgment).findings.settled for judgment in (before, now))
        changes += [f"Settled by a person: {reasons.label_of(doubt)}" for doubt in sorted(new - old)]
        changes += [f"Open again: {reasons.label_of(doubt)}" for doubt in sorted(old - new)]
    return changes


def _shown(passage: Mapping[str, Any]) -> ShownPassage:
    own_place = ("evidence_id", "text", "source")
    return {**passage, "details": [(k, in_words(v)) for k, v in passage.items() if k not in own_place]}


def timeline(entries: Sequence[Entry[events.Payload]], policy: Policy) -> list[Step]:
    judged = {entry.payload.evidence_id for entry in entries_of(entries, events.EvidenceJudge)}
    passages: dict[str, ShownPassage] = {}
    verdicts: dict[str, events.EvidenceJudge] = {}
    changes: list[str] = []
    judgment: events.Judgment | None = None
    steps: list[Step] = []
    for entry in entries:
        step = Step(entry, max(entry.at - steps[-1].entry.at, timedelta(0)) if steps else None)
        steps.append(step)
        match event := entry.payload:
            case events.Retrieve() | events.Observed():
                added = {item["evidence_id"]: _shown(item) for item in event.evidence}
                passages |= added
                step.passages = [item for name, item in added.items() if name not in judged]
            case events.LaterFindings():
                step.passages = [_shown(item) for item in event.evidence]
            case events.EvidenceJudge(evidence_id=name):
                change = _verdict_change(verdicts.get(name), event)
                verdicts[name], step.repeats = event, not change
                step.passages = [passages.get(name, {"evidence_id": name})]
                changes += [change] if change else []
            case events.Judgment():
                step.proof = proof_of(event, policy) if isinstance(event, events.FinalDecision) else []
                step.changes = _judgment_changes(judgment, event) + changes if judgment else []
                judgment, changes = event, []
    return steps
