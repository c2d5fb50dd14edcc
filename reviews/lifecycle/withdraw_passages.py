"""Withdraws a wrong passage. Later requests drop it, and its open cases are closed or judged again."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from gate.errors import InvalidInput
from reviews import clock
from reviews.access import ADMINS, actor_of, require_role, visible_applications
from reviews.db import write_transaction
from reviews.errors import Conflict, NotFound
from reviews.ledger.admin_log import log_admin_action
from reviews.lifecycle.guards import read_note
from reviews.lifecycle.retire import close_allows_among
from reviews.lifecycle.settle_copies import run_job
from reviews.models import Application, Case, CasePassage, Person
from reviews.models.precedents import Precedent, Withdrawal, WithdrawnText
from reviews.precedents.ending import end_precedents
from reviews.precedents.jobs import schedule_for_withdrawal
from reviews.precedents.withdrawals import answered_cases, cases_accepting

_REJUDGING_SECONDS = 2  # before the reply; the background worker does the rest


@dataclass(frozen=True)
class Withdrawn:
    withdrawal: Withdrawal
    answered: list[str]  # request ids
    closed: list[str]


def _retire_precedents(withdrawal: Withdrawal, keys: Collection[str]) -> None:
    live = Precedent.objects.live().filter(application=withdrawal.application_id)
    conflicts = live.exclude(among="").values_list("pk", "among")
    vouching = [pk for pk, among in conflicts if any(key in keys for key in among.split())]
    on_texts = live.filter(text_key__in=withdrawal.texts.values("text_key")) | live.filter(pk__in=vouching)
    end_precedents(on_texts, Precedent.Ending.WITHDRAWN, by=withdrawal.made_by)


def _find_or_save(new: Withdrawal, keys: set[str]) -> Withdrawal:
    """A repeated request finds the first one's row, so that one undo is enough."""
    same = {name: getattr(new, name) for name in ("application", "source", "case", "evidence_id")}
    for earlier in Withdrawal.objects.filter(**same, undone_at=None):
        if keys <= set(earlier.texts.values_list("text_key", flat=True)):
            return earlier
    new.save()
    WithdrawnText.objects.bulk_create(WithdrawnText(withdrawal=new, text_key=key) for key in sorted(keys))
    _log(new, new.made_by, "passage.withdraw")
    return new


def _log(withdrawal: Withdrawal, person: Person, action: str) -> None:
    subject, detail = withdrawal.application.name, f"withdrawal {withdrawal.pk}"
    log_admin_action(actor=actor_of(person), action=action, subject=subject, detail=detail)


def _withdraw(new: Withdrawal, keys: set[str]) -> Withdrawn:
    person = new.made_by
    with write_transaction():
        new.created_at = clock.now()
        withdrawal = _find_or_save(new, keys)
        _retire_precedents(withdrawal, keys)
        job = schedule_for_withdrawal(withdrawal)
    # From here on none of these ALLOWs can be consumed, even if this process dies before closing them.
    resting = cases_accepting(withdrawal, person)
    closed = close_allows_among(resting, person=person, note=new.note, why="passage_withdrawn")
    run_job(job, time.monotonic() + _REJUDGING_SECONDS)
    answered = answered_cases(withdrawal, person).values_list("request_id", flat=True)
    return Withdrawn(withdrawal, list(answered), closed)


def withdraw_source(*, application: Application, source: str, person: Person, note: object) -> Withdrawn:
    """Withdraw every text seen so far under this source. A text that comes later is unaffected."""
    require_role(person, ADMINS)
    new = Withdrawal(application=application, source=source, note=read_note(note), made_by=person)
    if not visible_applications(person).filter(pk=application.pk).exists():
        raise NotFound("application")
    seen = CasePassage.objects.filter(case__application=application, source=source)
    reviewed = Precedent.objects.filter(application=application, source=source).exclude(text_key="")
    keys = set(seen.values_list("text_key", flat=True).union(reviewed.values_list("text_key", flat=True)))
    if not source or not keys:
        raise InvalidInput("source", f"is not the source of any passage that {application.name} has sent")
    return _withdraw(new, keys)


def withdraw_passage(*, case: Case, evidence_id: str, person: Person, note: object) -> Withdrawn:
    """Withdraw one passage's text, under whichever source it comes."""
    require_role(person, ADMINS)
    why = read_note(note)
    if case.erased_at:
        raise Conflict("erased", "This case's text was erased. Withdraw the passage from another case.")
    passage = case.passages.filter(evidence_id=evidence_id).first()
    if not passage:
        raise InvalidInput("evidence_id", "is not a passage of this case that has any text")
    where = {"case": case, "evidence_id": evidence_id, "source": passage.source}
    return _withdraw(
        Withdrawal(application=case.application, note=why, made_by=person, **where), {passage.text_key}
    )


def undo_withdrawal(*, withdrawal: Withdrawal, person: Person) -> None:
    """Later requests may use the passages again. Closed cases and ended precedents stay as they are."""
    require_role(person, ADMINS)
    with write_transaction():
        standing = Withdrawal.objects.filter(pk=withdrawal.pk, undone_at=None)
        if not standing.update(undone_at=clock.now(), undone_by=person):
            raise Conflict("already_undone", "This withdrawal was already undone.")
        _log(withdrawal, person, "passage.restore")
