"""What an application says that it told the asker. It is kept, and never checked or served as an answer."""

from gate.answers.contract import MAX_PROSE_CHARS
from gate.decision import events
from gate.fields import read_mapping, read_text
from gate.request import MAX_NAME_CHARS
from reviews import clock
from reviews.access import actor_of
from reviews.errors import Conflict
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit, locked
from reviews.models import Application, Case, Event

MAX_RECEIPT_CHARS = 5 * MAX_PROSE_CHARS


def record_receipt(*, case: Case, application: Application, data: object) -> Record:
    given = read_mapping(data, "", ("text", "model"))
    receipt = events.Receipt(
        verified=False,
        status="unverified",
        text=read_text(given.get("text"), "text", MAX_RECEIPT_CHARS, blank=False),
        model=read_text(given["model"], "model", MAX_NAME_CHARS) if "model" in given else None,
    )
    with locked(case) as case:
        if case.consumed_at is None:
            raise Conflict("not_consumed", "A receipt follows a consume, and this case has had none.")
        if case.erased_at:
            raise Conflict("erased", "This case's text was erased.")
        if Event.objects.filter(case=case, name=receipt.name).exists():
            raise Conflict("already_receipted", "This case already has its one receipt.")
        commit(Change(case, actor_of(application), clock.now(), [receipt]))
    return load_record(case)
