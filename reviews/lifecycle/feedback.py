"""The asker's rating of how a case went, passed on by the application."""

from gate.decision import events
from gate.errors import InvalidInput
from gate.fields import read_choice, read_mapping, read_text
from gate.request import MAX_NOTE_CHARS
from reviews import clock
from reviews.access import actor_of
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit, locked
from reviews.models import Application, Case
from reviews.quality.disputes import note_rating

RATINGS = ("good", "bad")
MAX_FEEDBACK_PER_CASE = 20


def record_feedback(*, case: Case, application: Application, data: object) -> Record:
    """The latest rating counts, and a retry adds nothing. An erased case takes the rating but no comment."""
    given = read_mapping(data, "", ("rating", "comment"))
    rating = read_choice(given.get("rating"), "rating", RATINGS)
    comment = read_text(given.get("comment", ""), "comment", MAX_NOTE_CHARS).strip()
    with locked(case) as case:
        feedback = events.Feedback(rating=rating, comment="" if case.erased_at else comment)
        record = load_record(case)
        earlier = record.payloads(events.Feedback)
        if earlier and earlier[-1] == feedback:
            return record
        if len(earlier) >= MAX_FEEDBACK_PER_CASE:
            raise InvalidInput("rating", f"can be given at most {MAX_FEEDBACK_PER_CASE} times for a case")
        entries = commit(Change(case, actor_of(application), clock.now(), [feedback], {"rating": rating}))
        note_rating(case)
    return Record(case, [*record.entries, *entries])
