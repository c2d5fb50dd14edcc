"""Queues, office hours, replies and feedback, as an application and a reviewer meet them."""

import json
from datetime import UTC, datetime, timedelta
from importlib import import_module

import pytest

from gate import InvalidInput
from gate.decision.events import Observed
from reviews import clock
from reviews.errors import Conflict
from reviews.ledger.record import load_record
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.move import move_case
from reviews.lifecycle.observe import review_case
from reviews.lifecycle.retry import retry_failed_judgments
from reviews.models import Case, CasePassage, EventText, Outbox
from tests.support.fixtures import make_person, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE, VAGUE
from tests.support.samples import request_body

FRIDAY_EVENING = datetime(2027, 1, 8, 19, tzinfo=UTC)
MONDAY_MORNING = datetime(2027, 1, 11, 9, tzinfo=UTC)
QUEUES = """
calendar = "office"
contact = "help@example.com"
[calendars.office]
zone = "UTC"
hours = { mon = "09:00-17:00", fri = "09:00-17:00" }
[[queues]]
name = "people"
when = [{ field = "source", contains = "hr/", any = true }]
timeout = "4h"
escalate_after = "2h"
[messages]
"REVIEW.LOW_CONFIDENCE" = "We will answer by {deadline}, or write to {contact}."
"""
FROM_HR = {"text": UNSURE, "source": "hr/leave.md"}


def read(api, case):
    return api.get(f"/requests/{case.request_id}").json()


def events(case, name):
    return [entry for entry in load_record(Case.objects.get(pk=case.pk)).entries if entry.name == name]


@pytest.fixture
def office(application):
    use_policy(QUEUES, hold="8h")
    with clock.fixed_at(FRIDAY_EVENING):
        yield


def test_every_case_has_a_queue_and_a_hold_counts_open_hours(office, api):
    held = api.submit(FROM_HR)
    assert (held["queue"], held["expires_at"]) == ("people", "2027-01-11T13:00:00.000000Z")
    assert held["user_message"] == "We will answer by 2027-01-11 13:00 UTC, or write to help@example.com."
    assert api.submit(UNSURE)["expires_at"] == "2027-01-11T17:00:00.000000Z"
    assert [api.submit(FROM_HR | {"text": text})["queue"] for text in (ANSWERS, OFF_TOPIC)] == ["people"] * 2
    assert api.submit()["queue"] == "general"


def test_a_case_is_escalated_once_and_only_while_it_is_held(office, submit, operator):
    waiting, settled = submit(FROM_HR), submit(FROM_HR, user_query="Another question?")
    decline_case(case=settled, person=operator, note="No.")
    for minutes, expected in ((119, 0), (120, 1), (130, 1)):
        with clock.fixed_at(MONDAY_MORNING + timedelta(minutes=minutes)):
            sweep_deadlines()
        assert len(events(waiting, "ESCALATE")) == expected
    with clock.fixed_at(MONDAY_MORNING + timedelta(hours=3)):
        for queue in ("general", "people"):
            move_case(case=waiting, person=operator, queue=queue, note="Not ours.")
        sweep_deadlines()
    assert (len(events(waiting, "ESCALATE")), events(settled, "ESCALATE")) == (1, [])


def test_a_moved_case_keeps_its_deadline_and_takes_the_new_queues_escalation(office, submit, operator):
    case = submit(UNSURE)
    for queue, note, field in (("nowhere", "x", "queue"), ("general", "x", "queue"), ("people", " ", "note")):
        with pytest.raises(InvalidInput) as refusal:
            move_case(case=case, person=operator, queue=queue, note=note)
        assert refusal.value.field == field
    moved = move_case(case=case, person=operator, queue="people", note="It is about a colleague.").case
    assert (moved.queue, moved.expires_at, moved.cycle) == ("people", case.expires_at, 1)
    assert moved.escalate_at == MONDAY_MORNING + timedelta(hours=2)
    with pytest.raises(Conflict):
        move_case(case=submit(), person=operator, queue="people", note="Too late.")


def test_the_message_follows_the_ending(api, submit, admin):
    withdrawn, closed, used, expired, unused = (submit(p) for p in (UNSURE, UNSURE, ANSWERS, UNSURE, ANSWERS))
    allowed = read(api, used)["user_message"]
    api.post(f"/requests/{withdrawn.request_id}/withdraw")
    close_case(case=closed, person=admin, note="A test.")
    api.post(f"/requests/{used.request_id}/consume", {"action": "other"})
    with clock.fixed_at(clock.now() + timedelta(days=2)):
        sweep_deadlines()
    endings = withdrawn.policy_version.policy.ending_messages
    assert [read(api, case)["user_message"] for case in (withdrawn, closed, expired, unused, used)] == [
        *(endings[name] for name in ("withdrawn", "closed", "expired", "expired")),
        allowed,
    ]


def test_a_reply_reaches_the_application_authorises_nothing_and_is_erased(api, submit, operator, admin):
    case = submit(UNSURE)
    assert read(api, case)["reviewer_reply"] is None
    decline_case(case=case, person=operator, note="Private note.", reply="Please call payroll.")
    reply = read(api, case)
    assert (reply["reviewer_reply"], reply["judgment"], "answer" in reply) == (
        "Please call payroll.",
        "STOP",
        False,
    )
    assert json.loads(Outbox.objects.get().payload)["data"]["reviewer_reply"] == "Please call payroll."
    assert api.post(f"/requests/{case.request_id}/consume", {"action": "other"}).status_code == 409
    erase_case(case=case, person=admin)
    assert read(api, case)["reviewer_reply"] is None
    assert "payroll" not in Outbox.objects.get().payload


@pytest.mark.parametrize("passage", [ANSWERS, UNSURE, OFF_TOPIC])
def test_feedback_is_an_event_in_any_state_and_changes_nothing_else(api, submit, passage):
    case = submit(passage)
    path, before = f"/requests/{case.request_id}", read(api, case)
    for _ in range(2):
        assert api.post(f"{path}/feedback", {"rating": "bad", "comment": "It is on page 3."}).json() == before
    assert api.get(f"{path}/trace").json()["events"][-1]["data"]["comment"] == "It is on page 3."
    assert api.post(f"{path}/feedback", {"rating": "meh"}).json()["field"] == "rating"
    api.post(f"{path}/feedback", {"rating": "good"})
    assert [entry.data["rating"] for entry in events(case, "FEEDBACK")] == ["bad", "good"]
    assert Case.objects.get().rating == "good"


def test_history_is_part_of_the_request_and_is_erased_with_it(api, admin):
    body = request_body(OFF_TOPIC, history=[{"role": "user", "content": "My name is Ines."}])
    assert api.post("/requests", body).status_code == 201
    assert "case" in api.post("/requests", body).json()
    assert "case" not in api.post("/requests", body | {"history": []}).json()
    erase_case(case=Case.objects.get(), person=admin)
    rated = api.post(f"/requests/{body['request_id']}/feedback", {"rating": "bad", "comment": "Ines again."})
    assert rated.status_code == 200
    assert (EventText.objects.count(), CasePassage.objects.count(), Case.objects.get().question_key) == (
        0,
        0,
        "",
    )


def test_passages_are_indexed_with_their_latest_verdict_and_side(submit, operator):
    case = submit({"text": "a [answers 1]", "source": "a.md"}, {"text": "b [unsure 2]", "source": "b.md"})
    rows = case.passages.order_by("evidence_id").values_list(
        "source", "verdict", "conflict_side", "judge_reversed"
    )
    assert list(rows.all()) == [("a.md", "ACCEPT", 0, False), ("b.md", "DEFER", 1, False)]
    review_case(case=case, person=operator, data={"cycle": 1, "verdicts": {"E1": "REJECT", "E2": "ACCEPT"}})
    assert list(rows.all()) == [("a.md", "REJECT", None, True), ("b.md", "ACCEPT", None, False)]


def test_the_migration_indexes_an_older_case_as_intake_does(submit):
    case = submit(
        {"text": "a [answers 1]", "source": "a.md"}, {"text": "b [unsure 2]", "source": "b.md"}, VAGUE
    )
    entries, migration = (
        load_record(case).entries,
        import_module("reviews.migrations.0003_fill_case_passages"),
    )
    recorded, texts = [(entry.name, entry.data) for entry in entries], [entry.words for entry in entries]
    filled = list(migration._passage_rows(case, recorded, texts, {"a.md", "b.md"}))
    assert filled == list(case.passages.order_by("pk").values(*filled[0]))


def test_a_case_stuck_on_a_judge_that_cannot_load_is_read_by_the_active_policys(api, submit):
    stuck_on = use_policy("[evidence]\nmin_accepted = 2", judge="no_such_package:Judge")
    case = submit(ANSWERS)
    with clock.fixed_at(clock.now() + timedelta(minutes=1)):
        assert retry_failed_judgments() == 0
    mended = use_policy()
    with clock.fixed_at(clock.now() + timedelta(minutes=5)):
        assert retry_failed_judgments() == 1
    reply = read(api, case)
    assert (reply["reason_code"], reply["policy_version"]) == ("HOLD.INSUFFICIENT_EVIDENCE", stuck_on.label)
    assert events(case, "OBSERVATION")[0].data["judge_of_policy"] == mended.label


@pytest.mark.parametrize("others", [[], [ANSWERS]])
def test_two_readers_who_reject_opposite_sides_of_a_conflict_differ(submit, operator, others):
    use_policy("[review]\nreviewers = 2")
    case, second = submit("a [unsure 1]", "b [unsure 2]", *others), make_person("second", "operator")
    case = review_case(case=case, person=operator, data={"cycle": 1, "verdicts": {"E1": "REJECT"}}).case
    record = review_case(case=case, person=second, data={"cycle": 2, "verdicts": {"E2": "REJECT"}})
    assert (record.case.reason_code, record.case.second_reader_id) == ("REVIEW.SECOND_REVIEW", second.pk)
    assert (record.payloads(Observed)[-1].agreed, len(record.pending)) == (False, 2)
