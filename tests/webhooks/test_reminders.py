import json
from datetime import timedelta

import pytest

from gate.errors import InvalidInput
from reviews import clock
from reviews.models import Person
from reviews.models.notices import Reminder
from reviews.notices.sending import send_reminders
from reviews.notices.subscriptions import add_reminder
from tests.support.fixtures import ACTOR, make_application, make_person
from tests.support.judge import ANSWERS, UNSURE
from tests.support.samples import QUESTION


@pytest.fixture
def after():
    start = clock.now()
    return lambda **length: clock.fixed_at(start + timedelta(**length))


@pytest.fixture
def subscribe(settings, db):
    settings.EMAIL_HOST, settings.SITE_URL = "mail.test", "https://gate.test"

    def subscribe(name, applications=None):
        person = make_person(name, "operator", applications)
        person.email = f"{name}@example.com"
        person.save()
        return add_reminder(person=person, actor=ACTOR)

    return subscribe


def test_holds_near_their_deadline_come_in_one_mail_and_once(submit, subscribe, after, mailoutbox):
    subscribe("ana")
    with after(minutes=0):
        first = [submit(UNSURE) for _ in range(17)]
        submit(ANSWERS, request_id="allowed")
    with after(minutes=35):
        submit(UNSURE, request_id="later")
    with after(hours=22):
        assert send_reminders() == 0
    with after(hours=23, minutes=30):
        assert (send_reminders(), send_reminders()) == (1, 0)
    [mail] = mailoutbox
    assert (mail.to, mail.subject) == (["ana@example.com"], "Stop-First: 17 holds expire within 60 min")
    assert f"30 min left https://gate.test/queue/{first[0].trace_id}/" in mail.body
    assert "and 2 more" in mail.body
    assert not any(text in mail.body for text in (QUESTION, "allowed", "later"))
    with after(hours=23, minutes=40):
        assert send_reminders() == 0  # another is near, but the last mail was too recent
    with after(hours=23, minutes=46):
        assert send_reminders() == 1
    with after(hours=24, minutes=10):
        assert send_reminders() == 0  # nothing new


def test_a_limited_person_hears_only_of_their_applications(submit, application, subscribe, after, mailoutbox):
    subscribe("limited", [application])
    subscribe("outside", [])
    subscribe("left")
    Person.objects.filter(username="left").update(is_active=False)
    submit(UNSURE, request_id="ours")
    submit(UNSURE, request_id="theirs", app=make_application("other"))
    with after(hours=23, minutes=30):
        send_reminders()
    [mail] = mailoutbox
    assert (mail.to, mail.subject) == (["limited@example.com"], "Stop-First: 1 hold expires within 60 min")
    assert "ours" in mail.body and "theirs" not in mail.body


def test_a_channel_is_told_of_its_application_and_a_failure_is_retried(submit, application, receiver, after):
    add_reminder(url=receiver.url(), application=application, actor=ACTOR)
    type(application).objects.update(name="<!channel>")
    submit(UNSURE, request_id="ours")
    submit(UNSURE, request_id="theirs", app=make_application("other"))
    receiver.status = 500
    with after(hours=23, minutes=30):
        assert send_reminders() == 0
    assert Reminder.objects.get().last_error == "HTTP 500"
    receiver.status = 200
    with after(hours=23, minutes=31):
        assert send_reminders() == 1
    text = json.loads(receiver.calls[-1].body)["text"]
    assert "ours (&lt;!channel&gt;)" in text and "theirs" not in text
    assert Reminder.objects.get().last_error == ""


def test_a_reminder_that_could_never_arrive_is_refused(operator, receiver, settings):
    with pytest.raises(InvalidInput, match="no email address"):
        add_reminder(person=operator, actor=ACTOR)
    operator.email = "operator@example.com"
    with pytest.raises(InvalidInput, match="STOPFIRST_SMTP_URL"):
        add_reminder(person=operator, actor=ACTOR)
    with pytest.raises(InvalidInput, match="Choose a person"):
        add_reminder(actor=ACTOR)
    settings.PRIVATE_ADDRESSES = []
    with pytest.raises(InvalidInput, match="private address"):
        add_reminder(url=receiver.url(), actor=ACTOR)
