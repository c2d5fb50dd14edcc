"""Erasing a case's words, and the legal holds that forbid it. The chain keeps only their salted digests."""

import logging
import threading
import time
from collections.abc import Sequence
from datetime import datetime

from django.db import DatabaseError, InterfaceError, connection

from gate.decision import events
from gate.text.caches import forget_texts
from reviews import clock
from reviews.access import ADMINS, actor_of, require_role
from reviews.errors import Conflict
from reviews.ledger.admin_log import log_admin_action
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.erase_copies import erase_from_uploads, erase_from_webhooks
from reviews.lifecycle.guards import read_note
from reviews.models import Case, CasePassage, CaseText, EventText, Heartbeat, Person
from reviews.models.policies import Preview
from reviews.policies.previews import erase_previews
from reviews.precedents.ending import erase_precedents

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 5


def erase_locked(cases: Sequence[Case], *, actor: str, why: str) -> None:
    """Call it in the transaction that locked the cases, and `finish_erasure` once that has committed."""
    now = clock.now()
    fields = {"erased_at": now, "intent_hint": "", "question_key": ""}
    commit(*(Change(case, actor, now, [events.Erase(why=why)], fields) for case in cases))
    erase_precedents(cases)
    for table in (EventText, CaseText, CasePassage):
        table.objects.filter(case__in=cases).delete()
    erase_from_webhooks(cases)
    for application_id in {case.application_id for case in cases}:
        request_ids = {case.request_id for case in cases if case.application_id == application_id}
        erase_previews(Preview.objects.filter(application=application_id, request_id__in=request_ids))
        erase_from_uploads(application_id, request_ids)
    announce_erasure()


def announce_erasure() -> None:
    """Other processes watch for this, to empty their own caches."""
    Heartbeat.mark("erasure")


def last_erasure() -> datetime | None:
    return Heartbeat.last("erasure")


def finish_erasure() -> None:
    forget_texts()
    empty_write_ahead_log()


def empty_write_ahead_log() -> None:
    """SQLite's log still has the pages as they were before an erasure."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        (usual_wait,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        # Writers are blocked while this waits for a reader, so the wait is short. Beat tries again later.
        cursor.execute("PRAGMA busy_timeout = 250")
        try:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {int(usual_wait)}")


def erase_case(*, case: Case, person: Person) -> None:
    require_role(person, ADMINS)
    with locked(case) as case:
        if case.erased_at:
            raise Conflict("erased", "This case's text was already erased.")
        if case.legal_hold:
            raise Conflict("legal_hold", "This case is under a legal hold, so its text can't be erased.")
        if case.is_open:
            raise Conflict("still_open", "This case is still open. Close it first, and then erase its text.")
        erase_locked([case], actor=actor_of(person), why="by_hand")
        log_admin_action(
            actor=actor_of(person), action="case.erase", subject=case.request_id, detail=str(case.trace_id)
        )
    finish_erasure()


def _set_legal_hold(case: Case, person: Person, *, held: bool, note: str) -> None:
    require_role(person, ADMINS)
    with locked(case) as case:
        if case.erased_at:
            raise Conflict("erased", "This case's text was already erased.")
        if case.legal_hold == held:
            raise Conflict("unchanged", f"This case is {'already' if held else 'not'} under a legal hold.")
        event, actor = events.LegalHold(held=held, note=note), actor_of(person)
        commit(Change(case, actor, clock.now(), [event], {"legal_hold": held}))
        action = "case.legal_hold" if held else "case.lift_legal_hold"
        log_admin_action(actor=actor, action=action, subject=case.request_id, detail=str(case.trace_id))


def place_legal_hold(*, case: Case, person: Person, note: object) -> None:
    _set_legal_hold(case, person, held=True, note=read_note(note))


def lift_legal_hold(*, case: Case, person: Person) -> None:
    _set_legal_hold(case, person, held=False, note="")


def forget_if_erased_since(seen: datetime | None) -> datetime | None:
    """Empties this process's caches if anything was erased after `seen`. Returns the next `seen`."""
    latest = last_erasure()
    if latest != seen:
        forget_texts()
    return latest


def _watch() -> None:
    seen = None
    while True:
        time.sleep(_WATCH_SECONDS)
        try:
            seen = forget_if_erased_since(seen)
        except (DatabaseError, InterfaceError):
            logger.debug("The database can't say whether anything was erased")
        finally:
            connection.close()


def watch_for_erasures() -> None:
    """Call it once in each long-lived process that shares its database with others."""
    threading.Thread(name="erasure watch", target=_watch, daemon=True).start()
