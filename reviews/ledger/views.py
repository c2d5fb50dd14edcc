"""What each reader is shown of a record: the case itself, and its trace."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gate.fields import format_time
from gate.policy.reasons import POST_ANSWER, START_AGAIN, Guidance
from reviews import states
from reviews.access import actor_of
from reviews.ledger.append import standing_of
from reviews.ledger.record import Entry, Record
from reviews.models import Person
from reviews.states import State

ERASED = "[erased]"
# An event keeps under these keys whatever applications must not see.
_STAFF_KEYS = ("note", "staff")
_STAFF_EVENTS = ("FINDINGS_PENDING", "LEGAL_HOLD")


def _way_on(record: Record, judged_step: str | None) -> tuple[str | None, Sequence[Guidance]]:
    """The next step and the guidance. A hold's and an ALLOW's own apply only while they can be acted on."""
    case = record.case
    if case.state == states.STATE_OF_JUDGMENT[case.judgment]:
        return judged_step, record.policy.reasons[case.reason_code].guidance
    only = POST_ANSWER if case.state == State.ANSWERING else START_AGAIN
    return only.description, [only]


def case_reply(record: Record) -> dict[str, Any]:
    case = record.case
    latest = record.named("FINAL_DECISION")[-1]
    next_step, guidance = _way_on(record, latest.words.get("next_step"))
    evidence = [
        {key: entry.data[key] for key in ("evidence_id", "verdict", "reason")}
        | {"quote": entry.words.get("quote"), "signals": entry.data["signals"]}
        for entry in record.verdicts_of(record.judgments[-1])
    ]
    reply = {
        "request_id": case.request_id,
        "trace_id": str(case.trace_id),
        **standing_of(case),
        "rationale": latest.words.get("rationale", ERASED),
        "user_message": record.policy.reasons[case.reason_code].user_message,
        "confidence_level": case.confidence_level,
        "next_step": next_step,
        "guidance": [{"action": item.action, "description": item.description} for item in guidance],
        "evidence": evidence,
        "policy_version": case.policy_version.label,
        "created_at": format_time(case.created_at),
        "fail_class": case.fail_class or None,
        "fail_reason": case.fail_reason or None,
    }
    for check in record.named("ANSWER_CHECK"):
        if case.judgment == "ALLOW" and "answer" in check.words:
            reply["answer"] = check.words["answer"]
    return reply


def entries_for_person(record: Record, person: Person | None) -> list[Entry]:
    """A pending reading is shown only to its author, and to an admin once two readings differ."""
    if person and person.is_admin and record.case.second_reader_id:
        return list(record.entries)
    viewer = person and actor_of(person)
    return [
        replace(entry, data={"withheld": True}, words={})
        if record.case.state == State.HELD and entry.name == "FINDINGS_PENDING" and entry.actor != viewer
        else entry
        for entry in record.entries
    ]


def _for_application(entry: Entry) -> Entry:
    data, words = (
        {k: v for k, v in part.items() if k not in _STAFF_KEYS} for part in (entry.data, entry.words)
    )
    if "evidence" in words:
        # Passages' text reaches an application by consuming, and in no other way.
        words["evidence"] = [{k: v for k, v in item.items() if k != "text"} for item in words["evidence"]]
    actor = "person" if entry.actor.startswith("person:") else entry.actor
    return replace(entry, actor=actor, data=data, words=words)


def entries_for_application(record: Record) -> list[Entry]:
    return [_for_application(entry) for entry in record.entries if entry.name not in _STAFF_EVENTS]


def trace_event(entry: Entry) -> dict[str, Any]:
    data = {**entry.data, **entry.words, "actor": entry.actor}
    return {"event": entry.name, "timestamp": format_time(entry.at), "data": data}
