"""Claims are leases. Taking or giving one up is an event; renewing it is not, and none moves a deadline."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet

from gate.decision import events
from gate.errors import InvalidInput
from reviews import clock
from reviews.access import BEAT, REVIEWERS, actor_of, people_who_see, require_role
from reviews.db import lock_available_rows, write_transaction
from reviews.errors import Conflict, Refused
from reviews.ledger.admin_log import log_admin_action
from reviews.lifecycle.comment import add_comment
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.guards import holder_id, note_words, require_not_claimed_by_another, require_state
from reviews.lifecycle.second_review import require_may_read
from reviews.models import Case, Person
from reviews.models.queue import Skip
from reviews.queue import copies
from reviews.states import State

# An open page renews its lease. Browsers run a hidden tab's timers once a minute, so this outlasts two.
PAGE_LEASE = timedelta(seconds=150)
# Nothing renews a claim that was made in bulk, by a hand-over or through the API.
LONG_LEASE = timedelta(minutes=30)
# Closing a page can't be told from reloading it, so the claim lasts a little longer.
LEAVING_LEASE = timedelta(seconds=30)
SKIP_LASTS = timedelta(hours=1)

_UNCLAIMED = {"claimed_by_id": None, "claim_expires_at": None}
_BATCH = 200


def _lease(person: Person, until: datetime) -> dict[str, Any]:
    return {"claimed_by_id": person.pk, "claim_expires_at": until}


def take_claim(case: Case, person: Person, now: datetime, length: timedelta) -> None:
    """Claim a locked case that is free, or renew the person's own claim."""
    until = now + length
    if holder_id(case, now) != person.pk:
        copies.lock_copies(case)
        copies.require_copies_free(case, person, now)
    if case.claimed_by_id != person.pk:
        commit(Change(case, actor_of(person), now, [events.Claim()], _lease(person, until)))
    elif not case.claim_expires_at or case.claim_expires_at < until:
        case.claim_expires_at = until
        Case.objects.filter(pk=case.pk).update(claim_expires_at=until)


def claim_case(*, case: Case, person: Person, length: timedelta = PAGE_LEASE) -> Case:
    require_role(person, REVIEWERS)
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, State.HELD)
        require_not_claimed_by_another(case, person, now)
        require_may_read(case, person)
        take_claim(case, person, now, length)
    return case


def renew_claim(*, case: Case, person: Person) -> None:
    """Unlike a claim, this never takes back a case that was released or reassigned."""
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, State.HELD)
        require_not_claimed_by_another(case, person, now)
        if case.claimed_by_id != person.pk:
            raise Conflict("not_claimed", "This case went back to the queue.")
        take_claim(case, person, now, PAGE_LEASE)


def leave_case(*, case: Case, person: Person) -> None:
    """The page was closed. A long lease stays as it is."""
    now = clock.now()
    page_lease = Q(claim_expires_at__range=(now + LEAVING_LEASE, now + PAGE_LEASE))
    with write_transaction():
        Case.objects.filter(page_lease, pk=case.pk, claimed_by=person).update(
            claim_expires_at=now + LEAVING_LEASE
        )


def _release(case: Case, actor: str, now: datetime, why: str, words: dict[str, str]) -> Change:
    return Change(case, actor, now, [events.Release(why=why, **words)], _UNCLAIMED)


def _require_holder_or_admin(case: Case, person: Person, now: datetime, action: str) -> None:
    if not person.is_admin:
        require_not_claimed_by_another(case, person, now)
    elif holder_id(case, now) not in (None, person.pk):
        detail = f"{case.trace_id}, which {case.claimed_by} had"
        log_admin_action(actor=actor_of(person), action=action, subject=case.request_id, detail=detail)


def release_case(*, case: Case, person: Person, note: object = None) -> Case:
    """Return a case to the queue. Doing so twice is harmless, and an admin may release anybody's."""
    require_role(person, REVIEWERS)
    words = note_words(note)
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, State.HELD)
        _require_holder_or_admin(case, person, now, "case.release")
        if case.claimed_by_id:
            commit(_release(case, actor_of(person), now, "released", words))
        elif words:
            add_comment(case=case, person=person, note=note)
    return case


def skip_case(*, case: Case, person: Person) -> None:
    """Release the case if the person has it, and do not offer it to them again for a while."""
    require_role(person, REVIEWERS)
    with locked(case) as case:
        now = clock.now()
        if case.state != State.HELD:
            return
        if holder_id(case, now) == person.pk and case.due_at and case.due_at > now:
            commit(_release(case, actor_of(person), now, "skipped", {}))
        skip = {"cycle": case.cycle, "until": now + SKIP_LASTS}
        Skip.objects.update_or_create(person=person, case=case, defaults=skip)


def possible_readers(case: Case) -> QuerySet[Person]:
    """Active reviewers who may see the case, less those whose reading of it can't count."""
    people = people_who_see(case).filter(role__in=REVIEWERS).order_by("username")
    people = people.exclude(pk__in=[pk for pk in (case.first_reader_id, case.second_reader_id) if pk])
    return people.filter(role="admin") if case.second_reader_id else people


def _free_copies(case: Case, person: Person, receiver: Person, now: datetime) -> None:
    """A question is with one person at a time, so the giver's claims on its other copies end."""
    copies.lock_copies(case)
    ids = [copy.pk for copy in copies.copies_with_others(case, receiver, now)]
    claimed = Case.objects.filter(pk__in=ids)
    given_up = lock_available_rows(claimed if person.is_admin else claimed.filter(claimed_by=person))
    commit(*(_release(copy, actor_of(person), now, "released", {}) for copy in given_up))
    copies.require_copies_free(case, receiver, now)


def hand_over(*, case: Case, person: Person, to: str, note: object = None) -> None:
    """Give a case to the colleague named `to`. Only an admin can take it from someone else."""
    require_role(person, REVIEWERS)
    words = note_words(note)
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, State.HELD)
        receiver = next((reader for reader in possible_readers(case) if reader.username == to), None)
        if not receiver:
            raise InvalidInput("to", "must name a reviewer who can take this case")
        try:
            require_may_read(case, receiver)
        except Refused:
            raise InvalidInput("to", "names someone who has already read this case") from None
        if holder_id(case, now) == receiver.pk:
            if words:
                add_comment(case=case, person=person, note=note)
            return
        _require_holder_or_admin(case, person, now, "case.reassign")
        _free_copies(case, person, receiver, now)
        event = events.HandOver(staff={"to": actor_of(receiver)}, **words)
        commit(Change(case, actor_of(person), now, [event], _lease(receiver, now + LONG_LEASE)))
        Skip.objects.filter(person=receiver, case=case).delete()


def return_abandoned_cases() -> int:
    """Record the end of lapsed claims, which already have no effect, and delete old skips."""
    now = clock.now()
    lapsed = Case.objects.filter(claim_expires_at__lte=now).exclude(expires_at__lte=now)
    old_skips = Skip.objects.filter(until__lte=now)
    if not (lapsed.exists() or old_skips.exists()):
        return 0
    with write_transaction():
        cases = list(lock_available_rows(lapsed)[:_BATCH])
        commit(*(_release(case, BEAT, now, "lapsed", {}) for case in cases))
        old_skips.delete()
    return len(cases)
