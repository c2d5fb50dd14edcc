"""Waiting copies of a question share a row, and go to one person at a time."""

from datetime import timedelta

import pytest

from reviews import clock
from reviews.errors import Conflict
from reviews.lifecycle.settle_copies import settle_waiting_copies
from reviews.queue.claims import claim_case, hand_over, release_case, skip_case
from reviews.queue.next_case import claim_next
from tests.support.fixtures import make_application, signed_in, use_policy
from tests.support.judge import UNSURE
from tests.support.queue import REUSE, fresh, listed, page_of, review


@pytest.fixture
def copies(submit):
    use_policy(REUSE)
    return [
        submit(UNSURE, user_query=wording)
        for wording in ("Is leave paid?", "is leave  paid", "Is leave paid?")
    ]


def rows(person, query=""):
    return signed_in(person).get(f"/queue/{query}").context["rows"]


def test_copies_are_one_row_that_opens_into_its_cases(copies, submit, operator, admin):
    submit(UNSURE, user_query="Is leave unpaid?")
    submit(UNSURE, user_query="Is leave paid?", app=make_application("sales"))
    claim_case(case=copies[2], person=admin)
    first, *others = rows(operator)
    assert (first["id"], first["copies"], first["holder"]) == (str(copies[0].trace_id), 3, "admin")
    assert [(row["copies"], row["holder"]) for row in others] == [(1, ""), (1, "")]
    opened = rows(operator, first["copies_url"].removeprefix("/queue/"))
    assert [row["id"] for row in opened] == [str(case.trace_id) for case in copies]


def test_without_precedents_each_case_stands_alone(copies, operator, admin):
    use_policy()
    assert len(listed(operator)) == 3
    assert [claim_next(person=person) for person in (operator, admin)] == copies[:2]


def test_the_forecast_counts_one_review_for_all_copies(submit, operator):
    def pace():
        return signed_in(operator).get("/queue/").context["pace"]

    use_policy(REUSE, hold="2h")
    with clock.fixed_at(clock.now() - timedelta(hours=1, minutes=30)):
        settled = [submit(UNSURE, user_query="Is lunch paid?") for _ in range(4)]
    review(settled[0], operator, verdicts={"E1": "ACCEPT"})
    settle_waiting_copies()
    for _ in range(9):
        submit(UNSURE, user_query="Is leave paid?")
    assert (pace().cleared, pace().held, pace().will_expire) == (4, 9, 0)
    # Those four took one review, and at that pace there is time for only one more.
    submit(UNSURE, user_query="Is travel paid?")
    assert pace().will_expire == 1


def test_nobody_gets_a_copy_of_a_colleagues_case(copies, submit, operator, admin):
    elsewhere = submit(UNSURE, user_query="Is leave paid?", app=make_application("sales"))
    assert claim_next(person=operator) == copies[0]
    assert [claim_next(person=admin) for _ in range(2)] == [elsewhere, None]
    with pytest.raises(Conflict, match="operator is working on another case with the same question"):
        claim_case(case=copies[1], person=admin)
    assert (
        "operator is working on another case" in signed_in(admin).get(page_of(copies[1])).context["blocked"]
    )
    release_case(case=copies[0], person=operator)
    assert claim_next(person=admin) == copies[0]


def test_a_hand_over_gives_up_the_other_copies(copies, operator, admin):
    for case in copies[:2]:
        claim_case(case=case, person=operator)
    hand_over(case=copies[0], person=operator, to="admin")
    assert [fresh(case).claimed_by for case in copies] == [admin, None, None]


def test_skipping_a_case_skips_its_copies(copies, operator):
    skip_case(case=copies[0], person=operator)
    assert claim_next(person=operator) is None


def test_a_bulk_action_on_a_row_takes_all_of_its_cases(copies, submit, operator):
    submit(UNSURE, user_query="Another question?")
    chosen = {"action": "decline", "case": copies[0].trace_id, "with_copies": "yes"}
    asked = signed_in(operator).post("/queue/bulk/", chosen)
    assert [item.case for item in asked.context["results"]] == copies
