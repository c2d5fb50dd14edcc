"""The Sources page, and one source with its passages."""

from operator import attrgetter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from gate.fields import clean_text, read_choice
from reviews.access import EVERYONE
from reviews.analytics.selection import TrafficSelection
from reviews.analytics.sources import Source, find_sources, passage_counts, with_texts
from reviews.errors import NotFound
from reviews.models.precedents import Withdrawal, WithdrawnText
from reviews.search import fold
from reviews.web.analytics.filter_bar import filtered, selection_of
from reviews.web.pages import PageRequest, csv_download, page

_DEFAULT_RANGE = "90d"
_MENUS = ("application", "queue")
_SOURCES_A_PAGE, _PASSAGES_A_PAGE = 50, 20
# Each count's heading, and the filter that lists its cases.
_COLUMNS = {
    "retrieved": ("Retrieved for", "source"),
    "answered": ("Answered from", "answered_source"),
    "conflicts": ("Conflicts", "conflict_source"),
    "reversals": ("Judge reversed", "reversed_source"),
    "bad_ratings": ("Bad ratings", "accepted_source"),
}


def _listed(request: PageRequest, selection: TrafficSelection) -> list[Source]:
    sort = read_choice(request.GET.get("sort") or "problems", "sort", ("problems", *_COLUMNS))
    words = fold(request.GET.get("name", "")).split()
    found = (s for s in find_sources(selection, request.user) if all(w in fold(s.name) for w in words))
    return sorted(found, key=attrgetter(f"cases.{sort}"), reverse=True)


def _row(selection: TrafficSelection, source: Source) -> dict[str, Any]:
    application = selection.applications[source.application_id]

    def link(page_name: str, **narrowing: Any) -> str:
        return f"{reverse(page_name)}?{selection.query_with_range({'application': application, **narrowing})}"

    cells = [
        (
            heading,
            getattr(source.cases, name),
            link("cases", **{by: source.name}, **({"rating": "bad"} if name == "bad_ratings" else {})),
        )
        for name, (heading, by) in _COLUMNS.items()
    ]
    others = [(other, n, link("source", name=other)) for other, n in source.conflicts_with]
    return {
        "source": source,
        "application": application,
        "link": link("source", name=source.name),
        "cells": cells,
        "others": others,
    }


@page(EVERYONE)
@filtered("Sources", _DEFAULT_RANGE, menus=_MENUS, cases_only=True)
def sources(request: PageRequest, selection: TrafficSelection, bar: dict[str, Any]) -> HttpResponse:
    listing = Paginator(_listed(request, selection), _SOURCES_A_PAGE).get_page(request.GET.get("page"))
    standing = Withdrawal.objects.filter(undone_at=None, source__in=[source.name for source in listing])
    withdrawn = set(standing.values_list("application", "source"))
    context = {
        "bar": bar | {"with_name": True},
        "listing": listing,
        "rows": [
            _row(selection, s) | {"withdrawn": (s.application_id, s.name) in withdrawn} for s in listing
        ],
        "columns": {name: heading for name, (heading, _) in _COLUMNS.items()},
    }
    return render(request, "documents/sources.html", context)


@page(EVERYONE)
def export(request: PageRequest) -> HttpResponse:
    selection = selection_of(request, _DEFAULT_RANGE, cases_only=True)
    rows = (
        [
            selection.applications[source.application_id],
            source.name,
            *(getattr(source.cases, name) for name in _COLUMNS),
            source.precedents,
            "; ".join(f"{other or 'no source'} ({count})" for other, count in source.conflicts_with),
        ]
        for source in _listed(request, selection)
    )
    return csv_download(
        "sources.v1", ("application", "source", *_COLUMNS, "precedents", "conflicts_with"), rows
    )


@page(EVERYONE)
def source(request: PageRequest) -> HttpResponse:
    selection = selection_of(request, _DEFAULT_RANGE, cases_only=True)
    name = clean_text(request.GET.get("name", ""))
    found = find_sources(selection, request.user, name) if name else []
    if len(found) != 1:
        raise NotFound("source")
    listing = Paginator(passage_counts(selection, name), _PASSAGES_A_PAGE).get_page(request.GET.get("page"))
    passages = with_texts(list(listing))
    texts = WithdrawnText.objects.filter(
        withdrawal__application=found[0].application_id,
        withdrawal__undone_at=None,
        text_key__in=[passage.key for passage in passages],
    )
    withdrawals = dict(texts.values_list("text_key", "withdrawal"))
    context = {
        **_row(selection, found[0]),
        "selection": selection,
        "listing": listing,
        "passages": [(passage, withdrawals.get(passage.key)) for passage in passages],
    }
    return render(request, "documents/source.html", context)
