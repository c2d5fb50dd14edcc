"""A case's events, laid out for reading: passages beside their verdicts, proofs, and what changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import Any

from gate.decision.events import EventName
from gate.decision.proof import ProofLine, proof_lines
from gate.decision.readings import Signals, Span
from gate.policy import Policy, reasons
from reviews import wording
from reviews.ledger.record import Entry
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

Passage = dict[str, Any]


@dataclass
class Step:
    entry: Entry
    waited: timedelta | None  # since the event before
    passages: list[Passage] = field(default_factory=list)
    repeats: bool = False  # the verdict has not changed since the last judgment
    proof: list[ProofLine] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        if self.entry.name == EventName.LEGAL_HOLD:
            return "Legal hold placed" if self.entry.data["held"] else "Legal hold lifted"
        if self.entry.name == EventName.OBSERVATION and not self.summary:
            return "Reviewed" if self.entry.is_by_person else _TITLES[self.entry.name]
        return _TITLES.get(self.entry.name) or self.entry.name.replace("_", " ").capitalize()

    @property
    def took(self) -> float | None:
        milliseconds = self.entry.data.get("duration_ms")
        return None if milliseconds is None else milliseconds / 1000

    @property
    def signals(self) -> list[tuple[str, float | None]]:
        return [(signal.name, self.entry.data["signals"][signal.name]) for signal in fields(Signals)]

    @property
    def quote_span(self) -> Span | None:
        return self.entry.data.get("span") if self.entry.words.get("quote") else None

    @property
    def summary(self) -> str:
        return event_summary(self.entry)

    @property
    def findings(self) -> dict[str, Any]:
        staff = self.entry.data.get("staff")
        return dict((staff if isinstance(staff, dict) else self.entry.data).get("findings") or {})

    @property
    def precedents(self) -> list[int]:
        data = self.entry.data
        return [data["precedent"]] if "precedent" in data else list(data.get("precedents", ()))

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


def _verdict(entry: Entry) -> str:
    verdict, reason = (wording.in_plain_words(entry.data[key]) for key in ("verdict", "reason"))
    return f"{verdict} ({reason.lower()})"


def _verdict_change(before: Entry | None, now: Entry) -> str | None:
    name = now.data["evidence_id"]
    by = ", set by a person" if now.data["by_person"] else ""
    by = ", by a precedent" if now.data.get("precedents") else by
    if not before:
        return f"{name} is new: {_verdict(now)}{by}"
    if _verdict(before) != _verdict(now):
        return f"{name}: {_verdict(before)} → {_verdict(now)}{by}"
    if before.data["span"] != now.data["span"]:
        return f"{name} has another quote"
    return f"{name} was confirmed{by}" if by and not before.data["by_person"] else None


def _judgment_changes(before: Entry, now: Entry) -> list[str]:
    changes = [
        f"{label}: {words(before.data[key])} → {words(now.data[key])}"
        for key, label, words in (
            ("reason_code", "Reason", wording.judgment_and_reason),
            ("confidence_level", "Confidence", wording.in_plain_words),
        )
        if before.data[key] != now.data[key]
    ]
    if "facts" in now.data:
        old, new = (set(entry.data["facts"]["findings"]["settled"]) for entry in (before, now))
        changes += [f"Settled by a person: {reasons.label_of(doubt)}" for doubt in sorted(new - old)]
        changes += [f"Open again: {reasons.label_of(doubt)}" for doubt in sorted(old - new)]
    return changes


def _shown(passage: Passage) -> Passage:
    own_place = ("evidence_id", "text", "source")
    return passage | {"details": [(k, in_words(v)) for k, v in passage.items() if k not in own_place]}


def timeline(entries: Sequence[Entry], policy: Policy) -> list[Step]:
    judged = {entry.data["evidence_id"] for entry in entries if entry.name == EventName.EVIDENCE_JUDGE}
    passages: dict[str, Passage] = {}
    verdicts: dict[str, Entry] = {}
    changes: list[str] = []
    judgment: Entry | None = None
    steps: list[Step] = []
    for entry in entries:
        step = Step(entry, max(entry.at - steps[-1].entry.at, timedelta(0)) if steps else None)
        steps.append(step)
        if entry.name in (EventName.RETRIEVE, EventName.OBSERVATION):
            added = {item["evidence_id"]: _shown(item) for item in entry.words.get("evidence", ())}
            passages |= added
            step.passages = [item for name, item in added.items() if name not in judged]
        elif entry.name == EventName.FINDINGS:
            step.passages = [_shown(item) for item in entry.words.get("evidence", ())]
        elif entry.name == EventName.EVIDENCE_JUDGE:
            name = entry.data["evidence_id"]
            change = _verdict_change(verdicts.get(name), entry)
            verdicts[name], step.repeats = entry, not change
            step.passages = [passages.get(name, {"evidence_id": name})]
            changes += [change] if change else []
        elif entry.name == EventName.FINAL_DECISION:
            step.proof = proof_lines(entry.data, entry.words, policy)
            step.changes = _judgment_changes(judgment, entry) + changes if judgment else []
            judgment, changes = entry, []
    return steps
