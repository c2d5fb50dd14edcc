"""With `review.reviewers = 2`."""

import json
from itertools import product

import pytest

from gate.errors import InvalidInput
from reviews.errors import Conflict, Forbidden
from reviews.ledger.record import load_record
from reviews.ledger.views import entries_for_person
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.observe import add_evidence
from reviews.queue.claims import claim_case, hand_over
from reviews.queue.next_case import claim_next
from tests.support.fixtures import Api, make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, POINTS, UNSURE, VAGUE
from tests.support.queue import act, events, fresh, page_of, preview, review

TWO = "[review]\nreviewers = 2"
ACCEPT, REJECT = {"E1": "ACCEPT"}, {"E1": "REJECT"}
OTHER_ANSWER = "The handbook grants 90 days. [answers]"
OTHER_UNSURE = "Staff are said to get 90 days. [unsure]"


@pytest.fixture(autouse=True)
def _two_reviewers(application):
    use_policy(TWO)


@pytest.fixture
def ana(db):
    return make_person("ana", "operator")


@pytest.fixture
def ben(db):
    return make_person("ben", "operator")


def application_adds(case, *passages):
    case = fresh(case)
    data = {"cycle": case.cycle, "evidence": list(passages)}
    return add_evidence(case=case, application=case.application, data=data).case


def disputed(case, ana, ben):
    review(case, ana, verdicts=ACCEPT, note="Ana's reasons")
    return review(case, ben, verdicts=REJECT, note="Ben's reasons")


def test_an_allow_needs_two_people(submit, ana, ben):
    case = submit(UNSURE)
    assert review(case, ana, verdicts=ACCEPT).reason_code == "REVIEW.SECOND_REVIEW"
    assert fresh(case).expires_at == case.expires_at
    assert review(case, ben, verdicts=ACCEPT).state == "ALLOWED"


@pytest.mark.parametrize("role", ["operator", "admin"])
def test_one_person_cannot_read_twice(submit, role):
    case, person = submit(UNSURE), make_person("solo", role)
    review(case, person, verdicts=ACCEPT)
    with pytest.raises(Conflict, match="different person"):
        review(case, person, verdicts=ACCEPT)
    again = Api(person).post(f"/queue/{case.trace_id}/observations", {"cycle": 2, "verdicts": ACCEPT})
    assert (again.status_code, again.json()["code"]) == (409, "same_reviewer")
    assert act(person, fresh(case), "submit", ACCEPT).status_code == 409
    assert claim_next(person=person) is None
    assert (fresh(case).state, fresh(case).cycle) == ("HELD", 2)


@pytest.mark.parametrize("role", ["operator", "admin"])
def test_the_second_reader_sees_the_same_whatever_the_first_found(submit, api, ana, role):
    second = make_person("second", role)
    client, their_api, seen = signed_in(second), Api(second), []
    readings = (
        {"verdicts": ACCEPT, "quotes": {"E1": "about 90 days"}, "settle": ["REVIEW.POSSIBLE_CONFLICT"]},
        {"verdicts": REJECT},
    )
    for findings in readings:
        case = review(submit(UNSURE), ana, note="my secret reasons", **findings)
        claimed = their_api.post("/queue/next").json()
        page = client.get(page_of(case))
        assert "the judge is not sure" in page.text
        texts = (page.text, client.get(f"/cases/{case.trace_id}/").text, json.dumps(claimed))
        for text in (*texts, api.get(f"/requests/{case.request_id}/trace").text):
            assert "secret reasons" not in text
            assert "POSSIBLE_CONFLICT" not in text.replace('value="REVIEW.POSSIBLE_CONFLICT"', "")
        entries = entries_for_person(load_record(fresh(case)), second)
        seen.append(
            (
                {
                    key: claimed[key]
                    for key in ("reason_code", "rationale", "evidence", "open_doubts", "readings")
                },
                page.text.replace(str(case.trace_id), "")
                .partition('class="passages"')[2]
                .partition("<h2>So far")[0],
                preview(second, case, ACCEPT).json(),
                [(e.name, e.words, {k: v for k, v in e.data.items() if k in _TELLING}) for e in entries[2:]],
                (case.judge_reversed, case.confidence_level),
            )
        )
    assert "Leave may last" in seen[0][1]
    assert seen[0] == seen[1]


_TELLING = ("findings", "verdict", "reason", "span", "accepted", "agreed", "reason_code", "by_person")


def test_a_reading_stays_hidden_after_a_new_passage_restarts_the_review(submit, ana, ben):
    case = review(submit(UNSURE), ana, verdicts=ACCEPT, note="my secret reasons")
    case = application_adds(case, VAGUE)
    assert case.reason_code == "REVIEW.LOW_CONFIDENCE"
    assert "secret reasons" not in signed_in(ben).get(f"/cases/{case.trace_id}/").text
    assert review(case, ben, verdicts=ACCEPT).reason_code == "REVIEW.SECOND_REVIEW"
    assert review(case, ana, verdicts=ACCEPT).state == "ALLOWED"


def test_differing_readings_go_to_an_admin_who_sees_both(submit, ana, ben, operator, admin):
    case = disputed(submit(UNSURE), ana, ben)
    assert case.reason_code == "REVIEW.SECOND_REVIEW"
    assert claim_next(person=operator) is None
    with pytest.raises(Forbidden, match="admin"):
        review(case, operator, verdicts=ACCEPT)
    with pytest.raises(InvalidInput):
        hand_over(case=case, person=admin, to="operator")
    assert "s reasons" not in signed_in(operator).get(page_of(case)).text
    assert "needs an admin" in signed_in(operator).get("/queue/").text
    page = signed_in(admin).get(page_of(case)).text
    assert "Ana&#x27;s reasons" in page
    assert "Ben&#x27;s reasons" in page
    readings = Api(admin).post("/queue/next").json()["readings"]
    assert [(r["actor"], r["verdicts"]) for r in readings] == [("person:ana", ACCEPT), ("person:ben", REJECT)]


@pytest.mark.parametrize(("verdicts", "state"), [(ACCEPT, "ALLOWED"), (REJECT, "STOPPED")])
def test_the_third_reader_decides(submit, ana, ben, admin, verdicts, state):
    case = disputed(submit(UNSURE), ana, ben)
    assert "it decides" in preview(admin, case, verdicts).json()["parts"]["outcome"]
    assert review(case, admin, verdicts=verdicts).state == state


def test_a_third_reader_cannot_allow_on_a_passage_that_nobody_else_accepted(submit, ana, ben, admin):
    case, lone = disputed(submit(UNSURE, VAGUE), ana, ben), {"E1": "REJECT", "E2": "ACCEPT"}
    assert "wait for another admin" in preview(admin, case, lone).json()["parts"]["outcome"]
    assert review(case, admin, verdicts=lone).reason_code == "REVIEW.SECOND_REVIEW"
    assert review(case, make_person("other", "admin"), verdicts=lone).state == "ALLOWED"


def test_an_admin_who_read_second_is_never_offered_the_case_again(submit, ana, admin):
    case = disputed(submit(UNSURE, VAGUE), ana, admin)
    review(case, make_person("third", "admin"), verdicts={"E1": "REJECT", "E2": "ACCEPT"})
    later = submit(UNSURE)
    assert claim_next(person=admin) == later
    with pytest.raises(Conflict, match="different person"):
        claim_case(case=case, person=admin)


@pytest.mark.parametrize("who", ["ana", "ben", "operator"])
def test_any_one_person_can_decline(submit, ana, ben, operator, who, request):
    case = disputed(submit(UNSURE), ana, ben)
    declined = decline_case(case=case, person=request.getfixturevalue(who), note="Not ours").case
    assert declined.reason_code == "STOP.REVIEWER_DECLINED"


def test_a_passage_that_a_reader_adds_needs_a_second_person(submit, ana, ben):
    case = review(submit(POINTS), ana, evidence=[ANSWERS])
    assert case.reason_code == "REVIEW.SECOND_REVIEW"
    assert application_adds(case, VAGUE).reason_code == "REVIEW.SECOND_REVIEW"
    assert review(case, ana).reason_code == "REVIEW.SECOND_REVIEW"
    act(ben, fresh(case), "submit")
    assert fresh(case).state == "ALLOWED"


def test_a_second_reader_who_adds_a_passage_becomes_the_first(submit, ana, ben):
    case = review(submit(UNSURE), ana, verdicts=ACCEPT)
    case = review(case, ben, verdicts=ACCEPT, evidence=[VAGUE])
    assert (case.state, case.first_reader_id) == ("HELD", ben.pk)


def test_an_empty_observation_does_not_confirm_ones_own_passage(submit, ana):
    use_policy(f"{TWO}\n[evidence]\nmin_accepted = 2")
    case = review(submit(POINTS), ana, evidence=[ANSWERS])
    application_adds(case, VAGUE)
    review(case, ana)
    assert application_adds(case, OTHER_ANSWER).reason_code == "REVIEW.SECOND_REVIEW"


def test_the_applications_own_passage_needs_no_reader(submit, ana):
    case = review(submit(POINTS), ana, request_evidence="The leave policy")
    assert (case.reason_code, case.first_reader_id) == ("HOLD.EVIDENCE_REQUESTED", None)
    assert application_adds(case, ANSWERS).state == "ALLOWED"


def test_asking_for_more_keeps_the_first_reading(submit, ana, ben):
    case = review(submit(UNSURE), ana, verdicts=ACCEPT)
    assert review(case, ben, request_evidence="The handbook").reason_code == "HOLD.EVIDENCE_REQUESTED"
    assert review(case, ben, verdicts=ACCEPT).state == "ALLOWED"


def test_two_readers_who_overrule_the_judge_in_different_words_do_not_allow(submit, ana, ben):
    use_policy(f"{TWO}\n[evidence]\nmin_accepted = 2")
    case = submit(ANSWERS, UNSURE)
    review(case, ana, verdicts={"E1": "REJECT", "E2": "ACCEPT"})
    case = review(case, ben, verdicts={"E1": "DEFER", "E2": "ACCEPT"})
    assert case.reason_code == "HOLD.INSUFFICIENT_EVIDENCE"


def test_no_pair_of_readings_allows_a_passage_that_only_one_accepted(submit, ana, ben):
    readings = [dict(zip(("E1", "E2"), v, strict=True)) for v in product(("ACCEPT", "REJECT"), repeat=2)]
    for first, second in product(readings, repeat=2):
        case = review(submit(UNSURE, OTHER_UNSURE), ana, verdicts=first)
        case = review(case, ben, verdicts=second)
        expected = "HELD" if first != second else "ALLOWED" if "ACCEPT" in first.values() else "STOPPED"
        assert case.state == expected, (first, second)


def test_a_double_submit_is_not_a_second_reading(submit, ana):
    case = submit(UNSURE)
    for _ in range(2):
        assert act(ana, case, "submit", ACCEPT, note="Fine").status_code == 200
    assert len(events(case, "FINDINGS_PENDING")) == 1
    assert fresh(case).state == "HELD"
