"""Conditions that operations check once they hold the case's lock."""

from datetime import datetime

from gate.fields import format_time, read_text
from gate.request import MAX_NOTE_CHARS
from reviews.errors import Conflict
from reviews.models import Case, Person
from reviews.states import TerminalReason


def is_overdue(case: Case, now: datetime) -> bool:
    return case.is_open and case.expires_at is not None and case.expires_at <= now


def require_state(case: Case, now: datetime, *wanted: str) -> None:
    """A deadline binds from the moment it passes, whether or not beat has swept."""
    if case.expires_at and (is_overdue(case, now) or case.terminal_reason == TerminalReason.TIMEOUT):
        raise Conflict("expired", f"The case's deadline passed at {format_time(case.expires_at)}.")
    if case.state not in wanted:
        raise Conflict(
            "wrong_state", f"The case is {case.state}, and this needs it to be {' or '.join(wanted)}."
        )


def require_cycle(case: Case, cycle: int) -> None:
    if cycle != case.cycle:
        raise Conflict("stale_cycle", f"The case is at cycle {case.cycle}, not {cycle}. Read it again.")


def holder_id(case: Case, now: datetime) -> int | None:
    """Whose lease still runs."""
    return case.claimed_by_id if case.claim_expires_at and case.claim_expires_at > now else None


def require_not_claimed_by_another(case: Case, person: Person, now: datetime) -> None:
    if holder_id(case, now) not in (None, person.pk):
        raise Conflict("claimed", f"{case.claimed_by} is working on this case.")


def read_note(note: object) -> str:
    return read_text(note, "note", MAX_NOTE_CHARS, blank=False).strip()


def note_words(note: object) -> dict[str, str]:
    """An event's words for a note that may be left out."""
    text = read_text("" if note is None else note, "note", MAX_NOTE_CHARS).strip()
    return {"note": text} if text else {}
