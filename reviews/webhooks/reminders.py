"""Batched messages about holds near their deadline. They name cases, and quote none of their words."""

import html
import json
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from smtplib import SMTPException

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import Q, QuerySet

from gate.errors import InvalidInput
from reviews import clock
from reviews.access import visible_applications, visible_cases
from reviews.db import release_connection, write_transaction
from reviews.errors import NotFound
from reviews.ledger.admin_log import log_admin_action
from reviews.models import Application, Case, Person
from reviews.models.webhooks import Reminder
from reviews.states import State
from reviews.webhooks.addresses import read_url
from reviews.webhooks.transport import post_json

NO_MAIL_SERVER = "No mail server is set. Set STOPFIRST_SMTP_URL and STOPFIRST_MAIL_FROM."
_CASES_NAMED = 15
_AFTER_A_FAILURE = timedelta(minutes=1)
_SLICE_SECONDS = 3


@dataclass(frozen=True)
class Message:
    subject: str
    lines: list[str]


def visible_reminders(person: Person) -> QuerySet[Reminder]:
    reminders = Reminder.objects.select_related("person", "application").order_by("pk")
    return reminders.filter(application__in=visible_applications(person)) if person.is_limited else reminders


def reminder_for_person(person: Person, reminder_id: int) -> Reminder:
    if reminder := visible_reminders(person).filter(pk=reminder_id).first():
        return reminder
    raise NotFound("reminder")


def _cannot_mail(person: Person) -> str:
    if not (person.is_active and person.can_review):
        return f"{person.username} does not review cases."
    if not person.email:
        return f"{person.username} has no email address. Add one on the People page."
    return "" if settings.EMAIL_HOST else NO_MAIL_SERVER


def add_reminder(
    *,
    actor: str,
    person: Person | None = None,
    url: str = "",
    application: Application | None = None,
    minutes_before: int = 60,
    minutes_between: int = 15,
) -> Reminder:
    """For `person` by email, or for the Slack-compatible channel at `url`."""
    if bool(person) == bool(url):
        raise InvalidInput("", "Choose a person or give a channel's address, but not both.")
    if person and (problem := _cannot_mail(person)):
        raise InvalidInput("person", problem)
    if person and application and not visible_applications(person).filter(pk=application.pk).exists():
        raise InvalidInput("application", f"{person.username} can't see this application's cases.")
    reminder = Reminder(
        person=person,
        url=url and read_url(url),
        application=application,
        minutes_before=minutes_before,
        minutes_between=minutes_between,
    )
    with write_transaction():
        reminder.save()
        log_admin_action(actor=actor, action="reminder.add", subject=reminder.recipient)
    return reminder


def remove_reminder(*, reminder: Reminder, actor: str) -> None:
    with write_transaction():
        log_admin_action(actor=actor, action="reminder.remove", subject=reminder.recipient)
        reminder.delete()


def _near_deadline(reminder: Reminder, now: datetime) -> QuerySet[Case]:
    cases = visible_cases(reminder.person) if reminder.person else Case.objects.all()
    if reminder.application:
        cases = cases.filter(application=reminder.application)
    until = now + timedelta(minutes=reminder.minutes_before)
    return cases.filter(state=State.HELD, due_at__gt=now, due_at__lte=until)


def _not_yet_told(reminder: Reminder, near: QuerySet[Case]) -> QuerySet[Case]:
    if not reminder.told_at:
        return near
    told_until = reminder.told_at + timedelta(minutes=reminder.minutes_before)
    return near.filter(Q(due_at__gt=told_until) | Q(created_at__gt=reminder.told_at))


def _message(reminder: Reminder, near: QuerySet[Case], now: datetime) -> Message:
    count, lines = near.count(), []
    for case in near.select_related("application").order_by("due_at", "pk")[:_CASES_NAMED]:
        minutes = ceil(((case.due_at or now) - now) / timedelta(minutes=1))
        link = f" {settings.SITE_URL}/queue/{case.trace_id}/" if settings.SITE_URL else ""
        lines.append(
            f"{case.request_id} ({case.application.name}): {case.reason_label}, {minutes} min left{link}"
        )
    if count > len(lines):
        lines.append(f"and {count - len(lines):,} more")
    holds = "1 hold expires" if count == 1 else f"{count:,} holds expire"
    return Message(f"Stop-First: {holds} within {reminder.minutes_before} min", lines)


def _tell(reminder: Reminder, message: Message) -> str:
    """Returns what went wrong, or ""."""
    release_connection()
    if not reminder.person:
        # Slack reads <...> as a link or a mention, and takes these three escapes only.
        text = html.escape("\n".join([message.subject, *message.lines]), quote=False)
        outcome = post_json(reminder.url, json.dumps({"text": text}), {})
        return "" if outcome.succeeded else outcome.summary
    if problem := _cannot_mail(reminder.person):
        return problem
    try:
        send_mail(message.subject, "\n".join(message.lines) + "\n", None, [reminder.person.email])
    except (OSError, SMTPException, ValueError) as error:
        return f"The mail was not sent: {error}"
    return ""


def send_test_reminder(reminder: Reminder) -> str:
    """Returns what went wrong, or ""."""
    line = f"You will be told here of holds that expire within {reminder.minutes_before} min."
    return _tell(reminder, Message("Stop-First: a test reminder", [line]))


def _remind(reminder: Reminder) -> bool:
    now = clock.now()
    near = _near_deadline(reminder, now)
    if not _not_yet_told(reminder, near).exists():
        return False
    row = Reminder.objects.filter(pk=reminder.pk)
    with write_transaction():
        # The next try is set first, so that another worker skips this one and a crash loses nothing.
        if not row.filter(next_check_at=reminder.next_check_at).update(next_check_at=now + _AFTER_A_FAILURE):
            return False
    problem = _tell(reminder, _message(reminder, near, now))
    told = (
        {}
        if problem
        else {"told_at": now, "next_check_at": now + timedelta(minutes=reminder.minutes_between)}
    )
    with write_transaction():
        row.update(last_error=problem[:300], **told)
    return not problem


def send_reminders() -> int:
    """A recipient hears again only when another hold has come near. Returns how many were told."""
    due = Reminder.objects.filter(next_check_at__lte=clock.now()).select_related("person", "application")
    told, stop_at = 0, time.monotonic() + _SLICE_SECONDS
    for reminder in due.order_by("next_check_at"):
        told += _remind(reminder)
        if time.monotonic() > stop_at:
            break
    return told
