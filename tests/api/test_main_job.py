import json
from datetime import timedelta

import pytest

from reviews import clock
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.comment import add_comment
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.observe import review_case
from reviews.models import Case, Event, EventText
from tests.support.fixtures import Api, make_application, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE
from tests.support.samples import request_body

CASE_FIELDS = {
    *("request_id", "trace_id", "judgment", "state", "reason_code", "rationale", "user_message"),
    *("confidence_level", "next_step", "guidance", "evidence", "cycle", "policy_version", "created_at"),
    *("expires_at", "closed_at", "terminal_reason", "fail_class", "fail_reason"),
    *("precedents", "queue", "reviewer_reply"),
}


def event_names(api, request_id):
    return [event["event"] for event in api.get(f"/requests/{request_id}/trace").json()["events"]]


@pytest.mark.parametrize(
    ("passage", "judgment", "state"),
    [(ANSWERS, "ALLOW", "ALLOWED"), (UNSURE, "HOLD", "HELD"), (OFF_TOPIC, "STOP", "STOPPED")],
)
def test_every_judgment_is_a_201_and_reads_back_the_same(api, passage, judgment, state):
    case = api.submit(passage, request_id="a.b:c@d-1")
    assert set(case) == CASE_FIELDS
    assert (case["judgment"], case["state"], case["cycle"]) == (judgment, state, 1)
    assert (case["next_step"] is None) == (judgment == "STOP")
    assert api.get("/requests/a.b:c@d-1").json() == case


def test_the_trace_of_a_consumed_allow(api):
    api.submit(OFF_TOPIC, ANSWERS, request_id="a")
    spent = api.post("/requests/a/consume", {"action": "generate_answer"}).json()
    assert spent["evidence"] == [{"evidence_id": "E2", "text": ANSWERS}]
    assert spent["proof_packet"] is None
    assert (spent["case"]["state"], spent["case"]["terminal_reason"]) == ("CLOSED", "downstream_action")
    assert event_names(api, "a") == [
        *("RUN_START", "RETRIEVE", "EVIDENCE_JUDGE", "EVIDENCE_JUDGE", "ANSWER_CANDIDATES"),
        *("FINAL_DECISION", "CONSUME", "RUN_END"),
    ]


def test_an_allow_is_spent_once_but_a_retry_with_its_key_gets_the_same_reply(api):
    api.submit(request_id="a")
    key, body = {"Idempotency-Key": "k1"}, {"action": "other"}
    first = api.post("/requests/a/consume", body, **key)
    assert api.post("/requests/a/consume", body, **key).json() == first.json()
    assert api.post("/requests/a/consume", body).status_code == 409
    assert api.post("/requests/a/consume", body, **{"Idempotency-Key": "k2"}).status_code == 409
    assert api.post("/requests/a/consume", {"action": "generate_answer"}, **key).status_code == 409
    assert event_names(api, "a").count("CONSUME") == 1


@pytest.mark.parametrize("passage", [UNSURE, OFF_TOPIC])
def test_only_an_allow_can_be_consumed(api, passage):
    api.submit(passage, request_id="a")
    assert api.post("/requests/a/consume", {"action": "other"}).status_code == 409


def test_a_repeated_id_is_refused_and_carries_the_case_only_for_the_same_request(api):
    body = request_body({"text": "Secret", "allows_answer": False})
    case = api.post("/requests", body).json()
    same = api.post("/requests", dict(reversed(body.items())))
    other = api.post("/requests", body | {"evidence": [{"text": "Other", "allows_answer": False}]})
    assert (same.status_code, same.json()["case"]) == (409, case)
    assert other.status_code == 409
    assert "case" not in other.json()


def test_an_observation_names_its_cycle_and_never_moves_the_deadline(api):
    held = api.submit(POINTS, request_id="a")
    still = api.post("/requests/a/observations", {"cycle": 1, "evidence": [OFF_TOPIC]}).json()
    assert (still["state"], still["cycle"], still["expires_at"]) == ("HELD", 2, held["expires_at"])
    stale = api.post("/requests/a/observations", {"cycle": 1, "evidence": [ANSWERS]})
    assert (stale.status_code, stale.json()["field"]) == (409, "cycle")
    allowed = api.post("/requests/a/observations", {"cycle": 2, "evidence": [ANSWERS]}).json()
    assert [item["evidence_id"] for item in allowed["evidence"]] == ["E1", "E2", "E3"]
    assert allowed["judgment"] == "ALLOW"
    assert allowed["expires_at"] > held["expires_at"]


def test_an_application_may_only_add_passages_and_only_twenty_times(api):
    api.submit(POINTS, request_id="a")
    refused = api.post("/requests/a/observations", {"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    assert (refused.status_code, refused.json()["field"]) == (422, "verdicts")
    codes = [
        api.post("/requests/a/observations", {"cycle": n, "evidence": ["x"]}).status_code
        for n in range(1, 22)
    ]
    assert codes == [200] * 20 + [422]


def test_actions_after_the_deadline_are_refused_before_the_sweep(api):
    held, allowed = api.submit(UNSURE, request_id="h"), api.submit(ANSWERS, request_id="a")
    with clock.fixed_at(clock.now() + timedelta(hours=25)):
        assert (
            api.post("/requests/h/observations", {"cycle": 1, "evidence": [ANSWERS]}).json()["code"]
            == "expired"
        )
        assert api.post("/requests/h/withdraw").status_code == 409
        assert api.post("/requests/a/consume", {"action": "other"}).status_code == 409
        assert (sweep_deadlines(), sweep_deadlines()) == (2, 0)
    for before, state in ((held, "HOLD_EXPIRED"), (allowed, "CLOSED")):
        after = api.get(f"/requests/{before['request_id']}").json()
        assert (after["state"], after["terminal_reason"]) == (state, "timeout")
        assert (after["judgment"], after["closed_at"]) == (before["judgment"], before["expires_at"])
        assert [item["action"] for item in after["guidance"]] == ["send_new_request"]


def test_withdraw_decline_and_close(api, operator, admin):
    cases = {name: api.submit(UNSURE, request_id=name) for name in "wdc"}
    assert api.post("/requests/w/withdraw", b"").status_code == 200
    decline_case(case=Case.objects.get(request_id="d"), person=operator, note="Wrong handbook")
    close_case(case=Case.objects.get(request_id="c"), person=admin, note="Duplicate")
    ended = {name: api.get(f"/requests/{name}").json() for name in cases}
    assert {case["terminal_reason"] for case in ended.values()} == {"manual_close"}
    assert [(case["state"], case["reason_code"]) for case in ended.values()] == [
        ("CLOSED", "REVIEW.LOW_CONFIDENCE"),
        ("STOPPED", "STOP.REVIEWER_DECLINED"),
        ("CLOSED", "REVIEW.LOW_CONFIDENCE"),
    ]
    assert api.post("/requests/w/withdraw").status_code == 409


def test_an_application_sees_no_names_notes_or_other_applications(api, submit, operator):
    case = submit(UNSURE, request_id="a")
    add_comment(case=case, person=operator, note="private comment")
    review_case(
        case=case, person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}, "note": "private note"}
    )
    trace = json.dumps(api.get("/requests/a/trace").json())
    assert "COMMENT" in trace
    assert "private" not in trace
    assert "person:" not in trace

    stranger = Api(make_application("other"))
    assert stranger.get("/requests/a").status_code == stranger.get("/requests/a/trace").status_code == 404
    assert stranger.post("/requests/a/consume", {"action": "other"}).status_code == 404
    assert stranger.submit(request_id="a")["judgment"] == "ALLOW"


@pytest.mark.parametrize("mode", ["stop", "drop"])
def test_forbidden_text_is_never_stored(api, mode):
    use_policy(f'[evidence]\nforbidden = "{mode}"')
    secret = {"text": "The merger closes in May. [crash]", "allowed_roles": ["board"]}
    api.submit(secret, ANSWERS)
    api.submit(POINTS, request_id="held")
    api.post("/requests/held/observations", {"cycle": 1, "evidence": [secret]})
    assert not EventText.objects.filter(words__contains="merger").exists()
    assert not Case.objects.filter(reason_code="HOLD.JUDGE_UNAVAILABLE").exists()


def test_events_hold_none_of_the_users_words(api):
    api.submit(
        ANSWERS, "In 2024 it was so. [elsewhere]", intent_hint="zebra", context_stub={"tenant": "zebra"}
    )
    stored = " ".join(Event.objects.values_list("data", flat=True))
    assert not any(word in stored for word in ("zebra", "leave", "not 2026"))
