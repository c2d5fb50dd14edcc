"""The ways that someone ends a case by hand. None of them can allow."""

from collections.abc import Sequence
from typing import Literal

from gate.decision import events
from gate.fields import read_text
from gate.policy import reasons
from gate.policy.messages import MAX_REPLY_CHARS
from reviews import clock, states
from reviews.access import ADMINS, REVIEWERS, actor_of, require_role
from reviews.ledger.admin_log import log_admin_action
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit, locked, locked_cases
from reviews.lifecycle.guards import is_overdue, read_note, require_not_claimed_by_another, require_state
from reviews.lifecycle.judgment import later_stop
from reviews.models import Application, Case, Person
from reviews.states import State, TerminalReason

_CLOSED_BY_HAND = {"state": State.CLOSED, "terminal_reason": TerminalReason.MANUAL_CLOSE}


def decline_case(*, case: Case, person: Person, note: object, reply: object = None) -> Record:
    """`note` is for colleagues. `reply` is the person's own words to the asker, and authorises nothing."""
    require_role(person, REVIEWERS)
    declined = events.Decline(
        note=read_note(note),
        reply=read_text("" if reply is None else reply, "reply", MAX_REPLY_CHARS).strip(),
    )
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, State.HELD)
        require_not_claimed_by_another(case, person, now)
        stop, fields = later_stop(
            case,
            code=reasons.REVIEWER_DECLINED,
            rationale=f"A reviewer declined the case, which was held as {case.reason_code}.",
            terminal_reason=TerminalReason.MANUAL_CLOSE,
        )
        commit(Change(case, actor_of(person), now, [declined, stop], fields | {"reviewed": True}))
    return load_record(case)


def close_case(*, case: Case, person: Person, note: object) -> Record:
    require_role(person, ADMINS)
    closed = events.ManualClose(note=read_note(note))
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, *states.OPEN_STATES)
        commit(Change(case, actor_of(person), now, [closed], _CLOSED_BY_HAND))
        log_admin_action(
            actor=actor_of(person), action="case.close", subject=case.request_id, detail=str(case.trace_id)
        )
    return load_record(case)


def close_open_allows(
    cases: Sequence[Case],
    *,
    person: Person,
    note: object,
    why: Literal["passage_withdrawn", "precedent_retired"],
) -> list[Case]:
    """Close those of `cases` that are still open ALLOWs, and return them. The caller checks the role."""
    closed = events.ManualClose(why=why, note=read_note(note))
    with locked_cases(cases) as current:
        now = clock.now()
        allows = [
            c for c in current if c.state in (State.ALLOWED, State.ANSWERING) and not is_overdue(c, now)
        ]
        commit(*(Change(case, actor_of(person), now, [closed], _CLOSED_BY_HAND) for case in allows))
    return allows


def withdraw_case(*, case: Case, application: Application) -> Record:
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, *states.OPEN_STATES)
        commit(Change(case, actor_of(application), now, [events.Withdraw()], _CLOSED_BY_HAND))
    return load_record(case)
