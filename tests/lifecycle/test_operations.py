import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection, transaction

from gate import InvalidInput, JudgeError
from gate.decision import events
from reviews import clock
from reviews.errors import Conflict, Forbidden
from reviews.ledger.record import load_record
from reviews.ledger.views import case_reply
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.observe import add_evidence, review_case
from reviews.lifecycle.retry import retry_failed_judgments
from reviews.models import Case, Event
from tests.support.fixtures import use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE, ScriptedJudge

STATEMENTS = ["REVIEW.POSSIBLE_DECISION_REQUEST", "REVIEW.POSSIBLE_CONFLICT"]


@pytest.fixture
def review(operator):
    def review(case, **findings):
        case.refresh_from_db()
        return case_reply(review_case(case=case, person=operator, data={"cycle": case.cycle, **findings}))

    return review


def later(**length):
    return clock.fixed_at(clock.now() + timedelta(**length))


def test_untouched_passages_keep_the_judges_verdict(submit, review):
    case = review(submit(UNSURE, OFF_TOPIC, POINTS), verdicts={"E1": "ACCEPT"})
    assert [item["reason"] for item in case["evidence"]] == ["answers", "off_topic", "points_elsewhere"]
    assert (case["judgment"], case["cycle"]) == ("ALLOW", 2)
    assert case["evidence"][0]["quote"] == "Leave may last about 90 days."


def test_rejecting_everything_stops(submit, review):
    assert review(submit(UNSURE), verdicts={"E1": "REJECT"})["reason_code"] == "STOP.NO_ACCEPTABLE_EVIDENCE"


def test_accepting_rival_values_is_a_conflict_even_if_the_judge_saw_none(submit, review):
    case = submit("Employees get 14 days of leave. [unsure]", "Employees get 30 days of leave. [unsure]")
    both = review(case, verdicts={"E1": "ACCEPT", "E2": "ACCEPT"}, settle=["REVIEW.POSSIBLE_CONFLICT"])
    assert both["reason_code"] == "STOP.CONFLICTING_EVIDENCE"


def test_a_picked_quote_must_be_in_the_passage(submit, review):
    case = submit(UNSURE)
    with pytest.raises(InvalidInput, match=r"quotes\.E1"):
        review(case, verdicts={"E1": "ACCEPT"}, quotes={"E1": "60 days"})
    assert (
        review(case, verdicts={"E1": "ACCEPT"}, quotes={"E1": "90\ndays"})["evidence"][0]["quote"]
        == "90 days"
    )


@pytest.mark.parametrize(
    "passage", ["", {"text": "x", "status": "draft"}, {"text": "x", "allows_answer": False}]
)
def test_nobody_accepts_an_invalid_or_forbidden_passage(submit, review, passage):
    use_policy('[evidence]\nforbidden = "drop"\ninvalid = "drop"')
    with pytest.raises(InvalidInput, match=r"verdicts\.E2"):
        review(submit(UNSURE, passage), verdicts={"E2": "ACCEPT"})


def test_a_permission_that_expires_during_the_hold_stops_the_review(submit, review):
    case = submit(
        {"text": UNSURE, "permission_expires": (clock.now() + timedelta(hours=1)).isoformat()}, UNSURE
    )
    with later(hours=2):
        assert review(case, verdicts={"E2": "ACCEPT"})["reason_code"] == "STOP.PERMISSION_EXPIRED"


@pytest.mark.parametrize("fields", [{"user_query": "[foreign]"}, {"evidence": ["text [crash]"]}])
def test_where_the_judge_could_not_read_a_person_makes_both_statements(submit, review, fields):
    case = submit(**fields)
    assert review(case, verdicts={"E1": "ACCEPT"}, settle=STATEMENTS[:1])["judgment"] == "HOLD"
    allowed = review(case, settle=STATEMENTS[1:])
    assert allowed["judgment"] == "ALLOW"
    assert allowed["evidence"][0]["quote"]


def test_a_new_passage_reopens_a_settled_conflict(submit, review, application):
    use_policy("[evidence]\nmin_accepted = 3")
    case = submit(ANSWERS, "Other words. [rival]")
    assert review(case, settle=["REVIEW.POSSIBLE_CONFLICT"])["reason_code"] == "HOLD.INSUFFICIENT_EVIDENCE"
    case.refresh_from_db()
    added = add_evidence(
        case=case, application=application, data={"cycle": 2, "evidence": ["More. [answers]"]}
    )
    assert added.case.reason_code == "REVIEW.POSSIBLE_CONFLICT"


def test_asking_for_evidence_keeps_the_case_in_the_hold_lane(submit, review):
    case = submit(UNSURE)
    asked = review(case, verdicts={"E1": "REJECT"}, request_evidence="Send the 2027 handbook.")
    assert (asked["reason_code"], asked["next_step"]) == (
        "HOLD.EVIDENCE_REQUESTED",
        "Send the 2027 handbook.",
    )
    assert Case.objects.get().lane == "HOLD"


def test_a_note_alone_leaves_a_request_for_evidence_standing(submit, review):
    case = submit(UNSURE)
    review(case, verdicts={"E1": "ACCEPT"}, request_evidence="Please confirm.")
    assert review(case, note="Looking.")["next_step"] == "Please confirm."
    assert review(case, verdicts={"E1": "ACCEPT"})["judgment"] == "ALLOW"


@pytest.mark.parametrize(("other", "judgment"), [("2026年为60天", "STOP"), ("2024年为60天", "ALLOW")])
def test_numbers_conflict_in_a_language_that_the_judge_cannot_read(submit, review, other, judgment):
    case = submit("2026年为90天", other, user_query="[foreign]")
    assert review(case, verdicts={"E1": "ACCEPT", "E2": "ACCEPT"}, settle=STATEMENTS)["judgment"] == judgment


def test_a_retried_consume_returns_no_passage_whose_permission_has_expired(submit, application):
    case = submit({"text": ANSWERS, "permission_expires": (clock.now() + timedelta(hours=1)).isoformat()})
    call = {"case": case, "application": application, "data": {"action": "other"}, "idempotency_key": "k"}
    assert consume_allow(**call).evidence == consume_allow(**call).evidence
    with later(hours=2), pytest.raises(Conflict):
        consume_allow(**call)


def test_a_case_keeps_the_policy_that_it_started_with(submit, review):
    case = submit(UNSURE)
    use_policy("[evidence]\nmin_accepted = 5", hold="1s")
    allowed = review(case, verdicts={"E1": "ACCEPT"})
    assert (allowed["judgment"], allowed["policy_version"]) == ("ALLOW", case.policy_version.label)


def test_a_full_queue_stops_new_holds_and_keeps_the_doubt(submit):
    use_policy("[review]\nmax_open = 1")
    first, second, allowed = submit(UNSURE), submit(UNSURE), submit(ANSWERS)
    assert (first.state, second.reason_code, allowed.state) == ("HELD", "STOP.REVIEW_CAPACITY", "ALLOWED")
    assert load_record(second).judgments[0].data["original_code"] == "REVIEW.LOW_CONFIDENCE"
    with later(hours=25):
        assert submit(UNSURE).state == "HELD"


def test_a_manual_hold_never_expires_and_only_an_admin_closes_it(submit, operator, analyst, admin):
    use_policy(hold="manual")
    case = submit(UNSURE)
    with later(days=4000):
        assert sweep_deadlines() == 0
    with pytest.raises(Forbidden):
        close_case(case=case, person=operator, note="Old")
    with pytest.raises(Forbidden):
        decline_case(case=case, person=analyst, note="Old")
    with pytest.raises(InvalidInput, match="note"):
        close_case(case=case, person=admin, note="  ")
    assert close_case(case=case, person=admin, note="Old").case.state == "CLOSED"


def test_a_retry_is_an_observation_only_when_it_succeeds(submit, monkeypatch):
    monkeypatch.setattr(ScriptedJudge, "is_down", True)
    case = submit(ANSWERS)
    assert (case.reason_code, case.fail_class) == ("HOLD.JUDGE_UNAVAILABLE", "infra_fail")
    with later(seconds=10):
        assert retry_failed_judgments() == 0
    assert Event.objects.count() == case.event_count
    monkeypatch.setattr(ScriptedJudge, "is_down", False)
    with later(minutes=5):
        assert retry_failed_judgments() == 1
    case.refresh_from_db()
    assert (case.state, case.cycle, case.fail_class, case.retry_at) == ("ALLOWED", 2, "", None)


def test_state_events_and_outbox_are_committed_together_or_not_at_all(submit, admin, monkeypatch):
    def fail(rows):
        raise JudgeError("disk full")

    case = submit(UNSURE)
    monkeypatch.setattr("reviews.lifecycle.commit.insert_rows", fail)
    with pytest.raises(JudgeError):
        close_case(case=case, person=admin, note="Old")
    assert (Case.objects.get().state, Event.objects.count()) == ("HELD", case.event_count)


@pytest.mark.parametrize("passage", [UNSURE, OFF_TOPIC])
def test_no_code_path_commits_an_allow_without_the_gate(submit, passage):
    forced = {"state": "ALLOWED", "judgment": "ALLOW"}
    with pytest.raises(Conflict), locked(submit(passage)) as case:
        commit(Change(case, "person:admin", clock.now(), [events.Comment(note="Allow it.")], forced))
    with pytest.raises(IntegrityError), transaction.atomic():
        Case.objects.update(state="ALLOWED")


def race(action, racers=8):
    start = threading.Barrier(racers)

    def run(_):
        start.wait()
        try:
            return bool(action())
        except Conflict:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(racers) as pool:
        return sum(pool.map(run, range(racers)))


def test_races_have_one_winner(transactional_db, submit, application):
    assert race(lambda: submit(request_id="once")) == 1
    case = Case.objects.get()
    assert race(lambda: consume_allow(case=case, application=application, data={"action": "other"})) == 1
    held, data = submit(POINTS), {"cycle": 1, "evidence": [OFF_TOPIC]}
    assert race(lambda: add_evidence(case=held, application=application, data=data)) == 1
    use_policy("[review]\nmax_open = 2")
    assert race(lambda: submit(UNSURE).state == "HELD") == 1
