from datetime import timedelta

import pytest

from gate.errors import InvalidInput
from reviews import clock
from reviews.errors import Conflict, Forbidden
from reviews.lifecycle.observe import add_evidence
from reviews.models import AdminAction
from reviews.models.queue import Skip
from reviews.queue import claims
from reviews.queue.next_case import claim_next, open_next, why_nothing_is_next
from reviews.queue.selection import Selection
from tests.support.fixtures import make_application, make_person, use_policy
from tests.support.judge import POINTS, UNSURE, VAGUE
from tests.support.queue import events, fresh, review


@pytest.fixture
def colleague(db):
    return make_person("colleague", "operator")


def later(length):
    return clock.fixed_at(clock.now() + length + timedelta(seconds=1))


def next_for(person, **selection):
    return open_next(person=person, selection=Selection(**selection))


def test_the_most_urgent_case_of_either_lane_comes_first(submit, operator):
    use_policy('[hold.by_route]\nboundary_risk = "4h"\nexperiment_only = "manual"')
    manual, usual = submit(UNSURE, route_reason="experiment_only"), submit(UNSURE)
    urgent = submit(POINTS, route_reason="boundary_risk")
    assert [claim_next(person=operator) for _ in range(4)] == [urgent, usual, manual, None]


def test_an_overdue_case_is_not_handed_out(submit, operator):
    submit(UNSURE)
    with later(timedelta(hours=24)):
        assert claim_next(person=operator) is None


def test_a_claim_keeps_others_out_until_its_lease_lapses(submit, operator, colleague):
    case = submit(UNSURE)
    assert next_for(operator) == case
    assert next_for(colleague) is None
    assert "colleagues have 1" in why_nothing_is_next(colleague, Selection())
    with pytest.raises(Conflict, match="operator is working"):
        review(case, colleague, verdicts={"E1": "ACCEPT"})
    with later(claims.PAGE_LEASE):
        assert next_for(colleague) == case
    assert fresh(case).expires_at == case.expires_at


def test_a_renewal_extends_the_lease_and_is_no_event(submit, operator, colleague):
    case = claims.claim_case(case=submit(UNSURE), person=operator)
    with later(claims.PAGE_LEASE / 2):
        claims.renew_claim(case=case, person=operator)
    with later(claims.PAGE_LEASE):
        assert next_for(colleague) is None
    assert fresh(case).event_count == case.event_count
    assert [entry.actor for entry in events(case, "CLAIM")] == ["person:operator"]


def test_a_renewal_does_not_take_back_a_released_case(submit, operator, admin):
    case = claims.claim_case(case=submit(UNSURE), person=operator)
    claims.release_case(case=case, person=admin)
    with pytest.raises(Conflict, match="back to the queue"):
        claims.renew_claim(case=case, person=operator)


def test_an_abandoned_case_is_returned_once(submit, operator):
    case = claims.claim_case(case=submit(UNSURE), person=operator)
    assert claims.return_abandoned_cases() == 0
    with later(claims.PAGE_LEASE):
        assert [claims.return_abandoned_cases() for _ in range(2)] == [1, 0]
    assert [(e.actor, e.data["why"]) for e in events(case, "RELEASE")] == [("system:beat", "lapsed")]
    assert fresh(case).claimed_by is None


def test_closing_the_page_shortens_only_the_pages_own_lease(submit, operator, colleague):
    kept = claims.claim_case(case=submit(UNSURE), person=operator, length=claims.LONG_LEASE)
    opened = claims.claim_case(case=submit(UNSURE), person=operator)
    for case in (kept, opened):
        claims.leave_case(case=case, person=operator)
    with later(claims.LEAVING_LEASE):
        assert [claim_next(person=colleague) for _ in range(2)] == [opened, None]


def test_a_skipped_case_goes_to_others_and_comes_back_later(submit, operator, colleague):
    case = submit(UNSURE)
    claims.skip_case(case=next_for(operator), person=operator)
    assert next_for(operator) is None
    assert "1 that you skipped" in why_nothing_is_next(operator, Selection())
    assert next_for(colleague) == case
    with later(claims.SKIP_LASTS):
        claims.return_abandoned_cases()
        assert not Skip.objects.exists()
        assert next_for(operator) == case


def test_a_skip_ends_when_the_case_is_judged_again(submit, application, operator):
    case = submit(UNSURE)
    claims.skip_case(case=case, person=operator)
    add_evidence(case=case, application=application, data={"cycle": 1, "evidence": [VAGUE]})
    assert next_for(operator) == case


def test_a_case_that_waits_for_its_application_is_offered_in_its_own_lane(submit, operator, colleague):
    case = review(submit(POINTS), colleague, request_evidence="The policy")
    assert next_for(operator) is None
    assert next_for(operator, lane="HOLD") == case


def test_a_case_that_was_handed_over_comes_first(submit, operator, colleague):
    _, case = submit(UNSURE), submit(UNSURE)
    claims.hand_over(case=case, person=operator, to="colleague", note="You know payroll")
    assert next_for(colleague) == case
    assert events(case, "HAND_OVER")[0].words == {"note": "You know payroll"}


def test_only_an_admin_takes_a_case_from_someone_else(submit, operator, colleague, admin):
    case = claims.claim_case(case=submit(UNSURE), person=operator)
    with pytest.raises(Conflict):
        claims.hand_over(case=case, person=colleague, to="colleague")
    with pytest.raises(Conflict):
        claims.release_case(case=case, person=colleague)
    claims.hand_over(case=case, person=admin, to="colleague")
    assert fresh(case).claimed_by == colleague
    assert AdminAction.objects.filter(action="case.reassign", subject=case.request_id).count() == 1


@pytest.mark.parametrize("name", ["analyst", "limited", "gone", "nobody"])
def test_a_case_goes_only_to_someone_who_can_review_it(submit, operator, analyst, name):
    make_person("limited", "operator", [make_application("sales")])
    gone = make_person("gone", "operator")
    gone.is_active = False
    gone.save()
    with pytest.raises(InvalidInput, match="to: must name"):
        claims.hand_over(case=submit(UNSURE), person=operator, to=name)


def test_an_analyst_claims_nothing(submit, analyst):
    with pytest.raises(Forbidden):
        claims.claim_case(case=submit(UNSURE), person=analyst)
