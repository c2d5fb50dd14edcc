"""The ways that someone ends a case by hand. None of them can allow."""

from gate.decision.trace import TraceEvent
from gate.policy import reasons
from reviews import clock, states
from reviews.access import ADMINS, REVIEWERS, actor_of, require_role
from reviews.ledger.admin_log import log_admin_action
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.guards import read_note, require_not_claimed_by_another, require_state
from reviews.lifecycle.judgment import later_stop
from reviews.models import Application, Case, Person
from reviews.states import State

_CLOSED_BY_HAND = {"state": State.CLOSED, "terminal_reason": "manual_close"}


def decline_case(*, case: Case, person: Person, note: object) -> Record:
    require_role(person, REVIEWERS)
    declined = TraceEvent("DECLINE", words={"note": read_note(note)})
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, State.HELD)
        require_not_claimed_by_another(case, person, now)
        rationale = f"A reviewer declined the case, which was held as {case.reason_code}."
        stop, fields = later_stop(
            case, code=reasons.REVIEWER_DECLINED, rationale=rationale, terminal_reason="manual_close"
        )
        commit(Change(case, actor_of(person), now, [declined, stop], fields | {"reviewed": True}))
    return load_record(case)


def close_case(*, case: Case, person: Person, note: object) -> Record:
    require_role(person, ADMINS)
    closed = TraceEvent("MANUAL_CLOSE", words={"note": read_note(note)})
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, *states.OPEN_STATES)
        commit(Change(case, actor_of(person), now, [closed], _CLOSED_BY_HAND))
        log_admin_action(
            actor=actor_of(person), action="case.close", subject=case.request_id, detail=str(case.trace_id)
        )
    return load_record(case)


def withdraw_case(*, case: Case, application: Application) -> Record:
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, *states.OPEN_STATES)
        commit(Change(case, actor_of(application), now, [TraceEvent("WITHDRAW")], _CLOSED_BY_HAND))
    return load_record(case)
