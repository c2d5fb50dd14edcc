from datetime import timedelta

from gate.decision import events
from gate.decision.events import EventName
from reviews import clock, states
from reviews.access import REVIEWERS, actor_of, require_role
from reviews.ledger.record import load_records
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.guards import read_note, require_state
from reviews.models import Case, Person

_DOUBLE_SUBMIT = timedelta(minutes=1)


def add_comment(*, case: Case, person: Person, note: object) -> None:
    """A note for colleagues on an open case. Applications never see it."""
    require_role(person, REVIEWERS)
    comment = events.Comment(note=read_note(note))
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, *states.OPEN_STATES)
        earlier = load_records([case], [EventName.COMMENT])[0].of(events.Comment)
        recent = [(entry.actor, entry.payload) for entry in earlier if now - entry.at < _DOUBLE_SUBMIT]
        if (actor_of(person), comment) not in recent:
            commit(Change(case, actor_of(person), now, [comment]))
