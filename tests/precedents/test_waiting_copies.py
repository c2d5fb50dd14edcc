from datetime import timedelta

import pytest

from reviews import clock, judging
from reviews.lifecycle import rejudge, settle_copies
from reviews.lifecycle.findings import record_findings
from reviews.lifecycle.observe import draft_review, proposed_precedents
from reviews.lifecycle.retire import retire_precedent
from reviews.lifecycle.settle_copies import settle_waiting_copies
from reviews.models.precedents import Precedent, RejudgmentJob
from reviews.precedents.reach import count_waiting_copies
from tests.support.fixtures import make_application
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE
from tests.support.precedents import accept
from tests.support.queue import events, fresh, review


def standing(cases):
    return [(case.state, case.cycle) for case in map(fresh, cases)]


def settle_later(minutes):
    with clock.fixed_at(clock.now() + timedelta(minutes=minutes)):
        return settle_waiting_copies()


def test_one_review_settles_the_copies_that_it_bears_on_and_says_so_beforehand(submit, operator):
    first, copies = submit(UNSURE), [submit(UNSURE), submit(OFF_TOPIC, UNSURE)]
    others = [
        submit(UNSURE, user_query="How long is sick leave?"),
        submit(f"Sick {UNSURE}"),
        submit(UNSURE, app=make_application("sales")),
    ]
    draft = draft_review(case=first, person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    assert count_waiting_copies(first, proposed_precedents(draft, operator), operator) == 2
    precedent = accept(first, operator)
    assert [settle_waiting_copies(), settle_later(5), settle_later(30)] == [2, 0, 0]
    assert standing(copies) == [("ALLOWED", 2)] * 2
    assert standing(others) == [("HELD", 1)] * 3
    assert events(copies[0], "OBSERVATION")[0].data["precedents"] == [precedent.pk]
    assert not RejudgmentJob.objects.exists()


def test_a_kept_passage_reaches_waiting_copies(submit, operator):
    copy = submit(f"Sick {UNSURE}")
    review(submit(UNSURE), operator, evidence=[ANSWERS], keep_evidence=True)
    settle_waiting_copies()
    assert standing([copy]) == [("ALLOWED", 2)]


def test_a_copy_that_was_being_judged_during_the_review_is_settled_too(submit, operator, monkeypatch):
    first, gather = submit(UNSURE), judging.gather

    def review_meanwhile(*arguments):
        monkeypatch.undo()
        accept(first, operator)
        settle_waiting_copies()
        return gather(*arguments)

    monkeypatch.setattr(judging, "gather", review_meanwhile)
    late = submit(UNSURE)
    assert (late.state, settle_later(1)) == ("HELD", 1)


def test_a_worker_that_dies_half_way_leaves_each_copy_judged_once(submit, operator, monkeypatch):
    first, *copies = (submit(UNSURE) for _ in range(6))
    accept(first, operator)
    monkeypatch.setattr(settle_copies, "_STEP", 2)

    def die_after_committing(case_ids):
        judged = rejudge.rejudge_held_cases(case_ids)
        if copies[2].pk in case_ids:
            raise SystemExit
        return judged

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(settle_copies, "rejudge_held_cases", die_after_committing)
        settle_waiting_copies()
    assert settle_waiting_copies() == 1
    assert standing(copies) == [("ALLOWED", 2)] * 5


def test_one_broken_copy_keeps_no_other_waiting(submit, operator, monkeypatch):
    first, broken, sound = (submit(UNSURE) for _ in range(3))
    accept(first, operator)
    draft = rejudge.draft_rejudgment
    monkeypatch.setattr(rejudge, "draft_rejudgment", lambda r: 1 / 0 if r.case == broken else draft(r))
    settle_waiting_copies()
    assert standing([broken, sound]) == [("HELD", 1), ("ALLOWED", 2)]


def test_retiring_one_of_two_that_disagree_settles_the_cases_that_they_held(submit, operator, admin):
    accept(submit(UNSURE), operator)
    record_findings(case=submit(UNSURE), person=admin, data={"verdicts": {"E1": "REJECT"}})
    held = submit(UNSURE)
    settle_later(5), settle_later(30)
    retire_precedent(precedent=Precedent.objects.get(verdict="REJECT"), person=admin, note="Misread")
    settle_waiting_copies()
    assert standing([held]) == [("ALLOWED", 2)]
