"""The filter bar that the charts and the case list share."""

from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from gate.policy import reasons
from reviews.analytics.dimensions import DIMENSIONS
from reviews.analytics.periods import RANGES, read_moment, write_moment
from reviews.analytics.selection import LOOKUPS, OF_CASES_ONLY, Selection, read_selection
from reviews.ledger.export import FORMATS
from reviews.policies.versions import active_version
from reviews.web.pages import PageRequest

_MENUS = ("application", "judgment", "reason_code", "route_reason", "confidence_level")


@dataclass(frozen=True)
class Menu:
    name: str
    label: str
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


def selection_of(request: PageRequest, default_range: str = "all") -> Selection:
    return read_selection(dict(request.GET.lists()), request.user, default_range=default_range)


def _menu(selection: Selection, name: str) -> Menu:
    options = dict(DIMENSIONS[name].choices)
    if name == "application":
        options = {application: application for application in selection.applications.values()}
    elif name == "reason_code":
        options = {code: code for code in sorted({*reasons.REASONS, *active_version().policy.reasons})}
    if chosen := selection.value(name):
        options.setdefault(chosen, chosen)
    return Menu(name, DIMENSIONS[name].label, options, chosen)


def _chip(selection: Selection, name: str) -> Chip:
    values = selection.params[name]
    choices = DIMENSIONS[name].choices if name in DIMENSIONS else {}
    text = (" or " if name in DIMENSIONS else ", ").join(choices.get(value, value) for value in values)
    if name == "question":
        text = "alike questions"
    elif name == "held_at":
        text = " and ".join(f"{timezone.localtime(read_moment(v, name)):%d %b %Y, %H:%M}" for v in values)
    label = LOOKUPS.get(name) or DIMENSIONS[name].label
    return Chip(name, label, values, text, selection.query({name: None}))


def filter_bar(selection: Selection, *, with_search: bool) -> dict[str, Any]:
    in_menus = [name for name in _MENUS if len(selection.params.get(name, ())) <= 1]
    shown = [*in_menus, "q"] if with_search else in_menus
    conditions = [name for name in (*DIMENSIONS, *LOOKUPS) if name in selection.params]
    return {
        "selection": selection,
        "ranges": RANGES,
        "from": write_moment(selection.start) if selection.start else "",
        "to": write_moment(selection.end) if selection.end else "",
        "menus": [_menu(selection, name) for name in in_menus],
        "chips": [_chip(selection, name) for name in conditions if name not in shown],
        "with_search": with_search,
        "is_filtered": bool(conditions),
        "query_unfiltered": selection.query(dict.fromkeys(conditions)),
        "query": selection.query()
        if selection.range == "custom"
        else selection.query({"range": selection.range}),
        "query_of_cases": selection.query({"traffic": None}),
        "query_of_previews": selection.query({"traffic": "previews", **dict.fromkeys(OF_CASES_ONLY)}),
        "zone": timezone.get_current_timezone_name(),
        "formats": FORMATS,
    }
