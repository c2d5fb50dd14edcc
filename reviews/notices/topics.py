"""Which held cases a recipient should hear about now."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from django.db.models import Exists, OuterRef, Q, QuerySet

from gate.policy import GENERAL_QUEUE, Policy, Queue
from reviews.access import own_queues, private_queues, visible_cases
from reviews.models import Case
from reviews.models.notices import Reminder, SentNotice
from reviews.states import State


class Topic(StrEnum):
    ESCALATION = "escalation"
    DEADLINE = "deadline"
    NEW_CASE = "new_case"


@dataclass(frozen=True)
class NoticeSection:
    """One part of a message. It lists `cases`, of which `unsent` are new to the recipient."""

    topic: Topic
    cases: QuerySet[Case]
    unsent: list[tuple[int, str]]  # each case's id and queue


def _in_queue(queue: Queue, policy: Policy) -> Q:
    """A case whose queue the policy no longer has keeps the general queue's hours."""
    if queue.name != GENERAL_QUEUE:
        return Q(queue=queue.name)
    return Q(queue=GENERAL_QUEUE) | ~Q(queue__in=[each.name for each in policy.queues])


def held_cases_for(reminder: Reminder, topic: Topic) -> QuerySet[Case]:
    """A channel has no members, so it hears nothing of private queues."""
    person = reminder.person
    cases = visible_cases(person) if person else Case.objects.exclude(queue__in=private_queues())
    if reminder.application_id:
        cases = cases.filter(application=reminder.application_id)
    hears_of_all_queues = not reminder.is_own or (topic == Topic.ESCALATION and person and person.is_admin)
    if person and not hears_of_all_queues and (queues := own_queues(person)):
        cases = cases.filter(queue__in=queues)
    return cases.filter(state=State.HELD)


def _due_now(reminder: Reminder, topic: Topic, policy: Policy, now: datetime) -> QuerySet[Case]:
    in_open_queues = Q(pk__in=[])
    for queue in policy.queues:
        if queue.calendar.is_open(now):
            condition = _in_queue(queue, policy)
            if topic == Topic.DEADLINE:
                condition &= Q(
                    due_at__lte=queue.calendar.add(now, timedelta(minutes=reminder.minutes_before))
                )
            in_open_queues |= condition
    cases = held_cases_for(reminder, topic).filter(in_open_queues, due_at__gt=now)
    return cases.exclude(escalated_at=None) if topic == Topic.ESCALATION else cases


def _not_yet_sent(reminder: Reminder, topic: Topic, cases: QuerySet[Case]) -> QuerySet[Case]:
    told = SentNotice.objects.filter(reminder=reminder, topic=topic, case=OuterRef("pk"))
    return cases.filter(~Exists(told.filter(queue=OuterRef("queue")) if topic == Topic.NEW_CASE else told))


def sections_for(reminder: Reminder, policy: Policy, now: datetime) -> list[NoticeSection]:
    """Empty if there is nothing new to say. A closed queue's cases wait until it opens."""
    chosen = {
        Topic.ESCALATION: reminder.on_escalation,
        Topic.DEADLINE: reminder.on_deadline,
        Topic.NEW_CASE: reminder.on_new_case,
    }
    sections = []
    for topic in filter(chosen.get, Topic):
        cases = _due_now(reminder, topic, policy, now)
        unsent = _not_yet_sent(reminder, topic, cases)
        if found := list(unsent.values_list("pk", "queue")):
            # Deadlines that were mentioned before are listed again, since they are still running out.
            sections.append(NoticeSection(topic, cases if topic == Topic.DEADLINE else unsent, found))
    return sections


def mark_sent(reminder: Reminder, topic: Topic, cases: list[tuple[int, str]]) -> None:
    SentNotice.objects.bulk_create(
        (
            SentNotice(
                reminder=reminder, topic=topic, case_id=pk, queue=queue if topic == Topic.NEW_CASE else ""
            )
            for pk, queue in cases
        ),
        batch_size=1000,
        ignore_conflicts=True,
    )
