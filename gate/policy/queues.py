"""The policy's `[[queues]]`: which cases each one takes, who may see them, and how long they wait."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated, Literal

from gate.errors import InvalidInput
from gate.fields import read_flag, read_list, read_text
from gate.policy.calendars import ALWAYS_OPEN, Calendar
from gate.policy.conditions import Condition, parse_conditions
from gate.policy.durations import LONGEST_DURATION, read_duration
from gate.policy.keys import Key, read_table
from gate.policy.tables import HoldSettings, read_label

GENERAL_QUEUE = "general"
MAX_QUEUE_NAME_CHARS = 60


def read_queue_name(value: object, path: str) -> str:
    name = read_text(value, path, MAX_QUEUE_NAME_CHARS)
    if not re.fullmatch(r"\w([\w .&-]*\w)?", name):
        raise InvalidInput(path, "must be letters and digits, with only spaces and _.&- between them")
    return name


def _read_timeout(value: object, path: str) -> timedelta | Literal["manual"]:
    return "manual" if value == "manual" else read_duration(value, path)


@dataclass(frozen=True, slots=True)
class Queue:
    name: Annotated[str, Key(read_queue_name, 'The queue\'s name. Cases that match none go to "general".')]
    when: Annotated[
        tuple[Condition, ...],
        Key(parse_conditions, "The conditions that a case must all meet. The first queue that matches wins."),
    ] = ()
    timeout: Annotated[
        timedelta | Literal["manual"] | None,
        Key(_read_timeout, "Replaces hold.timeout in this queue. A shorter hold.by_route still wins."),
    ] = None
    calendar_name: Annotated[
        str | None, Key(read_label, "Replaces hold.calendar in this queue.", name="calendar")
    ] = None
    private: Annotated[bool, Key(read_flag, "Only the queue's members and admins see its cases.")] = False
    escalate_after: Annotated[
        timedelta | None, Key(read_duration, "Members and admins are told when a case has waited this long.")
    ] = None
    calendar: Calendar = ALWAYS_OPEN  # its own, or else the one that hold.calendar names

    def hold_timeout(self, hold: HoldSettings, route_reason: str) -> timedelta | None:
        """The open time that a case may wait here. None means that it never expires."""
        if self.timeout is None:
            return hold.timeout_for(route_reason)
        limits = (self.timeout, hold.by_route.get(route_reason))
        return min((limit for limit in limits if isinstance(limit, timedelta)), default=None)

    def escalation_time(self, start: datetime) -> datetime | None:
        return self.calendar.add(start, self.escalate_after) if self.escalate_after else None


def _find_calendar(name: str, calendars: Mapping[str, Calendar], path: str) -> Calendar:
    if name not in calendars:
        known = f"the policy has {', '.join(calendars)}" if calendars else "the policy has none"
        raise InvalidInput(path, f"names a calendar that does not exist; {known}")
    return calendars[name]


def _check_reachable(queue: Queue, hold: HoldSettings, path: str) -> None:
    """With few open hours, a long timeout would put the deadline centuries away."""
    waits = (queue.timeout or hold.timeout, queue.escalate_after, *hold.by_route.values())
    longest = max((wait for wait in waits if isinstance(wait, timedelta)), default=timedelta(0))
    if longest > queue.calendar.weekly_open_time * (LONGEST_DURATION / timedelta(weeks=1) + 1):
        raise InvalidInput(path, "has so few open hours that a deadline would be over ten years away")


def parse_queues(value: object, hold: HoldSettings, calendars: Mapping[str, Calendar]) -> tuple[Queue, ...]:
    """The queues in order, each with its calendar. The general queue is added if it is not declared."""
    default = _find_calendar(hold.calendar, calendars, "hold.calendar") if hold.calendar else ALWAYS_OPEN
    queues = {}
    for i, item in enumerate(read_list(value, "queues", 100)):
        queue = read_table(Queue, item, f"queues[{i}]")
        key, path = queue.name.casefold(), f"queues[{i}].calendar"
        if key in queues:
            raise InvalidInput(f"queues[{i}].name", "is the name of an earlier queue; choose another")
        if key == GENERAL_QUEUE != queue.name:
            raise InvalidInput(f"queues[{i}].name", f'must be written "{GENERAL_QUEUE}"')
        calendar = _find_calendar(queue.calendar_name, calendars, path) if queue.calendar_name else default
        queues[key] = replace(queue, calendar=calendar)
        _check_reachable(queues[key], hold, path)
    if GENERAL_QUEUE not in queues:
        queues[GENERAL_QUEUE] = Queue(GENERAL_QUEUE, calendar=default)
        _check_reachable(queues[GENERAL_QUEUE], hold, "hold.calendar")
    return tuple(queues.values())
