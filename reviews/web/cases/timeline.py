"""A case's events, laid out for reading: passages beside their verdicts, proofs, and what changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import timedelta
from typing import Any

from gate.decision.readings import Signals
from gate.decision.rules.requirements import requirements
from gate.policy import Policy
from reviews.ledger.record import Entry

_TITLES = {
    "RUN_START": "Request received",
    "RETRIEVE": "Passages received",
    "EVIDENCE_JUDGE": "Passage judged",
    "ANSWER_CANDIDATES": "Passages to answer from",
    "FINAL_DECISION": "Judgment",
    "FINDINGS_PENDING": "Findings set aside for another reader",
    "CONSUME": "ALLOW consumed",
    "EXPIRE": "Deadline passed",
    "DECLINE": "Declined",
    "MANUAL_CLOSE": "Closed by hand",
    "WITHDRAW": "Withdrawn",
    "ANSWER_CHECK": "Answer checked",
    "CLAIM": "Claimed",
    "RELEASE": "Released",
    "HAND_OVER": "Handed over",
    "ERASE": "Text erased",
    "RUN_END": "Case closed",
}
# Bookkeeping, and what has a place of its own on the page. The raw JSON has it all.
_NOT_LISTED = {
    *("case", "cycle", "note", "staff", "evidence", "findings", "withheld", "count", "duration_ms"),
    *(
        "restarts_review",
        "agreed",
        "idempotency_digest",
        "user_query",
        "request_id",
        "application",
        "swept_at",
        "policy_digest",
        "held",
    ),
}
_LAID_OUT = ("EVIDENCE_JUDGE", "FINAL_DECISION", "ANSWER_CHECK", "RECEIPT")

Passage = dict[str, Any]


@dataclass(frozen=True)
class ProofLine:
    number: int
    name: str
    required: str
    found: str
    status: str  # passed, decided or not_reached


@dataclass
class Step:
    entry: Entry
    waited: timedelta | None  # since the event before
    passages: list[Passage] = field(default_factory=list)
    repeats: bool = False  # a verdict that is as it was in the cycle before
    proof: list[ProofLine] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        if self.entry.name == "LEGAL_HOLD":
            return "Legal hold placed" if self.entry.data["held"] else "Legal hold lifted"
        return _TITLES.get(self.entry.name) or self.entry.name.replace("_", " ").capitalize()

    @property
    def took(self) -> float | None:
        milliseconds = self.entry.data.get("duration_ms")
        return None if milliseconds is None else milliseconds / 1000

    @property
    def signals(self) -> list[tuple[str, float | None]]:
        return [(signal.name, self.entry.data["signals"][signal.name]) for signal in fields(Signals)]

    @property
    def verdicts_found(self) -> list[tuple[str, str]]:
        return list(self.entry.data["findings"]["verdicts"].items())

    @property
    def details(self) -> list[tuple[str, str]]:
        """Whatever else the event holds, so that an event of any name can be read."""
        held = {} if self.entry.name in _LAID_OUT else {**self.entry.data, **self.entry.words}
        held |= held["staff"] if isinstance(held.get("staff"), dict) else {}
        return [
            (k, in_words(v)) for k, v in held.items() if k not in _NOT_LISTED and v not in (None, "", [], {})
        ]


def in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return "; ".join(f"{key}: {in_words(item)}" for key, item in value.items())
    return ", ".join(map(in_words, value)) if isinstance(value, list) else str(value)


def _proof(judgment: Entry, policy: Policy) -> list[ProofLine]:
    decided, found = judgment.data["rule"], dict(enumerate(judgment.words.get("proof", ()), 1))
    lines = []
    for number, (name, required) in enumerate(requirements(policy), 1):
        status = "passed" if number < decided else "decided" if number == decided else "not_reached"
        lines.append(ProofLine(number, name, required, found.get(number, ""), status))
    return lines


def _verdict(entry: Entry) -> str:
    return f"{entry.data['verdict']} ({entry.data['reason'].replace('_', ' ')})"


def _verdict_change(before: Entry | None, now: Entry) -> str | None:
    name = now.data["evidence_id"]
    by = ", set by a person" if now.data["by_person"] else ""
    if not before:
        return f"{name} is new: {_verdict(now)}{by}"
    if _verdict(before) != _verdict(now):
        return f"{name}: {_verdict(before)} → {_verdict(now)}{by}"
    if before.data["span"] != now.data["span"]:
        return f"{name} has another quote"
    return f"{name} was confirmed by a person" if by and not before.data["by_person"] else None


def _judgment_changes(before: Entry, now: Entry) -> list[str]:
    changes = [
        f"{label}: {before.data[key]} → {now.data[key]}"
        for key, label in (("reason_code", "Reason"), ("confidence_level", "Confidence"))
        if before.data[key] != now.data[key]
    ]
    if "facts" in now.data:
        old, new = (set(entry.data["facts"]["findings"]["settled"]) for entry in (before, now))
        changes += [f"Settled by a person: {doubt}" for doubt in sorted(new - old)]
        changes += [f"Open again: {doubt}" for doubt in sorted(old - new)]
    return changes


def _shown(passage: Passage) -> Passage:
    own_place = ("evidence_id", "text", "source")
    return passage | {"details": [(k, in_words(v)) for k, v in passage.items() if k not in own_place]}


def timeline(entries: Sequence[Entry], policy: Policy) -> list[Step]:
    judged = {entry.data["evidence_id"] for entry in entries if entry.name == "EVIDENCE_JUDGE"}
    passages: dict[str, Passage] = {}
    verdicts: dict[str, Entry] = {}
    changes: list[str] = []
    judgment: Entry | None = None
    steps: list[Step] = []
    for entry in entries:
        step = Step(entry, max(entry.at - steps[-1].entry.at, timedelta(0)) if steps else None)
        steps.append(step)
        if entry.name in ("RETRIEVE", "OBSERVATION"):
            added = {item["evidence_id"]: _shown(item) for item in entry.words.get("evidence", ())}
            passages |= added
            step.passages = [item for name, item in added.items() if name not in judged]
        elif entry.name == "EVIDENCE_JUDGE":
            name = entry.data["evidence_id"]
            change = _verdict_change(verdicts.get(name), entry)
            verdicts[name], step.repeats = entry, not change
            step.passages = [passages.get(name, {"evidence_id": name})]
            changes += [change] if change else []
        elif entry.name == "FINAL_DECISION":
            step.proof = _proof(entry, policy) if "rule" in entry.data else []
            step.changes = _judgment_changes(judgment, entry) + changes if judgment else []
            judgment, changes = entry, []
    return steps
