"""A trace leads with how its case ended and who decided, and explains every event."""

import re
from datetime import timedelta

import pytest

from reviews import clock
from reviews.lifecycle.close import close_case, decline_case, withdraw_case
from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.feedback import record_feedback
from reviews.lifecycle.observe import review_case
from tests.analytics.reading import charts, listed, text_of, trace_of
from tests.support.fixtures import make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE

ACCEPT = {"cycle": 1, "verdicts": {"E1": "ACCEPT"}}


def headline_of(case, person):
    tone, title = re.search(r'outcome-(\w+)">\s*<h2><bdi>(.*?)</bdi>', trace_of(case, person)).groups()
    return tone, title


def expire(case, person):
    with clock.fixed_at(case.expires_at + timedelta(seconds=1)):
        sweep_deadlines()


ACTIONS = {
    "nothing": lambda case, person: None,
    "expire": expire,
    "close": lambda case, person: close_case(case=case, person=person, note="It was wrong."),
    "decline": lambda case, person: decline_case(case=case, person=person, note="Not ours."),
    "withdraw": lambda case, person: withdraw_case(case=case, application=case.application),
    "use": lambda case, person: consume_allow(
        case=case, application=case.application, data={"action": "other"}
    ),
    "review": lambda case, person: review_case(case=case, person=person, data=ACCEPT),
}


@pytest.mark.parametrize(
    ("passage", "action", "tone", "title"),
    [
        (ANSWERS, "use", "allow", "Allowed by the gate, and used by helpdesk"),
        (ANSWERS, "close", "lapsed", "Closed by admin"),
        (ANSWERS, "expire", "lapsed", "Expired unused"),
        (OFF_TOPIC, "nothing", "stop", "Stopped by the gate"),
        (UNSURE, "nothing", "hold", "Waiting: needs a reading"),
        (UNSURE, "expire", "lapsed", "Expired while held"),
        (UNSURE, "decline", "stop", "Declined by admin"),
        (UNSURE, "withdraw", "lapsed", "Withdrawn by helpdesk"),
        (UNSURE, "review", "allow", "Allowed after review by admin, and not yet used"),
    ],
)
def test_the_headline_follows_the_ending(submit, admin, passage, action, tone, title):
    case = submit(passage)
    ACTIONS[action](case, admin)
    assert headline_of(case, admin) == (tone, title)
    assert not re.search("RUN_END|Was HELD|Chain head", text_of(trace_of(case, admin)))


def test_both_of_two_reviewers_are_named(submit, operator, admin):
    use_policy("[review]\nreviewers = 2")
    case = submit(UNSURE)
    case = review_case(case=case, person=operator, data=ACCEPT).case
    assert "can be downloaded after the second reading" in trace_of(case, admin)
    review_case(case=case, person=admin, data=ACCEPT | {"cycle": 2})
    assert headline_of(case, admin)[1] == "Allowed after review by operator and admin, and not yet used"


def test_a_precedent_is_named_in_the_trace_and_counted_as_a_review_saved(submit, analyst):
    use_policy('[precedents]\nreuse = "same"')
    review_case(case=submit(UNSURE), person=make_person("rae", "operator"), data=ACCEPT)
    later = [submit(UNSURE) for _ in range(2)]
    submit()
    assert (
        headline_of(later[0], analyst)[1] == "Allowed by the gate, on a precedent from rae, and not yet used"
    )
    assert "with the same question, rae accepted E1." in trace_of(later[0], analyst)
    client = signed_in(analyst)
    shown = charts(client)
    effort = {column: count for (_, column), count in shown["effort"].cells.items()}
    assert effort == {"Needed a person": 1, "Saved by a precedent": 2, "Settled by the gate": 1}
    ((row, link),) = shown["precedents"].links.items()
    assert shown["precedents"].cells[row] == 2
    assert listed(client, link) == [case.request_id for case in reversed(later)]


def test_the_chat_the_reply_and_the_feedback_are_shown_until_erasure(submit, admin):
    case = submit(UNSURE, history=[{"role": "user", "content": "I am an <i>intern</i>."}])
    decline_case(case=case, person=admin, note="Not ours.", reply="Please ask payroll.")
    record_feedback(case=case, application=case.application, data={"rating": "bad", "comment": "No help."})
    words = ("Asker I am an <i>intern</i>.", "Reply to the asker: Please ask payroll.", "Comment No help.")
    assert all(part in text_of(trace_of(case, admin)) for part in words)
    erase_case(case=case, person=admin)
    assert not any(part in text_of(trace_of(case, admin)) for part in words)
    assert headline_of(case, admin) == ("stop", "Declined by admin")
