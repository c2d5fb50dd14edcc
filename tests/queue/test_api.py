from datetime import timedelta

import pytest

from reviews import clock
from tests.support.fixtures import Api, make_application, make_person, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE
from tests.support.queue import events, fresh
from tests.support.samples import QUESTION

STATEMENTS = ["REVIEW.POSSIBLE_DECISION_REQUEST", "REVIEW.POSSIBLE_CONFLICT"]


@pytest.fixture
def desk(operator):
    return Api(operator)


def observe(desk, case, **fields):
    return desk.post(f"/queue/{case.trace_id}/observations", {"cycle": fresh(case).cycle, **fields})


def test_next_gives_the_question_and_passages_then_nothing(submit, desk):
    case = submit({"text": UNSURE, "source": "wiki"})
    claimed = desk.post("/queue/next").json()
    assert (claimed["trace_id"], claimed["user_query"]) == (str(case.trace_id), QUESTION)
    passage = claimed["evidence"][0]
    assert (passage["text"], passage["source"], passage["reason"]) == (UNSURE, "wiki", "uncertain")
    nothing = desk.post("/queue/next")
    assert (nothing.status_code, nothing.content) == (204, b"")


def test_untouched_passages_keep_the_judges_verdict(submit, desk):
    reply = observe(
        desk, submit(UNSURE, OFF_TOPIC), verdicts={"E1": "ACCEPT"}, quotes={"E1": "90 days"}
    ).json()
    assert reply["state"] == "ALLOWED"
    assert [(e["verdict"], e["quote"]) for e in reply["evidence"]] == [
        ("ACCEPT", "90 days"),
        ("REJECT", None),
    ]


def test_open_doubts_are_what_settle_takes(submit, desk):
    case = submit(ANSWERS, "Leave is a quarter. [rival]", user_query="Is leave due? [maybe]")
    doubts = desk.post("/queue/next").json()["open_doubts"]
    assert doubts == STATEMENTS
    assert observe(desk, case, settle=doubts[:1]).json()["reason_code"] == "REVIEW.POSSIBLE_CONFLICT"
    assert observe(desk, case, settle=doubts[1:]).json()["state"] == "ALLOWED"


def test_where_the_judge_could_not_read_a_person_states_both_things(submit, desk):
    case = submit("Neunzig Tage. [foreign]")
    assert desk.post("/queue/next").json()["open_doubts"] == STATEMENTS
    assert observe(desk, case, verdicts={"E1": "ACCEPT"}).json()["state"] == "HELD"
    assert observe(desk, case, settle=STATEMENTS).json()["state"] == "ALLOWED"


def test_a_new_passage_reopens_a_settled_conflict(submit, desk):
    case = submit(ANSWERS, "Leave is a quarter. [rival]", user_query="Is leave due? [maybe]")
    observe(desk, case, settle=STATEMENTS[1:])
    reply = observe(desk, case, settle=STATEMENTS[:1], evidence=[OFF_TOPIC]).json()
    assert reply["reason_code"] == "REVIEW.POSSIBLE_CONFLICT"


def test_accepting_two_passages_that_disagree_stops(submit, desk):
    case = submit("Leave is 14 days. [unsure 14]", "Leave is 30 days. [unsure 30]")
    reply = observe(desk, case, verdicts={"E1": "ACCEPT", "E2": "ACCEPT"}, settle=STATEMENTS).json()
    assert reply["reason_code"] == "STOP.CONFLICTING_EVIDENCE"


def test_the_application_hears_what_was_asked_but_no_name_or_note(submit, api, desk, admin):
    case = submit(POINTS)
    desk.post("/queue/next")
    desk.post(f"/queue/{case.trace_id}/release", {"note": "private words"})
    observe(desk, case, request_evidence="The leave policy", note="private words")
    assert api.get(f"/requests/{case.request_id}").json()["next_step"] == "The leave policy"
    trace = api.get(f"/requests/{case.request_id}/trace").text
    assert '"RELEASE"' in trace
    assert "private words" not in trace
    assert "person:" not in trace


def test_text_whose_permission_has_expired_is_not_handed_out(submit, desk):
    use_policy('[evidence]\nforbidden = "drop"')
    ends = clock.now() + timedelta(hours=1)
    submit(UNSURE, {"text": "Secret figure. [unsure]", "permission_expires": ends.isoformat()})
    with clock.fixed_at(ends):
        reply = desk.post("/queue/next")
    assert reply.status_code == 200
    assert "Secret figure" not in reply.text


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"verdicts": {"E9": "ACCEPT"}}, "verdicts.E9"),
        ({"verdicts": {"E1": "ALLOW"}}, "verdicts.E1"),
        ({"verdicts": {"E2": "ACCEPT"}}, "verdicts.E2"),
        ({"quotes": {"E1": "not in it"}}, "quotes.E1"),
        ({"settle": ["STOP.PERMISSION_MISSING"]}, "settle[0]"),
        ({"settle": ["REVIEW.LOW_CONFIDENCE"]}, "settle[0]"),
        ({"request_evidence": 0}, "request_evidence"),
        ({"request_evidence": []}, "request_evidence"),
        ({"judgment": "ALLOW"}, "judgment"),
        ({"note": "x" * 4001}, "note"),
    ],
)
def test_bad_findings_name_the_field_and_store_nothing(submit, desk, fields, named):
    use_policy('[evidence]\ninvalid = "drop"')
    case = submit(UNSURE, {"text": ANSWERS, "status": "draft"})
    reply = observe(desk, case, **fields)
    assert (reply.status_code, reply.json()["field"]) == (422, named)
    assert fresh(case).event_count == case.event_count


def test_a_stale_cycle_and_a_passed_deadline_are_refused(submit, desk):
    case = submit(UNSURE)
    assert observe(desk, case, cycle=2).json()["code"] == "stale_cycle"
    with clock.fixed_at(case.expires_at):
        assert observe(desk, case, verdicts={"E1": "ACCEPT"}).json()["code"] == "expired"


def test_decline_and_close_need_a_note_and_close_an_admin(submit, desk, admin):
    declined, closed = submit(UNSURE), submit(UNSURE)
    assert desk.post(f"/queue/{declined.trace_id}/decline").json()["field"] == "note"
    reply = desk.post(f"/queue/{declined.trace_id}/decline", {"note": "Not ours"}).json()
    assert (reply["reason_code"], reply["terminal_reason"]) == ("STOP.REVIEWER_DECLINED", "manual_close")
    assert desk.post(f"/queue/{closed.trace_id}/close", {"note": "Old"}).status_code == 403
    assert Api(admin).post(f"/queue/{closed.trace_id}/close", {"note": "Old"}).json()["state"] == "CLOSED"


def test_release_returns_the_case_and_may_be_repeated(submit, desk, admin):
    case = submit(UNSURE)
    desk.post("/queue/next")
    assert [desk.post(f"/queue/{case.trace_id}/release").status_code for _ in range(2)] == [200, 200]
    assert len(events(case, "RELEASE")) == 1
    assert Api(admin).post("/queue/next").json()["trace_id"] == str(case.trace_id)


@pytest.mark.parametrize("route", ["observations", "decline", "release", "close"])
def test_the_wrong_caller_is_refused(submit, api, analyst, route):
    case, limited = submit(UNSURE), Api(make_person("limited", "admin", [make_application("sales")]))
    path, body = f"/queue/{case.trace_id}/{route}", {"note": "Why"}
    assert [who.post(path, body).status_code for who in (api, Api(analyst), limited)] == [403, 403, 404]
    assert [who.post("/queue/next").status_code for who in (api, Api(analyst), limited)] == [403, 403, 204]
