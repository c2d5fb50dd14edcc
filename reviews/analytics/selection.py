"""The filter that charts, case lists and exports share, as it is kept in a URL."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import Any
from urllib.parse import urlencode

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from gate.errors import InvalidInput
from gate.fields import clean_text, read_choice
from reviews.access import hidden_queues, visible_applications
from reviews.analytics.dimensions import CASE_EXPRESSIONS, DIMENSIONS, PREVIEW_EXPRESSIONS
from reviews.analytics.periods import RANGES, read_moment, read_zone, recent
from reviews.models import Application, Case, CasePassage, Person
from reviews.models.policies import Preview
from reviews.models.precedents import PrecedentUse
from reviews.search import search_cases
from reviews.states import State

# The filters on a passage's source, each with its label and what must hold of that passage.
SOURCE_FILTERS = {
    "source": ("Source", Q()),
    "answered_source": ("Answered from", Q(verdict="ACCEPT", case__consumed_at__isnull=False)),
    "accepted_source": ("Accepted source", Q(verdict="ACCEPT")),
    "rejected_source": ("Rejected source", Q(verdict="REJECT")),
    "reversed_source": ("Judge reversed on", Q(judge_reversed=True)),
    "conflict_source": ("Source in conflict", Q(conflict_side__isnull=False)),
}
# Packed blocks have no column for these, so only the database can apply them.
LOOKUPS = {
    "q": "Search",
    "intent_hint": "Topic",
    "question": "Question",
    "precedent": "Used precedent",
    "held_at": "Waiting at",
    **{name: label for name, (label, _) in SOURCE_FILTERS.items()},
}
# A case must match every value of these, where for other filters any one value is enough.
_MATCH_ALL = (*SOURCE_FILTERS, "held_at")
_SWITCHES = {"range": tuple(RANGES), "traffic": ("cases", "previews"), "basis": ("latest", "first")}
FILTER_NAMES = (*_SWITCHES, "from", "to", "tz", *DIMENSIONS, *LOOKUPS)
_MOST_VALUES = 250
OF_CASES_ONLY = tuple(name for name in (*DIMENSIONS, *LOOKUPS) if name not in PREVIEW_EXPRESSIONS)

Narrowing = Mapping[str, str | Iterable[str] | None]


def _lookup(cases: QuerySet[Case], name: str, values: Sequence[str]) -> QuerySet[Case]:
    if name == "q":
        return search_cases(cases, " ".join(values))
    if name == "held_at":
        for moment in (read_moment(value, name) for value in values):
            cases = cases.filter(Q(state=State.HELD) | Q(left_hold_at__gte=moment), created_at__lt=moment)
        return cases
    if name in SOURCE_FILTERS:
        passages = CasePassage.objects.filter(SOURCE_FILTERS[name][1], case=OuterRef("pk"))
        return cases.filter(*(Exists(passages.filter(source=value)) for value in values))
    if name == "precedent":
        return cases.filter(pk__in=PrecedentUse.objects.filter(precedent__in=values).values("case"))
    return cases.filter(**{"question_key__in" if name == "question" else "intent_hint__in": values})


@dataclass(frozen=True)
class TrafficSelection:
    """Every name must match, and a dimension's values are alternatives. No `viewer` is the command line."""

    viewer: Person | None
    params: Mapping[str, tuple[str, ...]]
    range: str
    start: datetime | None
    end: datetime | None

    def value(self, name: str) -> str:
        return self.params.get(name, ("",))[0]

    @property
    def of_previews(self) -> bool:
        return self.value("traffic") == "previews"

    @property
    def has_lookups(self) -> bool:
        return any(name in self.params for name in LOOKUPS)

    @cached_property
    def applications(self) -> dict[int, str]:
        """The names of those that the viewer may see."""
        visible = visible_applications(self.viewer) if self.viewer else Application.objects.order_by("name")
        return dict(visible.values_list("pk", "name"))

    @cached_property
    def hidden_queues(self) -> frozenset[str]:
        return hidden_queues(self.viewer) if self.viewer else frozenset()

    @cached_property
    def wanted(self) -> dict[str, Sequence[Any]]:
        """The stored values that each dimension may have. This limits a viewer to their applications."""
        wanted: dict[str, Sequence[Any]] = {n: self.params[n] for n in DIMENSIONS if n in self.params}
        named = self.params.get("application")
        if named or (self.viewer and self.viewer.is_limited):
            wanted["application"] = [
                pk for pk, name in self.applications.items() if not named or name in named
            ]
        return wanted

    def looked_up(self) -> QuerySet[Case]:
        cases = Case.objects.all()
        for name in LOOKUPS.keys() & self.params.keys():
            cases = _lookup(cases, name, self.params[name])
        return cases

    def _narrow(self, rows: QuerySet[Any], expressions: Mapping[str, Any]) -> QuerySet[Any]:
        if connection.vendor == "sqlite":
            # Adding 0 keeps its planner from sorting an application's whole history for each page.
            expressions = {**expressions, "application": expressions["application"] + 0}
        for name, values in self.wanted.items():
            rows = rows.alias(**{f"its_{name}": expressions[name]}).filter(**{f"its_{name}__in": values})
        rows = rows.exclude(queue__in=sorted(self.hidden_queues)) if self.hidden_queues else rows
        rows = rows.filter(created_at__gte=self.start) if self.start else rows
        return rows.filter(created_at__lt=self.end) if self.end else rows

    def cases(self) -> QuerySet[Case]:
        return self._narrow(self.looked_up(), CASE_EXPRESSIONS)

    def previews(self) -> QuerySet[Preview]:
        return self._narrow(Preview.objects.all(), PREVIEW_EXPRESSIONS)

    def rows(self) -> QuerySet[Case] | QuerySet[Preview]:
        return self.previews() if self.of_previews else self.cases()

    def query(self, changes: Narrowing | None = None) -> str:
        """The query string of this selection with some names replaced, or dropped where they map to None."""
        changes = dict(changes or {})
        for name in _MATCH_ALL:
            if isinstance(added := changes.get(name), str):
                changes[name] = dict.fromkeys((*self.params.get(name, ()), added))
        times = ("range", "from", "to")
        moves_in_time = any(name in changes for name in times)
        kept = {name: values for name, values in self.params.items() if not (moves_in_time and name in times)}
        merged = {**kept, **changes}.items()
        pairs = (
            (name, v)
            for name, values in merged
            if values
            for v in ([values] if isinstance(values, str) else values)
        )
        return "&".join(map(self._encode, pairs))

    def query_with_range(self, changes: Narrowing | None = None) -> str:
        """The same with the range stated, for a page that has another default."""
        stated = {} if self.range == "custom" else {"range": self.range}
        return self.query({**(changes or {}), **stated})

    @cached_property
    def _encode(self) -> Callable[[tuple[str, str]], str]:
        """A page has about a thousand links, made of few distinct parts."""
        return cache(lambda pair: urlencode([pair], safe=":"))


def _read_range(
    params: dict[str, tuple[str, ...]], default: str
) -> tuple[str, datetime | None, datetime | None]:
    name = params.get("range", ("custom" if "from" in params or "to" in params else default,))[0]
    if name != "custom":
        params.pop("from", None)
        params.pop("to", None)
        return (name, None, None) if name == "all" else (name, *recent(name))
    start = read_moment(params["from"][0], "from") if "from" in params else None
    end = read_moment(params["to"][0], "to", through_day=True) if "to" in params else None
    if start and end and end <= start:
        raise InvalidInput(
            "to", "must be later than From. For one whole day, end at the start of the next day"
        )
    return name, start, end


def read_selection(
    given: Mapping[str, Sequence[str]], viewer: Person | None, *, default_range: str = "all"
) -> TrafficSelection:
    params = {}
    for name in FILTER_NAMES:
        values = tuple(dict.fromkeys(clean_text(value) for value in given.get(name, ()) if value))
        if len(values) > _MOST_VALUES:
            raise InvalidInput(name, f"can have at most {_MOST_VALUES} values")
        choices = tuple(DIMENSIONS[name].choices) if name in DIMENSIONS else _SWITCHES.get(name)
        for value in values if choices else ():
            read_choice(value, name, choices or ())
        if values:
            params[name] = values
    for name in OF_CASES_ONLY if params.get("traffic", ("",))[0] == "previews" else ():
        if name in params:
            raise InvalidInput(name, "does not apply to previews")
    for value in params.get("held_at", ()):
        read_moment(value, "held_at")
    if not all(re.fullmatch("[0-9]{1,18}", value) for value in params.get("precedent", ())):
        raise InvalidInput("precedent", "must be a precedent's number")
    zone = read_zone(params["tz"][0], "tz") if "tz" in params else timezone.get_current_timezone_name()
    # Days start at different moments in different zones, so every link made from this names its zone.
    params["tz"] = (zone,)
    with timezone.override(zone):
        return TrafficSelection(viewer, params, *_read_range(params, default_range))
