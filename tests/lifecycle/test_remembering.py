"""Which reviews and findings make precedents, seen from the next request."""

import pytest

from reviews.lifecycle.rejudge import rejudge_held_cases
from reviews.models import Case
from tests.support.fixtures import Api, make_person, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE

REUSE = '[precedents]\nreuse = "same"'
TWO_PEOPLE = f"{REUSE}\n[review]\nreviewers = 2"
ACCEPT = {"verdicts": {"E1": "ACCEPT"}}
KEEP = {"evidence": [UNSURE], "verdicts": {"E2": "ACCEPT"}, "keep_evidence": True}


@pytest.fixture
def people(application):
    use_policy(REUSE)
    return [Api(make_person(name, "operator")) for name in ("ines", "omar")]


def review(person, case, data):
    response = person.post(f"/queue/{case['trace_id']}/observations", {"cycle": case["cycle"], **data})
    assert response.status_code == 200, response.content
    return response.json()


def find(person, case, data):
    return person.post(f"/queue/{case['trace_id']}/findings", data)


def trace(api, case):
    return api.get(f"/requests/{case['request_id']}/trace")


@pytest.mark.parametrize(
    ("data", "judgment"),
    [
        (ACCEPT, "ALLOW"),
        ({"verdicts": {"E1": "REJECT"}}, "STOP"),
        (ACCEPT | {"remember": False}, "HOLD"),
        (ACCEPT | {"request_evidence": True}, "HOLD"),
    ],
)
def test_a_finished_review_decides_the_next_request(api, people, data, judgment):
    review(people[0], api.submit(UNSURE), data)
    again, is_reused = api.submit(UNSURE), judgment != "HOLD"
    assert (again["judgment"], len(again["precedents"])) == (judgment, is_reused)
    assert Case.objects.get(trace_id=again["trace_id"]).review_saved == is_reused
    events = trace(api, again)
    assert [event["event"] for event in events.json()["events"]].count("PRECEDENT_APPLIED") == is_reused
    assert "ines" not in events.text


@pytest.mark.parametrize("keep", [True, False])
def test_an_added_passage_joins_later_requests_only_if_it_is_kept(api, people, keep):
    review(people[0], api.submit("x [points]"), KEEP | {"keep_evidence": keep})
    again = api.submit(OFF_TOPIC)
    assert again["judgment"] == ("ALLOW" if keep else "STOP")
    if keep:
        (passage,) = api.post(f"/requests/{again['request_id']}/consume", {"action": "other"}).json()[
            "evidence"
        ]
        assert (passage["text"], passage["origin"]) == (UNSURE, f"precedent:{again['precedents'][0]}")


def test_a_settled_conflict_holds_for_the_same_passages_only(api, people):
    review(people[0], api.submit(ANSWERS, "x [rival]"), {"settle": ["REVIEW.POSSIBLE_CONFLICT"]})
    assert api.submit("x [rival]", OFF_TOPIC + " [vague]", ANSWERS)["judgment"] == "ALLOW"
    assert api.submit(ANSWERS, "y [rival]")["reason_code"] == "REVIEW.POSSIBLE_CONFLICT"


@pytest.mark.parametrize(("first", "judgment"), [({}, "ALLOW"), ({"remember": False}, "HOLD")])
def test_with_two_reviewers_it_takes_both(api, people, first, judgment):
    use_policy(TWO_PEOPLE)
    case = review(people[0], api.submit(UNSURE), ACCEPT | first)
    assert api.submit(UNSURE)["precedents"] == []
    assert review(people[1], case, ACCEPT)["judgment"] == "ALLOW"
    assert api.submit(UNSURE)["judgment"] == judgment


def test_a_waiting_copy_gets_one_observation_that_names_the_precedent(api, people):
    copy, other = api.submit(UNSURE), api.submit(UNSURE + " More.")
    review(people[0], api.submit(UNSURE), ACCEPT)
    every = list(Case.objects.values_list("pk", flat=True))
    assert [rejudge_held_cases(every), rejudge_held_cases(every)] == [1, 0]
    released = api.get(f"/requests/{copy['request_id']}").json()
    (observed,) = [
        event["data"] for event in trace(api, copy).json()["events"] if event["event"] == "OBSERVATION"
    ]
    assert (released["judgment"], released["cycle"], observed["precedents"]) == (
        "ALLOW",
        2,
        released["precedents"],
    )
    assert api.get(f"/requests/{other['request_id']}").json() == other


def test_findings_leave_a_stop_final_and_answer_the_next_asker(api, people):
    stopped = api.submit(OFF_TOPIC)
    made = find(people[0], stopped, KEEP | {"note": "It is on the wiki."}).json()["precedents"]
    assert api.get(f"/requests/{stopped['request_id']}").json() == stopped
    assert "wiki" not in trace(api, stopped).text
    again = api.submit(OFF_TOPIC)
    assert (again["judgment"], again["precedents"]) == ("ALLOW", made)


def test_findings_are_refused_on_a_hold_on_nothing_and_on_a_barred_passage(api, people):
    assert find(people[0], api.submit(UNSURE), ACCEPT).status_code == 409
    assert find(people[0], api.submit(OFF_TOPIC), {"note": "Hm."}).json()["field"] == "verdicts"
    assert (
        find(people[0], api.submit({"text": UNSURE, "status": "draft"}), ACCEPT).json()["field"]
        == "verdicts.E1"
    )
    assert find(api, api.submit(OFF_TOPIC), ACCEPT).status_code == 403


@pytest.mark.parametrize("second", [KEEP, {"verdicts": {"E2": "ACCEPT"}}])
def test_findings_take_two_people_where_reviews_do(api, people, second):
    use_policy(TWO_PEOPLE)
    stopped = api.submit(OFF_TOPIC)
    for _ in range(2):
        assert find(people[0], stopped, KEEP).json() == {"precedents": []}
    assert "FINDINGS" not in trace(api, stopped).text
    assert api.submit(OFF_TOPIC)["judgment"] == "STOP"
    assert len(find(people[1], stopped, second).json()["precedents"]) == 1
    assert api.submit(OFF_TOPIC)["judgment"] == "ALLOW"


def test_precedents_that_disagree_hold_the_case_until_a_person_decides(api, people):
    first, second = api.submit(OFF_TOPIC), api.submit(OFF_TOPIC)
    find(people[0], first, ACCEPT)
    find(people[1], second, {"verdicts": {"E1": "REJECT"}})
    held = api.submit(OFF_TOPIC)
    assert (held["reason_code"], len(held["precedents"])) == ("REVIEW.LOW_CONFIDENCE", 2)
    review(people[0], held, ACCEPT)
    assert api.submit(OFF_TOPIC)["judgment"] == "ALLOW"
