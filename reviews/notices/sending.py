"""Sends each recipient at most one message at a time, by email or to a chat webhook."""

import html
import json
import time
from datetime import timedelta
from smtplib import SMTPException

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Q

from gate.policy import Policy
from reviews import clock
from reviews.access import REVIEWERS
from reviews.db import release_connection, write_transaction
from reviews.models import Case, Person, Role
from reviews.models.notices import Reminder, SentNotice
from reviews.notices.messages import Notice, compose
from reviews.notices.topics import mark_sent, sections_for
from reviews.policies.versions import active_version
from reviews.states import State
from reviews.webhooks.transport import post_json

NO_MAIL_SERVER = "No mail server is set. Set STOPFIRST_SMTP_URL and STOPFIRST_MAIL_FROM."
_AFTER_A_FAILURE = timedelta(minutes=1)
_SLICE_SECONDS = 3


def why_no_mail(person: Person) -> str:
    """Empty if mail can be sent to them."""
    if not (person.is_active and person.can_review):
        return f"{person.username} does not review cases."
    if not person.email:
        return f"{person.username} has no email address. An admin can add one on the People page."
    return "" if settings.EMAIL_HOST else NO_MAIL_SERVER


def _send(reminder: Reminder, notice: Notice) -> str:
    """Returns what went wrong, or ""."""
    release_connection()
    if reminder.url or not reminder.person:
        # Slack reads <...> as a link or a mention, and takes these three escapes only.
        text = html.escape("\n".join([notice.subject, *notice.lines]), quote=False)
        result = post_json(reminder.url, json.dumps({"text": text}), {})
        return "" if result.succeeded else result.summary
    if problem := why_no_mail(reminder.person):
        return problem
    try:
        send_mail(notice.subject, "\n".join(notice.lines) + "\n", None, [reminder.person.email])
    except (OSError, SMTPException, ValueError) as error:
        return f"The mail was not sent: {error}"
    return ""


def send_test_reminder(reminder: Reminder) -> str:
    """Returns what went wrong, or ""."""
    return _send(
        reminder, Notice("Stop-First: a test reminder", ["Notices about held cases will arrive here."])
    )


def _notify(reminder: Reminder, policy: Policy) -> bool:
    now = clock.now()
    if not (sections := sections_for(reminder, policy, now)):
        return False
    row = Reminder.objects.filter(pk=reminder.pk)
    with write_transaction():
        # The next try is set first, so that another worker skips this one and a crash loses nothing.
        if not row.filter(next_check_at=reminder.next_check_at).update(next_check_at=now + _AFTER_A_FAILURE):
            return False
    problem = _send(reminder, compose(reminder, sections, policy, now))
    with write_transaction():
        if problem:
            row.update(last_error=problem[:300])
        elif row.update(
            last_error="", told_at=now, next_check_at=now + timedelta(minutes=reminder.minutes_between)
        ):
            for section in sections:
                mark_sent(reminder, section.topic, section.unsent)
    return not problem


def _subscribe_to_escalations() -> None:
    """Until they choose otherwise, a queue's members and the admins get its escalations by email."""
    escalated = Case.objects.filter(state=State.HELD).exclude(escalated_at=None)
    if not (settings.EMAIL_HOST and (queues := set(escalated.values_list("queue", flat=True).distinct()))):
        return
    concerned = Person.objects.filter(Q(role=Role.ADMIN) | Q(memberships__queue__in=queues), is_active=True)
    have_chosen = Reminder.objects.filter(is_own=True).values("person")
    if people := set(concerned.filter(role__in=REVIEWERS).exclude(email="").exclude(pk__in=have_chosen)):
        with write_transaction():
            Reminder.objects.bulk_create(map(default_notices, people), ignore_conflicts=True)


def default_notices(person: Person) -> Reminder:
    return Reminder(person=person, is_own=True, on_deadline=False, on_escalation=True)


def send_reminders() -> int:
    """A recipient hears again only when there is something new. Returns how many were told."""
    if not Case.objects.filter(state=State.HELD).exists():
        return 0
    _subscribe_to_escalations()
    can_be_told = Q(person=None) | Q(person__is_active=True, person__role__in=REVIEWERS)
    due = Reminder.objects.filter(can_be_told, next_check_at__lte=clock.now()).select_related("person")
    policy, told, stop_at = active_version().policy, 0, time.monotonic() + _SLICE_SECONDS
    # In random order, so that with more recipients than fit in one run, none is always left out.
    for reminder in due.order_by("?"):
        told += _notify(reminder, policy)
        if time.monotonic() > stop_at:
            break
    return told


def forget_ended_notices() -> None:
    ended = SentNotice.objects.exclude(case__state=State.HELD)
    while ids := list(ended.values_list("pk", flat=True)[:1000]):
        with write_transaction():
            SentNotice.objects.filter(pk__in=ids).delete()
