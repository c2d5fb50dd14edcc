"""Who is told of what: the reminders that admins add, and each reviewer's own choice."""

from django.db.models import QuerySet

from gate.errors import InvalidInput
from reviews import clock
from reviews.access import actor_of, visible_applications
from reviews.db import write_transaction
from reviews.errors import NotFound
from reviews.ledger.admin_log import log_admin_action
from reviews.models import Application, Person
from reviews.models.notices import Reminder
from reviews.notices.sending import default_notices, why_no_mail
from reviews.notices.topics import Topic, held_cases_for, mark_sent
from reviews.webhooks.addresses import read_url


def visible_reminders(person: Person) -> QuerySet[Reminder]:
    reminders = Reminder.objects.filter(is_own=False).select_related("person", "application").order_by("pk")
    return reminders.filter(application__in=visible_applications(person)) if person.is_limited else reminders


def reminder_for_person(person: Person, reminder_id: int) -> Reminder:
    if reminder := visible_reminders(person).filter(pk=reminder_id).first():
        return reminder
    raise NotFound("reminder")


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
    if person and (problem := why_no_mail(person)):
        raise InvalidInput("person", problem)
    if person and application and not visible_applications(person).filter(pk=application.pk).exists():
        raise InvalidInput("application", f"{person.username} can't see this application's cases.")
    same = {
        "person": person,
        "url": url and read_url(url),
        "application": application,
        "minutes_before": minutes_before,
    }
    with write_transaction():
        if Reminder.objects.filter(is_own=False, **same).exists():
            raise InvalidInput("", "That reminder already exists.")
        reminder = Reminder.objects.create(minutes_between=minutes_between, **same)
        log_admin_action(actor=actor, action="reminder.add", subject=reminder.recipient)
    return reminder


def remove_reminder(*, reminder: Reminder, actor: str) -> None:
    with write_transaction():
        log_admin_action(actor=actor, action="reminder.remove", subject=reminder.recipient)
        reminder.delete()


def own_notices(person: Person) -> Reminder:
    """Not yet stored, if the person has neither chosen nor been sent any."""
    return Reminder.objects.filter(person=person, is_own=True).first() or default_notices(person)


def choose_notices(
    *,
    person: Person,
    on_new_case: bool,
    on_deadline: bool,
    on_escalation: bool,
    url: str = "",
    minutes_before: int = 60,
    minutes_between: int = 15,
) -> Reminder:
    """They go to the chat address `url`, or without one by email."""
    if not url and (on_new_case or on_deadline or on_escalation):
        if not person.email:
            raise InvalidInput("email", "Give an email address or a chat webhook, or untick every notice.")
        if problem := why_no_mail(person):
            raise InvalidInput("", problem)
    before = own_notices(person)
    chosen = {
        "url": url if url in ("", before.url) else read_url(url),
        "on_new_case": on_new_case,
        "on_deadline": on_deadline,
        "on_escalation": on_escalation,
        "minutes_before": minutes_before,
        "minutes_between": minutes_between,
        "next_check_at": clock.now(),
        "last_error": "",
    }
    with write_transaction():
        reminder, _ = Reminder.objects.update_or_create(person=person, is_own=True, defaults=chosen)
        if reminder.url and reminder.url != before.url:
            log_admin_action(
                actor=actor_of(person), action="reminder.chat", subject=person.username, detail=reminder.host
            )
        if on_new_case and not before.on_new_case:  # the cases that are already waiting are not new
            waiting = held_cases_for(reminder, Topic.NEW_CASE).values_list("pk", "queue")
            mark_sent(reminder, Topic.NEW_CASE, list(waiting))
    return reminder
