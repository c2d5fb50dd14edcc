import json
from datetime import UTC, datetime

import pytest

from reviews import clock
from reviews.lifecycle.expire import sweep_deadlines
from reviews.models import Case, Person
from reviews.models.notices import SentNotice
from reviews.notices.sending import forget_ended_notices, send_reminders
from reviews.notices.subscriptions import add_reminder, choose_notices
from reviews.queue.members import set_queues
from tests.support.fixtures import ACTOR, make_person, signed_in, use_policy
from tests.support.judge import UNSURE
from tests.support.samples import QUESTION

POLICY = """
calendar = "office"
[calendars.office]
zone = "UTC"
hours = { mon = "09:00-17:00", fri = "09:00-17:00" }
[[queues]]
name = "people"
when = [{ field = "intent_hint", contains = "hr" }]
private = true
escalate_after = "1h"
"""
NOTHING = {"on_new_case": False, "on_deadline": False, "on_escalation": False}
FRIDAY, SATURDAY, MONDAY = 1, 2, 4


def at(day, hour, minute=0):
    return clock.fixed_at(datetime(2027, 1, day, hour, minute, tzinfo=UTC))


@pytest.fixture
def reviewer(application, settings):
    settings.EMAIL_HOST, settings.SITE_URL = "mail.test", "https://example.test/gate"
    use_policy(POLICY, hold="2h")

    def reviewer(name, *queues, role="operator", **chosen):
        person = make_person(name, role)
        person.email = f"{name}@example.com"
        person.save()
        set_queues(person=person, queues=queues, actor=ACTOR)
        if chosen:
            with at(FRIDAY, 0):
                choose_notices(person=person, **NOTHING | chosen)
        return person

    return reviewer


@pytest.fixture
def mail_at(mailoutbox):
    def mail_at(*moment):
        mailoutbox.clear()
        with at(*moment):
            sweep_deadlines()
            send_reminders()
        return {mail.to[0].partition("@")[0]: f"{mail.subject}\n{mail.body}" for mail in mailoutbox}

    return mail_at


def test_new_cases_wait_for_office_hours_and_come_in_one_message(reviewer, submit, mail_at):
    reviewer("member", "people", on_new_case=True), reviewer("outsider", on_new_case=True)
    with at(FRIDAY, 20):
        private = [submit(UNSURE, intent_hint="hr", request_id=f"hr-{n}") for n in range(2)]
        submit(UNSURE, request_id="vpn")
    assert mail_at(SATURDAY, 10) == {}
    mail = mail_at(MONDAY, 9)
    assert mail["member"].startswith("Stop-First: 2 new cases\nhr-0 (helpdesk, people queue)")
    assert f"2 h left https://example.test/gate/queue/{private[0].trace_id}/" in mail["member"]
    assert "vpn" not in mail["member"] and QUESTION not in mail["member"]
    assert "vpn" in mail["outsider"] and "hr-" not in mail["outsider"]
    Case.objects.filter(request_id="vpn").update(queue="people")
    assert mail_at(MONDAY, 9, 10) == {}  # too soon after the last
    assert "1 new case\nvpn" in mail_at(MONDAY, 9, 15)["member"]
    assert mail_at(MONDAY, 9, 45) == {}
    mail_at(MONDAY, 12), forget_ended_notices()
    assert not SentNotice.objects.exists()


def test_a_deadline_is_near_by_open_time(reviewer, submit, mail_at):
    reviewer("ana", on_deadline=True)
    with at(FRIDAY, 15, 20):
        submit(UNSURE)  # due on Monday at 09:20
    assert mail_at(FRIDAY, 16, 10) == {}
    assert "50 min of office time left" in mail_at(FRIDAY, 16, 30)["ana"]
    assert mail_at(MONDAY, 9) == {}


def test_members_and_admins_hear_of_an_escalation_once_unless_they_opt_out(reviewer, submit, mail_at):
    (
        reviewer("member", "people"),
        reviewer("boss", "general", role="admin"),
        reviewer("outsider", on_escalation=True),
    )
    reviewer("quiet", "people", on_escalation=False), reviewer("left", "people", on_escalation=True)
    Person.objects.filter(username="left").update(is_active=False)
    with at(FRIDAY, 10):
        submit(UNSURE, intent_hint="hr")
    assert mail_at(FRIDAY, 10, 59) == {}
    mail = mail_at(FRIDAY, 11, 1)
    assert set(mail) == {"member", "boss"} and "1 escalated case" in mail["boss"]
    assert mail_at(FRIDAY, 11, 30) == {}


def test_a_channel_hears_nothing_of_a_private_queue(reviewer, submit, mail_at, receiver):
    add_reminder(url=receiver.url(), actor=ACTOR)
    with at(FRIDAY, 10):
        submit(UNSURE, intent_hint="hr", request_id="secret"), submit(UNSURE, request_id="vpn")
    mail_at(FRIDAY, 11, 30)
    [text] = [json.loads(call.body)["text"] for call in receiver.calls]
    assert "1 hold expires" in text and "vpn" in text and "secret" not in text


def test_a_reviewer_chooses_chat_and_is_not_told_of_the_backlog(reviewer, submit, mail_at, receiver, analyst):
    client = signed_in(reviewer("ana"))
    form = {"on_new_case": "on", "minutes_before": 60, "minutes_between": 15}
    with at(FRIDAY, 10):
        submit(UNSURE, request_id="before")
        assert "Give an email address" in client.post("/notices/", form).text
        saved = client.post("/notices/", form | {"url": receiver.url(), "action": "test"}, follow=True)
        assert "a test was sent" in saved.text
        submit(UNSURE, request_id="after")
    assert mail_at(FRIDAY, 10, 1) == {}
    _, text = (json.loads(call.body)["text"] for call in receiver.calls)
    assert "after" in text and "before" not in text
    assert signed_in(analyst).get("/notices/").status_code == 403
