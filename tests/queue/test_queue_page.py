from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews import clock
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.move import move_case
from reviews.queue.claims import claim_case
from reviews.queue.members import set_queues
from reviews.queue.pace import count_missed
from tests.support.fixtures import ACTOR, make_application, make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, POINTS, UNSURE
from tests.support.queue import QUEUES, REUSE, events, fresh, listed, page_of, review


def test_lanes_views_filters_and_search(submit, operator, admin):
    use_policy('[hold.by_route]\nboundary_risk = "30m"')
    claim_case(case=submit(UNSURE, user_query="Mine", intent_hint="Payroll"), person=operator)
    claim_case(case=submit(UNSURE, user_query="Theirs", app=make_application("sales")), person=admin)
    submit(POINTS, user_query="Été 100%", route_reason="boundary_risk", request_id="hr-77")
    submit(ANSWERS, user_query="Allowed")
    expected = {
        "": ["Été 100%", "Mine", "Theirs"],
        "lane=HOLD": ["Été 100%"],
        "lane=REVIEW": ["Mine", "Theirs"],
        "view=mine": ["Mine"],
        "view=unclaimed": ["Été 100%"],
        "view=expiring": ["Été 100%"],
        "reason=REVIEW.LOW_CONFIDENCE&application=sales": ["Theirs"],
        "route=boundary_risk": ["Été 100%"],
        "confidence=low": ["Mine", "Theirs"],
        "intent=payroll": ["Mine"],
        "intent=roll": [],
        "q=ÉTÉ": ["Été 100%"],
        "q=%25": ["Été 100%"],
        "q=hr-77": ["Été 100%"],
        "q=%00&page=x": [],
        "page=99": ["Été 100%", "Mine", "Theirs"],
    }
    assert {query: listed(operator, query) for query in expected} == expected
    context = signed_in(operator).get("/queue/").context
    assert [tab.count for tab in context["lanes"] + context["views"]] == [3, 2, 1, 3, 1, 1, 1]
    assert [row["holder"] for row in context["rows"]] == ["", "You", "admin"]
    assert signed_in(operator).get("/queue/?lane=SIDE").status_code == 422


def test_query_counts_are_equal_for_one_row_and_fifty(submit, operator, admin):
    client = signed_in(operator)

    def queries(path, **headers):
        with CaptureQueriesContext(connection) as captured:
            assert client.get(path, headers=headers).status_code == 200
        return len(captured)

    def count_all(case):
        return queries("/queue/"), queries("/queue/?q=leave", HX_Request="true"), queries(page_of(case))

    for_one = count_all(claim_case(case=submit(UNSURE), person=admin))
    for n in range(48):
        claim_case(case=submit(UNSURE, app=make_application(f"app-{n % 7}")), person=admin)
    of_fifty_passages = claim_case(case=submit(*(f"{n} {UNSURE}" for n in range(50))), person=admin)
    assert count_all(of_fifty_passages) == for_one
    assert len(listed(operator)) == 50
    submit(UNSURE, user_query="The last")
    assert listed(operator, "page=2") == ["The last"]


def test_an_empty_queue_says_who_has_the_rest(submit, operator, admin):
    client = signed_in(operator)
    assert "The queue is empty" in client.get("/queue/").text
    assert "Send the first one" in client.get("/queue/").text
    claim_case(case=submit(UNSURE), person=admin)
    assert "1 case is still held, and colleagues have 1 of them" in client.get("/queue/?view=unclaimed").text
    assert "colleagues have 1" in client.post("/queue/next/", follow=True).text
    assert "The other tab has 1" in client.get("/queue/?lane=HOLD").text
    assert "No held case matches" in client.get("/queue/?q=zebra").text


def test_a_limited_person_sees_no_other_application(submit):
    use_policy("[review]\nmax_open = 2")
    sales = make_application("sales")
    hidden = submit(UNSURE, user_query="Hidden question", intent_hint="hidden-intent")
    submit(UNSURE, app=sales, user_query="Ours")
    client = signed_in(make_person("limited", "admin", [sales]))
    page = client.get("/queue/")
    assert (page.context["total"], page.context["pace"].arrived, page.context["pace"].held) == (1, 1, 1)
    for word in ("helpdesk", "Hidden question", "hidden-intent"):
        assert word not in page.text
    assert client.get(f"/queue/?q={hidden.trace_id}&application=helpdesk").context["total"] == 0
    assert client.get(page_of(hidden)).status_code == 404
    for part in ("", "preview/", "lease/"):
        assert client.post(page_of(hidden) + part, {"cycle": 1, "wish": "claim"}).status_code == 404
    closing = {"action": "close", "case": hidden.trace_id, "note": "Old", "confirmed": "yes"}
    assert "Hidden question" not in client.post("/queue/bulk/", closing).text
    assert fresh(hidden).event_count == hidden.event_count


@pytest.mark.parametrize(
    ("hours_left", "per_hour", "missed"),
    [([1, 1, 1], 0, 3), ([1, 1, 1], 2, 1), ([1, 2, 3], 1, 0), ([0.5, 0.5, 1, 10], 1, 2), ([], 0, 0)],
)
def test_the_forecast_works_through_deadlines_in_order(hours_left, per_hour, missed):
    now = clock.now()
    waiting = [(now + timedelta(hours=hours), question) for question, hours in enumerate(hours_left)]
    assert count_missed(waiting, now, per_hour) == missed


@pytest.mark.parametrize(("per_hour", "missed"), [(0, 4), (0.5, 2), (1, 0)])
def test_a_review_in_the_forecast_settles_the_copies_that_still_wait(per_hour, missed):
    now = clock.now()
    hours_left = [(1, "leave"), (2, "leave"), (2, "leave"), (3, "pay")]
    waiting = [(now + timedelta(hours=hours), question) for hours, question in hours_left]
    assert count_missed(waiting, now, per_hour) == missed


def test_the_figures_are_measured_again_only_after_a_change(submit, operator, django_assert_num_queries):
    use_policy(QUEUES + REUSE)
    case, client = submit(UNSURE), signed_in(operator)
    with clock.fixed_at(clock.now()):
        assert client.get("/queue/").context["pace"].held == 1
        with django_assert_num_queries(14):
            client.get("/queue/")
        move_case(case=case, person=operator, queue="people", note="A grievance")
        assert client.get("/queue/").context["pace"].held == 0
        set_queues(person=operator, queues=["people"], actor=ACTOR)
        assert client.get("/queue/").context["pace"].held == 1


def test_a_submit_reads_no_more_for_many_findings_than_for_one(submit, operator):
    use_policy(REUSE)

    def count_reads(topic, passages):
        case = submit(*(f"{topic} {n} {UNSURE}" for n in range(passages)), user_query=topic)
        with CaptureQueriesContext(connection) as captured:
            review(case, operator, verdicts={f"E{n + 1}": "REJECT" for n in range(passages)})
        assert case.precedents_made.count() == passages
        return sum(query["sql"].startswith("SELECT") for query in captured)

    assert count_reads("Leave", 1) == count_reads("Pay", 5)


def test_the_case_list_reads_no_column_row_by_row(submit, operator, django_assert_num_queries):
    use_policy(QUEUES)
    for passage in (UNSURE, ANSWERS, POINTS):
        submit(passage)
    client = signed_in(operator)
    with django_assert_num_queries(12):
        client.get("/cases/")


def test_the_queue_shows_whether_the_team_keeps_up(submit, operator):
    use_policy("[review]\nmax_open = 3", hold="2h")
    with clock.fixed_at(clock.now() - timedelta(hours=3)):
        submit(UNSURE)
    sweep_deadlines()
    for _ in range(2):
        review(submit(UNSURE), operator, verdicts={"E1": "ACCEPT"})
    codes = [submit(UNSURE).reason_code for _ in range(4)]
    assert codes[2:] == ["REVIEW.LOW_CONFIDENCE", "STOP.REVIEW_CAPACITY"]
    page = signed_in(operator).get("/queue/")
    pace = page.context["pace"]
    assert (page.context["pace_window"], pace.arrived, pace.cleared, pace.expired) == ("2 hours", 5, 2, 1)
    assert "2 will expire unread" in page.text
    assert "Full at 3" in page.text


@pytest.mark.parametrize(
    ("action", "event"), [("claim", "CLAIM"), ("decline", "DECLINE"), ("close", "MANUAL_CLOSE")]
)
def test_a_bulk_action_asks_first_and_gives_a_result_for_each_case(submit, operator, admin, action, event):
    free, gone = submit(UNSURE), review(submit(UNSURE), operator, verdicts={"E1": "REJECT"})
    client = signed_in(admin)
    data = {"action": action, "case": [free.trace_id, gone.trace_id, "nonsense"], "note": "Duplicates"}
    assert "3 cases?" in client.post("/queue/bulk/", data).text
    assert events(free, event) == []
    done = client.post("/queue/bulk/", data | {"confirmed": "yes"})
    refusals = [result.refusal[:19] for result in done.context["results"]]
    assert refusals == ["", "Already stopped.", "There is no such ca"]
    assert len(events(free, event)) == 1


def test_a_bulk_close_warns_of_a_colleagues_open_case_and_a_reload_says_already_closed(
    submit, operator, admin
):
    case, client = claim_case(case=submit(UNSURE), person=operator), signed_in(admin)
    data = {"action": "close", "case": case.trace_id, "note": "Test traffic"}
    assert "A colleague has 1 of these open" in client.post("/queue/bulk/", data).text
    blank = client.post("/queue/bulk/", data | {"confirmed": "yes", "note": ""})
    assert 'id="note-error" role="alert">Reason must not be blank' in blank.text
    first, again = (client.post("/queue/bulk/", data | {"confirmed": "yes"}) for _ in range(2))
    assert [page.context["results"][0].refusal for page in (first, again)] == ["", "Already closed."]


@pytest.mark.parametrize(
    ("change", "status"),
    [({"action": "accept"}, 422), ({"action": "close"}, 403), ({"note": " "}, 422), ({"case": []}, 422)],
)
def test_bulk_refusals_change_nothing(submit, operator, change, status):
    case = submit(UNSURE)
    data = {"action": "decline", "case": case.trace_id, "note": "Why", "confirmed": "yes"}
    assert signed_in(operator).post("/queue/bulk/", data | change).status_code == status
    assert fresh(case).event_count == case.event_count
