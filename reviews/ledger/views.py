"""What each reader is shown of a record: the case itself, and its trace."""

from collections.abc import Sequence
from typing import Any

from gate.decision import events
from gate.decision.events import STAFF_KEYS, STAFF_ONLY, Payload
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


def _next_actions(record: Record) -> tuple[str | None, Sequence[Guidance]]:
    """The next step and the guidance. A hold's and an ALLOW's own apply only while they can be acted on."""
    case = record.case
    if case.state == states.STATE_OF_JUDGMENT[case.judgment]:
        latest = record.latest_judgment
        next_step = latest.next_step if isinstance(latest, events.FinalDecision) else None
        return next_step, record.policy.reasons[case.reason_code].guidance
    only = POST_ANSWER if case.state == State.ANSWERING else START_AGAIN
    return only.description, [only]


def ending_of(record: Record) -> Ending | None:
    """How a case ended, if it ended without a STOP and without being used."""
    case = record.case
    if case.terminal_reason == TerminalReason.TIMEOUT:
        return "expired"
    if case.state == State.CLOSED and case.terminal_reason == TerminalReason.MANUAL_CLOSE:
        return "withdrawn" if record.of(events.Withdraw) else "closed"
    return None


def case_reply(record: Record) -> dict[str, Any]:
    case = record.case
    next_step, guidance = _next_actions(record)
    evidence = [
        {
            "evidence_id": item.evidence_id,
            "verdict": item.verdict,
            "reason": item.reason,
            "quote": item.quote,
            "signals": item.signals,
        }
        for item in record.verdicts
    ]
    reply = {
        "request_id": case.request_id,
        "trace_id": str(case.trace_id),
        **case_status(case),
        "rationale": record.latest_judgment.rationale or ERASED,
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
    for check in record.payloads(events.AnswerCheck):
        if case.judgment == "ALLOW" and check.answer:
            reply["answer"] = check.answer
    return reply


def entries_for_person(record: Record, person: Person | None) -> list[Entry[Payload]]:
    """A pending reading is shown only to its author, and to an admin once two readings differ."""
    if person and person.is_admin and record.case.second_reader_id:
        return list(record.entries)
    viewer = person and actor_of(person)
    is_held = record.case.state == State.HELD
    pending = record.of(events.FindingsPending) if is_held else record.pending_findings
    withheld = {entry.seq for entry in pending if entry.actor != viewer}
    return [entry.withheld() if entry.seq in withheld else entry for entry in record.entries]


def trace_event(entry: Entry[Payload]) -> dict[str, Any]:
    data = {**entry.data, **entry.words, "actor": entry.actor}
    return {"event": entry.name, "timestamp": format_time(entry.at), "data": data}


def _event_for_application(entry: Entry[Payload]) -> dict[str, Any]:
    event = trace_event(entry)
    data = {key: value for key, value in event["data"].items() if key not in STAFF_KEYS}
    if "evidence" in data:
        # Passages' text reaches an application by consuming, and in no other way.
        data["evidence"] = [{k: v for k, v in item.items() if k != "text"} for item in data["evidence"]]
    return event | {"data": data | {"actor": "person" if entry.is_by_person else entry.actor}}


def trace_for_application(record: Record) -> list[dict[str, Any]]:
    pending = {entry.seq for entry in record.of(events.LaterFindings) if entry.payload.pending}
    shown = (entry for entry in record.entries if entry.name not in STAFF_ONLY and entry.seq not in pending)
    return [_event_for_application(entry) for entry in shown]
