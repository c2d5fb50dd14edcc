"""What each reader is shown of a record: the case itself, and its trace."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gate.decision.events import STAFF_KEYS, STAFF_ONLY, EventName
from gate.fields import format_time
from gate.policy import Ending
from gate.policy.reasons import POST_ANSWER, START_AGAIN, Guidance
from reviews import states
from reviews.access import actor_of
from reviews.ledger.append import case_status
from reviews.ledger.record import Entry, Record
from reviews.models import Person
from reviews.states import State, TerminalReason

ERASED = "[erased]"


def _next_actions(record: Record, judged_step: str | None) -> tuple[str | None, Sequence[Guidance]]:
    """The next step and the guidance. A hold's and an ALLOW's own apply only while they can be acted on."""
    case = record.case
    if case.state == states.STATE_OF_JUDGMENT[case.judgment]:
        return judged_step, record.policy.reasons[case.reason_code].guidance
    only = POST_ANSWER if case.state == State.ANSWERING else START_AGAIN
    return only.description, [only]


def ending_of(record: Record) -> Ending | None:
    """How a case ended, if it ended without a STOP and without being used."""
    case = record.case
    if case.terminal_reason == TerminalReason.TIMEOUT:
        return "expired"
    if case.state == State.CLOSED and case.terminal_reason == TerminalReason.MANUAL_CLOSE:
        return "withdrawn" if record.named(EventName.WITHDRAW) else "closed"
    return None


def case_reply(record: Record) -> dict[str, Any]:
    case = record.case
    latest = record.named(EventName.FINAL_DECISION)[-1]
    next_step, guidance = _next_actions(record, latest.words.get("next_step"))
    evidence = [
        {key: entry.data[key] for key in ("evidence_id", "verdict", "reason")}
        | {"quote": entry.words.get("quote"), "signals": entry.data["signals"]}
        for entry in record.verdicts_of(record.judgments[-1])
    ]
    reply = {
        "request_id": case.request_id,
        "trace_id": str(case.trace_id),
        **case_status(case),
        "rationale": latest.words.get("rationale", ERASED),
        "user_message": record.policy.user_message(
            case.reason_code, ending=ending_of(record), deadline=case.expires_at, queue=case.queue
        ),
        "confidence_level": case.confidence_level,
        "next_step": next_step,
        "guidance": [{"action": item.action, "description": item.description} for item in guidance],
        "evidence": evidence,
        "policy_version": case.policy_version.label,
        "created_at": format_time(case.created_at),
        "fail_class": case.fail_class or None,
        "fail_reason": case.fail_reason or None,
        "precedents": record.precedent_ids,
        "queue": case.queue,
        "reviewer_reply": record.reviewer_reply,
    }
    for check in record.named(EventName.ANSWER_CHECK):
        if case.judgment == "ALLOW" and "answer" in check.words:
            reply["answer"] = check.words["answer"]
    return reply


def entries_for_person(record: Record, person: Person | None) -> list[Entry]:
    """A pending reading is shown only to its author, and to an admin once two readings differ."""
    if person and person.is_admin and record.case.second_reader_id:
        return list(record.entries)
    viewer = person and actor_of(person)
    is_held = record.case.state == State.HELD
    pending = record.named(EventName.FINDINGS_PENDING) if is_held else record.pending_findings
    withheld = {entry.seq for entry in pending if entry.actor != viewer}
    return [
        replace(entry, data={"withheld": True}, words={}) if entry.seq in withheld else entry
        for entry in record.entries
    ]


def _for_application(entry: Entry) -> Entry:
    data, words = (
        {k: v for k, v in part.items() if k not in STAFF_KEYS} for part in (entry.data, entry.words)
    )
    if "evidence" in words:
        # Passages' text reaches an application by consuming, and in no other way.
        words["evidence"] = [{k: v for k, v in item.items() if k != "text"} for item in words["evidence"]]
    actor = "person" if entry.is_by_person else entry.actor
    return replace(entry, actor=actor, data=data, words=words)


def entries_for_application(record: Record) -> list[Entry]:
    return [
        _for_application(entry)
        for entry in record.entries
        if entry.name not in STAFF_ONLY and not (entry.name == EventName.FINDINGS and entry.data["pending"])
    ]


def trace_event(entry: Entry) -> dict[str, Any]:
    data = {**entry.data, **entry.words, "actor": entry.actor}
    return {"event": entry.name, "timestamp": format_time(entry.at), "data": data}
