"""The one place that changes a case: its state, its events and its outbox go in together."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import connection

from gate.decision import events
from gate.decision.rules.result import RuleName
from gate.fields import format_time
from reviews import states
from reviews.access import GATE
from reviews.db import write_transaction
from reviews.db.rows import insert_rows, update_rows
from reviews.errors import Conflict
from reviews.ledger.append import Batch
from reviews.ledger.chain import canonical_json
from reviews.ledger.record import Entry
from reviews.models import Case, Outbox
from reviews.states import State

WEBHOOK_FORMAT = 1

_OUT_OF_THE_QUEUE = {
    "lane": "",
    "due_at": None,
    "retry_at": None,
    "escalate_at": None,
    "claimed_by_id": None,
    "claim_expires_at": None,
    "first_reader_id": None,
    "second_reader_id": None,
}


@dataclass(frozen=True)
class Change:
    """`fields` are columns of the case, by attribute name (`claimed_by_id`, not `claimed_by`)."""

    case: Case
    actor: str
    at: datetime
    events: Sequence[events.Payload]
    fields: dict[str, Any] = field(default_factory=dict)


@contextmanager
def locked_cases(cases: Sequence[Case]) -> Iterator[list[Case]]:
    """A transaction, and the cases as they are now. Locks are taken in id order, which rules out deadlock."""
    known = {case.pk: case for case in cases}
    with write_transaction():
        rows = Case.objects.select_for_update(no_key=connection.vendor == "postgresql")
        current = list(rows.filter(pk__in=known).order_by("pk"))
        for row in current:
            for relation in ("application", "policy_version"):
                if getattr(Case, relation).is_cached(known[row.pk]):
                    setattr(row, relation, getattr(known[row.pk], relation))
        yield current


@contextmanager
def locked(case: Case) -> Iterator[Case]:
    """A transaction, and the case as it is now. Check every condition against this copy."""
    with locked_cases([case]) as (current,):
        yield current


def _is_allowed_by_the_rules(change: Change) -> bool:
    return any(
        isinstance(event, events.FinalDecision)
        and event.judgment == "ALLOW"
        and event.rules[-1:] == (RuleName.SUFFICIENT,)
        for event in change.events
    )


def _complete(change: Change) -> tuple[dict[str, Any], list[tuple[str, events.Payload]]]:
    """Refuse a move that the lifecycle lacks, and add the columns and events that follow from a valid one."""
    fields, start, recorded = dict(change.fields), change.case.state, list(change.events)
    if "state" in fields:
        end, why = fields["state"], fields.get("terminal_reason", "")
        if (start, end, why) not in states.TRANSITIONS:
            raise Conflict("wrong_state", f"A case that is {start} can't become {end}.")
        if end == State.ALLOWED and not _is_allowed_by_the_rules(change):
            raise Conflict("not_judged", "Only the gate's last rule allows.")
        if start == State.HELD and end != State.HELD:
            fields |= _OUT_OF_THE_QUEUE | {"left_hold_at": change.at}
        if end in states.CLOSED_STATES:
            fields["closed_at"] = change.at
            recorded.append(events.RunEnd(state=end, terminal_reason=why))
    return fields, [(GATE if event.name in events.BY_THE_GATE else change.actor, event) for event in recorded]


def _webhook_message(change: Change) -> Outbox:
    case = change.case
    reply = next((event.reply for event in change.events if isinstance(event, events.Decline)), "")
    data = {name: getattr(case, name) for name in ("request_id", "state", "judgment", "reason_code", "cycle")}
    data |= {"trace_id": str(case.trace_id), "terminal_reason": case.terminal_reason or None}
    data |= {"reviewer_reply": reply or None}
    payload = {"type": "case.left_hold", "timestamp": format_time(change.at), "data": data}
    return Outbox(
        case=case, created_at=change.at, payload=canonical_json(payload | {"format_version": WEBHOOK_FORMAT})
    )


def commit(*changes: Change) -> list[Entry[events.Payload]]:
    """Apply changes to new or locked cases, inside the caller's write transaction. Returns the new events."""
    if not connection.in_atomic_block:
        raise RuntimeError("commit needs a write transaction")
    batch, entries, messages = Batch(), [], []
    stored: list[tuple[Case, int]] = []
    changed = {"event_count", "head_hash"}
    for change in changes:
        case, old_count = change.case, change.case.event_count
        fields, recorded = _complete(change)
        for name, value in fields.items():
            setattr(case, name, value)
        entries += batch.add(case, recorded, change.at)
        if old_count:
            stored.append((case, old_count))
            changed |= fields.keys()
        else:
            insert_rows([case])
        if "left_hold_at" in fields:
            messages.append(_webhook_message(change))
    if stored and update_rows(stored, changed, guard="event_count") != len(stored):
        raise Conflict("changed", "The case changed at the same moment. Read it again.")
    batch.write()
    insert_rows(messages)
    return entries
