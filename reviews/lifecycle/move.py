"""Moving a held case to another queue."""

from gate.decision import events
from gate.errors import InvalidInput
from gate.fields import read_text
from gate.policy.queues import MAX_QUEUE_NAME_CHARS
from reviews import clock
from reviews.access import REVIEWERS, actor_of, hidden_queues, require_role
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.guards import read_note, require_not_claimed_by_another, require_state
from reviews.models import Case, Person
from reviews.policies.versions import active_version
from reviews.states import State


def move_case(*, case: Case, person: Person, queue: object, note: object) -> Record:
    """The deadline stays and the claim ends. Time to escalation is the new queue's, counted from arrival."""
    require_role(person, REVIEWERS)
    queues = {each.name: each for each in active_version().policy.queues}
    target = queues.get(read_text(queue, "queue", MAX_QUEUE_NAME_CHARS))
    if not target:
        hidden = hidden_queues(person)
        visible = [name for name in queues if name not in hidden]
        unlisted = ", or the name of a private queue" if len(visible) < len(queues) else ""
        raise InvalidInput("queue", f"must be one of {', '.join(visible)}{unlisted}")
    reason = read_note(note)
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, State.HELD)
        require_not_claimed_by_another(case, person, now)
        if case.queue == target.name:
            raise InvalidInput("queue", "is the queue that the case is already in")
        fields = {
            "queue": target.name,
            "escalate_at": None if case.escalated_at else target.escalation_time(case.created_at),
            "claimed_by_id": None,
            "claim_expires_at": None,
        }
        moved = events.Move(was=case.queue, queue=target.name, note=reason)
        commit(Change(case, actor_of(person), now, [moved], fields))
    return load_record(case)
