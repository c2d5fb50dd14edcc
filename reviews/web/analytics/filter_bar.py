"""The filter bar that the charts and the case list share."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches
from functools import wraps
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from gate.errors import InvalidInput
from gate.policy import reasons
from reviews import wording
from reviews.access import queue_names, reading_access_once
from reviews.analytics.dimensions import DIMENSIONS
from reviews.analytics.periods import RANGES, read_moment, write_moment
from reviews.analytics.selection import FILTER_NAMES, LOOKUPS, OF_CASES_ONLY, TrafficSelection, read_selection
from reviews.ledger.export import FORMATS
from reviews.policies.versions import active_version
from reviews.web.pages import PageRequest, View

_MENUS = ("application", "queue", "judgment", "reason_code", "route_reason", "confidence_level")
_ANY = {"route_reason": "Sent for any reason"}
_LABELS = {
    "range": "Time range",
    "from": "From",
    "to": "To",
    "tz": "Time zone",
    **{name: dimension.label for name, dimension in DIMENSIONS.items()},
    **LOOKUPS,
}
# Pages use these for paging and layout. They select nothing.
_NOT_FILTERS = ("before", "after", "page", "sort", "show", "rows", "name")


@dataclass(frozen=True)
class Menu:
    name: str
    label: str
    any_label: str
    options: dict[str, str]
    chosen: str


@dataclass(frozen=True)
class Chip:
    """A condition that the menus can't show, usually from a chart's link."""

    name: str
    label: str
    values: tuple[str, ...]
    text: str
    query_without: str


def _unknown_filters(request: PageRequest) -> dict[str, list[str]]:
    """Each name in the address that is no filter, with the filter that may have been meant."""
    unknown = (name for name in request.GET if name not in (*FILTER_NAMES, *_NOT_FILTERS))
    return {name: get_close_matches(name[:100], FILTER_NAMES, 1, 0.4) for name in unknown}


def _given(request: PageRequest, cases_only: bool) -> dict[str, list[str]]:
    return {name: values for name, values in request.GET.lists() if not (cases_only and name == "traffic")}


def selection_of(
    request: PageRequest, default_range: str = "all", *, cases_only: bool = False
) -> TrafficSelection:
    """For a download or a fragment. It has no place for a warning, so an unknown filter is refused."""
    for name in _unknown_filters(request):
        raise InvalidInput(name, "is not a filter")
    selection = read_selection(_given(request, cases_only), request.user, default_range=default_range)
    timezone.activate(selection.value("tz"))
    return selection


def filtered(
    title: str,
    default_range: str,
    *,
    menus: Collection[str] = _MENUS,
    with_search: bool = False,
    cases_only: bool = False,
) -> Callable[[View], View]:
    """Give a view its `selection` and `bar`. A bad filter shows the bar alone, with the message beside it."""

    def decorate(view: View) -> View:
        @wraps(view)
        @reading_access_once()
        def with_selection(request: PageRequest, **kwargs: Any) -> HttpResponseBase:
            given, problems = _given(request, cases_only), {}
            while True:
                try:
                    selection = read_selection(given, request.user, default_range=default_range)
                    break
                except InvalidInput as error:
                    problems[error.field] = f"{_LABELS.get(error.field, error.field)} {error.problem}."
                    del given[error.field]
            timezone.activate(selection.value("tz"))
            bar = _filter_bar(selection, menus, with_search=with_search and not selection.of_previews)
            bar |= {"unknown": _unknown_filters(request), "problems": problems}
            if not problems:
                return view(request, selection, bar, **kwargs)
            bar |= {name: request.GET[name] for name in ("from", "to") if name in problems}
            bar["range"] = "custom" if problems.keys() & {"from", "to"} else selection.range
            return render(request, "analytics/bad_filter.html", {"title": title, "bar": bar}, status=422)

        return with_selection

    return decorate


def _menu(selection: TrafficSelection, name: str) -> Menu:
    options = dict(DIMENSIONS[name].choices)
    if name == "application":
        options = {application: application for application in selection.applications.values()}
    elif name == "reason_code":
        labels = {
            code: wording.judgment_and_reason(code)
            for code in (*reasons.REASONS, *active_version().policy.reasons)
        }
        options = dict(sorted(labels.items(), key=lambda option: option[1]))
    elif name == "queue":
        options = {queue: queue for queue in queue_names() if queue not in selection.hidden_queues}
    if chosen := selection.value(name):
        options.setdefault(chosen, chosen)
    return Menu(name, _LABELS[name], _ANY.get(name, f"Any {_LABELS[name].lower()}"), options, chosen)


def _chip(selection: TrafficSelection, name: str) -> Chip:
    values = selection.params[name]
    choices = DIMENSIONS[name].choices if name in DIMENSIONS else {}
    text = (" or " if name in DIMENSIONS else ", ").join(choices.get(value, value) for value in values)
    if name == "question":
        text = "those of one gap"
    elif name.endswith("reason_code"):
        text = " or ".join(map(wording.judgment_and_reason, values))
    elif name == "held_at":
        text = " and ".join(f"{timezone.localtime(read_moment(v, name)):%d %b %Y, %H:%M}" for v in values)
    return Chip(name, _LABELS[name], values, text, selection.query({name: None}))


def _filter_bar(selection: TrafficSelection, menus: Collection[str], *, with_search: bool) -> dict[str, Any]:
    in_menus = [name for name in menus if len(selection.params.get(name, ())) <= 1]
    shown = [*in_menus, "q"] if with_search else in_menus
    conditions = [name for name in (*DIMENSIONS, *LOOKUPS) if name in selection.params]
    return {
        "selection": selection,
        "range": selection.range,
        "ranges": RANGES,
        "from": write_moment(selection.start) if selection.start else "",
        "to": write_moment(selection.end) if selection.end else "",
        "menus": [
            m
            for m in (_menu(selection, name) for name in in_menus)
            if m.name != "queue" or m.chosen or len(m.options) > 1
        ],
        "chips": [_chip(selection, name) for name in conditions if name not in shown],
        "with_search": with_search,
        "is_filtered": bool(conditions),
        "query_unfiltered": selection.query(dict.fromkeys(conditions)),
        "query": selection.query_with_range(),
        "query_of_cases": selection.query({"traffic": None}),
        "query_of_previews": selection.query({"traffic": "previews", **dict.fromkeys(OF_CASES_ONLY)}),
        "zone": selection.value("tz"),
        "formats": FORMATS,
    }
