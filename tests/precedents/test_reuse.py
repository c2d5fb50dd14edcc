from datetime import timedelta

import pytest

from gate.errors import JudgeError
from gate.judges import similarity
from gate.policy import reasons
from reviews import clock, judging
from reviews.ledger.record import load_record
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.findings import record_findings
from reviews.lifecycle.retire import renew_precedent, retire_precedent
from reviews.models.precedents import Precedent
from reviews.precedents.listing import earlier_findings, precedent_for_person
from tests.support.fixtures import make_application
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE
from tests.support.precedents import accept, reuse_policy, used_by
from tests.support.queue import events, fresh, review
from tests.support.samples import QUESTION

REWORDED = "What is the length of leave?"
RIVAL = "Leave is three months. [rival]"


def test_a_reviewed_question_is_answered_next_time_and_traced_to_its_reviewer(submit, operator):
    first = submit(UNSURE)
    precedent = accept(first, operator, quotes={"E1": "about 90 days"})
    again = submit(OFF_TOPIC, UNSURE.replace(" ", "\n "), user_query=f"Hi, {QUESTION.lower()} Thanks!")
    assert (again.judgment, again.reviewed, again.review_saved) == ("ALLOW", False, True)
    assert used_by(again) == [precedent.pk]
    assert events(again, "EVIDENCE_JUDGE")[1].words["quote"].split() == ["about", "90", "days"]
    (applied,) = events(again, "PRECEDENT_APPLIED")
    assert applied.data["staff"] == {"made_by": ["person:operator"], "made_in": str(first.trace_id)}
    assert precedent_for_person(operator, precedent.pk).uses == 1


def test_it_needs_the_same_application_question_passage_and_history(submit, operator):
    accept(submit(UNSURE), operator)
    others = [
        submit(UNSURE, app=make_application("sales")),
        submit(UNSURE, user_query=REWORDED),
        submit(UNSURE.replace("90", "60")),
        submit(UNSURE, history=[{"role": "user", "content": "I am a contractor."}]),
    ]
    assert [(case.judgment, used_by(case)) for case in others] == [("HOLD", [])] * 4


def test_a_rejection_is_reused_too(submit, operator):
    review(submit(UNSURE), operator, verdicts={"E1": "REJECT"})
    assert submit(UNSURE).reason_code == reasons.NO_ACCEPTABLE_EVIDENCE


def test_a_decline_or_a_review_for_this_case_only_makes_none(submit, operator):
    decline_case(case=submit(UNSURE), person=operator, note="No")
    assert accept(submit(UNSURE), operator, remember=False) is None


def test_it_ends_with_its_lifetime_unless_it_is_renewed(submit, operator):
    precedent, start = accept(submit(UNSURE), operator), clock.now()
    with clock.fixed_at(start + timedelta(days=91)):
        assert submit(UNSURE).judgment == "HOLD"
    with clock.fixed_at(start + timedelta(days=80)):
        renew_precedent(precedent=precedent, person=operator)
    with clock.fixed_at(start + timedelta(days=91)):
        assert submit(UNSURE).judgment == "ALLOW"


def test_one_that_is_retired_while_the_judge_reads_is_not_used(submit, operator, monkeypatch):
    precedent, gather = accept(submit(UNSURE), operator), judging.gather

    def retire_meanwhile(*arguments):
        monkeypatch.undo()
        retire_precedent(precedent=precedent, person=operator, note="Wrong")
        return gather(*arguments)

    monkeypatch.setattr(judging, "gather", retire_meanwhile)
    assert submit(UNSURE).judgment == "HOLD"


def test_a_settled_conflict_needs_the_same_passages(submit, operator):
    review(submit(ANSWERS, RIVAL), operator, settle=[reasons.POSSIBLE_CONFLICT])
    assert submit(OFF_TOPIC, RIVAL, ANSWERS).judgment == "ALLOW"
    assert submit(ANSWERS, RIVAL, "Leave is a year. [rival]").judgment == "HOLD"


def test_precedents_that_disagree_hold_a_case_until_a_reviewer_chooses(submit, operator, admin):
    accepted = accept(submit(UNSURE), operator)
    record_findings(case=submit(UNSURE), person=admin, data={"verdicts": {"E1": "REJECT"}})
    held = submit(UNSURE)
    assert held.judgment == "HOLD"
    review(held, admin, verdicts={"E1": "ACCEPT"})
    assert used_by(submit(UNSURE)) == [accepted.pk]
    assert Precedent.objects.get(verdict="REJECT").ending == "overruled"


def test_with_two_reviewers_it_takes_both(submit, operator, admin):
    reuse_policy("[review]\nreviewers = 2")
    case = submit(UNSURE)
    assert accept(case, operator) is None
    assert accept(case, admin).reviewers == [operator, admin]
    assert submit(UNSURE).judgment == "ALLOW"


def test_a_person_can_add_another_wording_to_a_precedent(submit, operator):
    precedent = accept(submit(UNSURE), operator)
    other = submit(UNSURE, user_query=REWORDED)
    passages = load_record(other).request.evidence
    assert earlier_findings(operator, other, passages) == {"E1": [precedent]}
    assert accept(other, operator, same_as=[precedent.pk]) == precedent
    assert used_by(submit(UNSURE, user_query=REWORDED)) == [precedent.pk]
    assert earlier_findings(operator, other, passages) == {}


def test_a_wording_never_joins_a_precedent_on_another_passage_or_verdict(submit, operator):
    precedent = accept(submit(UNSURE), operator)
    review(submit(UNSURE, user_query=REWORDED), operator, verdicts={"E1": "REJECT"}, same_as=[precedent.pk])
    accept(submit(f"Sick {UNSURE}", user_query="And sick leave?"), operator, same_as=[precedent.pk])
    assert precedent.wordings.count() == 1


def keep(case, person, passage=ANSWERS):
    (made,) = record_findings(case=case, person=person, data={"evidence": [passage], "keep_evidence": True})
    return made


def test_a_kept_passage_joins_requests_with_the_same_role_and_context(api, submit, operator):
    asker = {"requester": {"id": "a", "role": "staff"}, "context_stub": {"tenant": 1, "channel": "web"}}
    stopped = submit(OFF_TOPIC, **asker)
    made = keep(stopped, operator)
    assert fresh(stopped).state == "STOPPED"
    again = api.submit(OFF_TOPIC, **asker | {"requester": {"id": "b", "role": "staff"}})
    used = api.post(f"/requests/{again['request_id']}/consume", {"action": "generate_answer"}).json()
    assert [(p["text"], p["origin"]) for p in used["evidence"]] == [(ANSWERS, f"precedent:{made}")]
    by_mail = {"context_stub": {"tenant": 1, "channel": "mail"}}
    outsiders = [
        {"requester": {"role": "guest"}},
        {"context_stub": {"tenant": True, "channel": "web"}},
        {"context_stub": {}},
    ]
    assert {submit(OFF_TOPIC, **asker | other).judgment for other in [*outsiders, by_mail]} == {"STOP"}
    reuse_policy(keys='scope = ["tenant"]')
    assert submit(OFF_TOPIC, **asker | by_mail).judgment == "ALLOW"
    assert {submit(OFF_TOPIC, **asker | other).judgment for other in outsiders} == {"STOP"}


def test_a_kept_passage_does_not_replace_a_copy_that_the_application_marks_as_outdated(submit, operator):
    reuse_policy('[evidence]\ninvalid = "drop"')
    keep(submit(OFF_TOPIC), operator)
    assert submit(OFF_TOPIC, {"text": ANSWERS, "superseded": True}).judgment == "STOP"


def test_an_added_passage_is_not_kept_unless_the_reviewer_asks(submit, operator):
    review(submit(UNSURE), operator, evidence=[ANSWERS], verdicts={"E2": "ACCEPT"})
    assert submit(OFF_TOPIC).judgment == "STOP"


@pytest.mark.parametrize(
    ("reuse", "score", "fields", "judgment"),
    [
        ("similar", 0.99, {}, "ALLOW"),
        ("similar", 0.4, {}, "HOLD"),
        ("same", 0.99, {}, "HOLD"),
        ("similar", 0.99, {"user_query": "What was the length of leave in 2019?"}, "HOLD"),
        ("similar", 0.99, {"history": [{"role": "user", "content": "I am a contractor."}]}, "HOLD"),
    ],
)
def test_similar_lets_the_model_match_a_wording(
    submit, operator, monkeypatch, reuse, score, fields, judgment
):
    reuse_policy(reuse=reuse)
    accept(submit(UNSURE), operator)
    monkeypatch.setattr(similarity, "same_question", lambda first, second: score)
    assert submit(UNSURE, **{"user_query": REWORDED} | fields).judgment == judgment


def test_a_failure_to_compare_wordings_leaves_the_case_to_a_person(submit, operator, monkeypatch):
    def fail(first, second):
        raise JudgeError("no model")

    reuse_policy(reuse="similar")
    accept(submit(UNSURE), operator)
    monkeypatch.setattr(similarity, "same_question", fail)
    assert submit(UNSURE, user_query=REWORDED).reason_code == reasons.LOW_CONFIDENCE
