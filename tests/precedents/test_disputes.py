import json

from reviews.lifecycle.feedback import record_feedback
from reviews.lifecycle.findings import record_findings
from reviews.lifecycle.finish_check import finish_check
from reviews.models.policies import SpotCheck
from reviews.models.precedents import Precedent
from reviews.quality.error_rates import count_disputes, error_rates
from reviews.quality.labels import label_lines
from reviews.quality.spot_checks import label_check, take_next_check, waiting_checks
from tests.support.fixtures import signed_in
from tests.support.judge import ANSWERS, UNSURE, VAGUE
from tests.support.precedents import accept, reuse_policy
from tests.support.queue import fresh, review

CHECK_ALL = "[review]\nspot_check_share = 1"
ACCEPT = {"verdicts": {"E1": "ACCEPT"}}


def rate(case, rating="bad", comment=""):
    record_feedback(case=case, application=case.application, data={"rating": rating, "comment": comment})
    return case


def test_a_disputed_stop_comes_first_and_its_finding_answers_the_next_asker(submit, operator):
    reuse_policy(CHECK_ALL)
    for _ in range(5):
        submit(ANSWERS)
    take_next_check(operator)
    stopped = rate(submit(VAGUE), comment="It is <b>in</b> the handbook")
    client = signed_in(operator)
    assert "It is &lt;b&gt;in&lt;/b&gt; the handbook" in client.get("/spot-checks/").text
    assert "in&lt;/b&gt; the handbook" in client.post("/spot-checks/", follow=True).text
    check = take_next_check(operator)
    assert (check.case, check.kind) == (stopped, "disputed")
    assert finish_check(check=check, person=operator, data=ACCEPT, label="answerable")
    assert [fresh(stopped).state, submit(VAGUE).state] == ["STOPPED", "ALLOWED"]


def test_a_good_rating_takes_a_dispute_back_and_a_second_bad_one_adds_none(submit, operator):
    case = rate(rate(submit(VAGUE)), comment="Still wrong")
    assert waiting_checks(operator).count() == 1
    rate(case, "good")
    assert waiting_checks(operator).count() == 0


def test_findings_on_a_dispute_settle_it_and_replace_the_precedent_that_stopped_it(submit, operator, admin):
    review(submit(UNSURE), operator, verdicts={"E1": "REJECT"})
    record_findings(case=rate(submit(UNSURE)), person=admin, data=ACCEPT)
    assert SpotCheck.objects.get().label == "answerable"
    assert Precedent.objects.get(verdict="REJECT").ending == "failed_check"
    assert submit(UNSURE).judgment == "ALLOW"


def test_with_two_reviewers_a_dispute_goes_on_to_a_second_person(submit, operator, admin):
    reuse_policy("[review]\nreviewers = 2")
    rate(submit(VAGUE))
    assert (
        finish_check(check=take_next_check(operator), person=operator, data=ACCEPT, label="answerable") == []
    )
    assert take_next_check(operator) is None
    assert finish_check(check=take_next_check(admin), person=admin, data=ACCEPT, label="answerable")
    assert (take_next_check(admin), submit(VAGUE).judgment) == (None, "ALLOW")


def test_a_disputed_case_that_is_still_held_is_listed_and_left_to_the_queue(submit, operator):
    held = rate(submit(UNSURE))
    (check,) = waiting_checks(operator)
    assert take_next_check(operator) is None
    assert signed_in(operator).get(f"/spot-checks/{check.pk}/").url == f"/queue/{held.trace_id}/"


def test_a_failed_check_retires_the_precedent_and_a_passed_one_does_not(submit, operator, admin):
    reuse_policy(CHECK_ALL)
    accept(submit(UNSURE), operator)
    for label, ending in (("answerable", ""), ("unsure", ""), ("unanswerable", "failed_check")):
        label_check(check=SpotCheck.objects.get(case=submit(UNSURE)), person=admin, label=label)
        assert Precedent.objects.get().ending == ending
    assert submit(UNSURE).judgment == "HOLD"


def test_error_rates_keep_the_judge_precedents_and_disputes_apart(submit, operator, analyst):
    reuse_policy(CHECK_ALL)
    accept(submit(UNSURE), operator)
    submit(UNSURE), rate(submit(ANSWERS))
    for kind, label in (
        ("allow", "answerable"),
        ("reused_allow", "unanswerable"),
        ("disputed", "conflicting"),
    ):
        label_check(check=SpotCheck.objects.get(kind=kind), person=operator, label=label)
    rates = error_rates(SpotCheck.objects.all(), of_previews=False)
    assert {r.kind: (r.rate.count, r.rate.total) for r in rates if r.rate} == {
        "allow": (0, 1),
        "reused_allow": (1, 1),
    }
    disputes = count_disputes(SpotCheck.objects.all())
    assert disputes == {"total": 1, "waiting": 0, "wrong_allows": 1, "wrong_stops": 0}
    assert "Disputed cases" in signed_in(analyst).get("/error-rates/").text
    labels = {row["labelled_in"]: row.get("sampling_share") for row in map(json.loads, label_lines(analyst))}
    assert labels == {"spot_check": 1, "precedent_check": 1, "dispute": None, "review": None}
