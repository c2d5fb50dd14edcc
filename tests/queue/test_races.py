"""Real threads, each with its own connection."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection

from reviews import clock
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.lifecycle.expire import sweep_deadlines
from reviews.models import Case, Event, Outbox
from reviews.queue.next_case import claim_next
from tests.support.fixtures import make_person, use_policy
from tests.support.judge import UNSURE
from tests.support.queue import REUSE, act, events, fresh, review

pytestmark = pytest.mark.django_db(transaction=True)

CLAIMERS = 20


def together(*jobs):
    start = Barrier(len(jobs))

    def run(job):
        start.wait(60)
        try:
            return job()
        except Conflict as conflict:
            return conflict
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def hand_outs(claim):
    """How often each case was handed out, when everybody claims until nothing is left."""

    def drain(person):
        taken = []
        while case := claim(person=person):
            taken.append(case.pk)
            connection.close()  # as at a request's end: the pool is smaller than the crowd
        return taken

    people = [make_person(f"operator-{n}", "operator") for n in range(CLAIMERS)]
    return Counter(pk for taken in together(*(lambda p=p: drain(p) for p in people)) for pk in taken)


def test_the_race_catches_a_claim_by_read_then_update(submit):
    submit(UNSURE)
    everyone_has_read = Barrier(CLAIMERS)

    def careless_claim(person):
        if case := Case.objects.filter(claimed_by=None).first():
            connection.close()
            everyone_has_read.wait(60)
            with write_transaction():
                Case.objects.filter(pk=case.pk).update(claimed_by=person)
        return case

    assert max(hand_outs(careless_claim).values()) > 1


def test_twenty_claimers_on_two_hundred_cases_get_no_case_twice(submit):
    with write_transaction():
        cases = [submit(UNSURE) for _ in range(200)]
    assert hand_outs(claim_next) == {case.pk: 1 for case in cases}
    assert Event.objects.filter(name="CLAIM").count() == 200
    assert Case.objects.values("claimed_by").distinct().count() > 1


def test_copies_of_a_question_never_go_to_two_people(submit):
    use_policy(REUSE)
    with write_transaction():
        for n in range(60):
            submit(UNSURE, user_query=f"Question {n // 20}?")
    assert set(hand_outs(claim_next).values()) == {1}
    assert Case.objects.exclude(claimed_by=None).values("question_key", "claimed_by").distinct().count() == 3


def test_resolving_while_the_case_expires_leaves_exactly_one_outcome(submit, operator):
    for _ in range(15):
        case = submit(UNSURE)

        def resolve(case=case):
            with clock.fixed_at(case.expires_at - timedelta(milliseconds=1)):
                return review(case, operator, verdicts={"E1": "ACCEPT"})

        def sweep(case=case):
            with clock.fixed_at(case.expires_at):
                return sweep_deadlines()

        resolved, _ = together(resolve, sweep)
        outcome = (fresh(case).state, [entry.name for entry in events(case, "OBSERVATION", "EXPIRE")])
        lost = isinstance(resolved, Conflict)
        assert outcome == (("HOLD_EXPIRED", ["EXPIRE"]) if lost else ("ALLOWED", ["OBSERVATION"]))
        assert Outbox.objects.filter(case=case).count() == 1


def test_two_people_resolving_at_once_make_one_judgment(submit, operator, admin):
    for _ in range(5):
        case = submit(UNSURE)
        results = together(
            lambda case=case: review(case, operator, verdicts={"E1": "ACCEPT"}),
            lambda case=case: review(case, admin, verdicts={"E1": "REJECT"}),
        )
        assert sum(isinstance(result, Conflict) for result in results) == 1
        assert fresh(case).cycle == 2


def test_a_double_click_records_once_and_both_copies_succeed(submit, operator):
    case = submit(UNSURE)
    replies = together(*[lambda: act(operator, case, "submit", {"E1": "ACCEPT"}, note="Plain enough")] * 2)
    assert [reply.status_code for reply in replies] == [200, 200]
    assert len(events(case, "OBSERVATION")) == 1
