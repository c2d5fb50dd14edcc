"""The text of a notice. It names cases, and quotes none of their words."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil

from django.conf import settings
from django.urls import get_script_prefix, reverse

from gate.policy import GENERAL_QUEUE, Policy
from gate.text.phrases import count_of
from reviews.models import Case
from reviews.models.notices import Reminder
from reviews.notices.topics import NoticeSection, Topic

_CASES_NAMED = 15


@dataclass(frozen=True)
class Notice:
    subject: str
    lines: list[str]


def _link(name: str, *args: object) -> str:
    """A worker's thread does not know the site's sub-path, and the public address already has it."""
    path = reverse(name, args=args).removeprefix(get_script_prefix())
    return f" {settings.SITE_URL}/{path}" if settings.SITE_URL else ""


def _time_left(case: Case, policy: Policy, now: datetime) -> str:
    if not case.expires_at:
        return "no deadline"
    left = policy.queue_named(case.queue).calendar.open_between(now, case.expires_at)
    minutes = ceil(left / timedelta(minutes=1))
    length = f"{minutes} min" if minutes < 120 else f"{minutes // 60} h"
    return f"{length} left" if left == case.expires_at - now else f"{length} of office time left"


def _line(case: Case, policy: Policy, now: datetime) -> str:
    where = case.application.name + (f", {case.queue} queue" if case.queue != GENERAL_QUEUE else "")
    left = _time_left(case, policy, now)
    return f"{case.request_id} ({where}): {case.reason_label}, {left}{_link('review', case.trace_id)}"


def _heading(topic: Topic, count: int, reminder: Reminder) -> str:
    if topic == Topic.DEADLINE:
        holds = "1 hold expires" if count == 1 else f"{count:,} holds expire"
        return f"{holds} within {reminder.minutes_before} min"
    return count_of(count, "escalated case" if topic == Topic.ESCALATION else "new case")


def compose(reminder: Reminder, sections: list[NoticeSection], policy: Policy, now: datetime) -> Notice:
    headings, lines = [], list[str]()
    for section in sections:
        count = section.cases.count()
        headings.append(_heading(section.topic, count, reminder))
        if len(sections) > 1:
            lines += ["", f"{headings[-1]}:"] if lines else [f"{headings[-1]}:"]
        most_urgent = section.cases.select_related("application").order_by("due_at", "pk")[:_CASES_NAMED]
        lines += [_line(case, policy, now) for case in most_urgent]
        if count > _CASES_NAMED:
            lines.append(f"and {count - _CASES_NAMED:,} more")
    if reminder.is_own and settings.SITE_URL:
        lines += ["", f"Choose your notices:{_link('notices')}"]
    return Notice(f"Stop-First: {', '.join(headings)}", lines)
