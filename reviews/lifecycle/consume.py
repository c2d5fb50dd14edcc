"""Spending an ALLOW: the only step that authorises anything."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from gate.answers.packet import build_packet
from gate.decision import events
from gate.decision.admission import prohibition
from gate.fields import read_choice, read_mapping, read_text
from gate.request import Passage
from reviews import clock
from reviews.access import actor_of
from reviews.errors import Conflict
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.generate import generate_if_asked
from reviews.lifecycle.guards import require_state
from reviews.models import Application, Case
from reviews.precedents.lookup import find_withdrawn
from reviews.states import State, TerminalReason

ACTIONS = ("generate_answer", "expand_retrieval", "other")


@dataclass(frozen=True)
class Consumed:
    record: Record
    evidence: list[Passage]
    proof_packet: dict[str, Any] | None


def accepted_passages(record: Record) -> list[Passage]:
    accepted = {item.evidence_id for item in record.verdicts if item.verdict == "ACCEPT"}
    return [passage for passage in record.request.evidence if passage.evidence_id in accepted]


def _spend(case: Case, application: Application, consumed: events.Consume) -> None:
    now = clock.now()
    require_state(case, now, State.ALLOWED)
    answers = case.policy_version.policy.answer
    if consumed.action == "generate_answer" and (answers.proof_packet or answers.generate):
        fields: dict[str, Any] = {"state": State.ANSWERING}
    else:
        fields = {"state": State.CLOSED, "terminal_reason": TerminalReason.DOWNSTREAM_ACTION}
    commit(Change(case, actor_of(application), now, [consumed], fields | {"consumed_at": now}))


def _ended_without_its_action(record: Record) -> bool:
    """When the gate itself generates, the first reply already told of the ending, and a retry repeats it."""
    ended_otherwise = record.case.terminal_reason not in ("", TerminalReason.DOWNSTREAM_ACTION)
    return ended_otherwise and not record.policy.answer.generate


def consume_allow(
    *, case: Case, application: Application, data: object, idempotency_key: str = ""
) -> Consumed:
    """Succeeds once. A retry with the same key and action gets the same result."""
    action = read_choice(read_mapping(data, "", ["action"]).get("action"), "action", ACTIONS)
    key = read_text(idempotency_key, "Idempotency-Key", 255)
    consumed = events.Consume(
        action=action, idempotency_digest=sha256(key.encode()).hexdigest() if key else None
    )
    with locked(case) as case:
        is_retry = case.consumed_at is not None
        if not is_retry:
            _spend(case, application, consumed)
        record = load_record(case)
        evidence = accepted_passages(record)
        # A withdrawal closes the open ALLOWs that it finds. This catches one that was being judged meanwhile.
        if find_withdrawn(application_id=case.application_id, passages=evidence):
            raise Conflict("passage_withdrawn", "An accepted passage has since been withdrawn.")
    if is_retry and not (key and consumed == record.payloads(events.Consume)[0]):
        raise Conflict("already_consumed", "This ALLOW was already consumed, and it is good for one action.")
    if is_retry and _ended_without_its_action(record):
        raise Conflict(
            "wrong_state", f"The case has since ended ({case.terminal_reason}), so it allows nothing."
        )
    if is_retry and any(prohibition(passage, record.request.role, clock.now()) for passage in evidence):
        raise Conflict("expired", "The permission of an accepted passage has since expired.")
    record = generate_if_asked(record=record, passages=evidence, is_retry=is_retry)
    packet = build_packet(record.request.question, evidence) if record.policy.answer.proof_packet else None
    return Consumed(record, evidence, packet)
