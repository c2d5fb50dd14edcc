"""The list of cases or previews, newest first, and its exports."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from django.db.models import F, QuerySet
from django.db.models.functions import Substr
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from gate.errors import InvalidInput
from gate.fields import read_choice
from reviews.access import ANALYSTS, EVERYONE, visible_cases
from reviews.analytics.selection import TrafficSelection
from reviews.errors import NotFound
from reviews.ledger.export import EXPORT_FORMAT, FORMATS, export_lines
from reviews.models import Case, CaseText
from reviews.search import search_latest
from reviews.web.analytics.filter_bar import filtered, selection_of
from reviews.web.pages import PageRequest, page

PAGE_SIZE = 50
_NEWEST_FIRST = ("-created_at", "-pk")
_PREVIEW_COLUMNS = ("request_id", "application_id", "reason_code", "created_at", "words")
_CASE_COLUMNS = (
    "request_id",
    "application_id",
    "reason_code",
    "created_at",
    "trace_id",
    "state",
    "terminal_reason",
)
_COUNTED_AT_ONCE = 1000
_QUESTION_CHARS = 240
_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def _cursor(row: Any) -> str:
    return f"{(row.created_at - _EPOCH) // _TICK}-{row.pk}"


def _beyond(rows: QuerySet[Any], cursor: str, direction: str) -> QuerySet[Any]:
    """Keyset paging: a late page is as fast as the first, and new cases do not shift the rows."""
    try:
        ticks, pk = map(int, cursor.split("-"))
        at = _EPOCH + ticks * _TICK
    except (ValueError, OverflowError):
        raise InvalidInput(direction, "is not a place in the list") from None
    if direction == "before":
        return rows.filter(created_at__lte=at).exclude(created_at=at, pk__gte=pk)
    return rows.filter(created_at__gte=at).exclude(created_at=at, pk__lte=pk).reverse()


def _questions(selection: TrafficSelection, rows: list[Any]) -> dict[int, str]:
    if selection.of_previews:
        asked = {row.pk: json.loads(row.words)["request"]["user_query"] for row in rows if row.words}
        return {pk: question[:_QUESTION_CHARS] for pk, question in asked.items()}
    texts = CaseText.objects.filter(case__in=[row.pk for row in rows])
    return dict(texts.values_list("case_id", Substr(F("user_query"), 1, _QUESTION_CHARS)))


def _page_of_latest_matches(selection: TrafficSelection) -> list[Case]:
    """Empty unless a search fills its first page from the latest arrivals."""
    if "q" not in selection.params:
        return []
    others = replace(selection, params={name: v for name, v in selection.params.items() if name != "q"})
    matches = search_latest(others.cases(), " ".join(selection.params["q"]))
    found = list(matches.only(*_CASE_COLUMNS).order_by(*_NEWEST_FIRST)[: PAGE_SIZE + 1])
    return found if len(found) > PAGE_SIZE else []


@page(EVERYONE)
@filtered("Cases", "all", with_search=True)
def cases(request: PageRequest, selection: TrafficSelection, bar: dict[str, Any]) -> HttpResponse:
    matching: QuerySet[Any] = selection.rows()
    columns = _PREVIEW_COLUMNS if selection.of_previews else _CASE_COLUMNS
    ordered = matching.only(*columns).order_by(*_NEWEST_FIRST)
    direction = next((name for name in ("before", "after") if request.GET.get(name)), None)
    if direction:
        found = list(_beyond(ordered, request.GET[direction], direction)[: PAGE_SIZE + 1])
    else:
        found = _page_of_latest_matches(selection) or list(ordered[: PAGE_SIZE + 1])
    has_more, rows = len(found) > PAGE_SIZE, found[:PAGE_SIZE]
    if direction == "after":
        rows.reverse()
    has_newer, has_older = (has_more, True) if direction == "after" else (bool(direction), has_more)
    total = matching[: _COUNTED_AT_ONCE + 1].count() if has_more or direction else len(rows)
    questions = _questions(selection, rows)
    context = {
        "bar": bar,
        "rows": [
            (row, questions.get(row.pk), selection.applications.get(row.application_id)) for row in rows
        ],
        "noun": "preview" if selection.of_previews else "case",
        "total": min(total, _COUNTED_AT_ONCE),
        "total_is_cut": total > _COUNTED_AT_ONCE,
        "newer": rows and has_newer and selection.query({"after": _cursor(rows[0])}),
        "older": rows and has_older and selection.query({"before": _cursor(rows[-1])}),
    }
    return render(request, "cases/list.html", context)


@page(EVERYONE)
def count(request: PageRequest) -> HttpResponse:
    """A long list's exact length, which the page asks for once it is shown."""
    return HttpResponse(f"{selection_of(request).rows().count():,}")


@page(EVERYONE)
def first_case(request: PageRequest) -> HttpResponse:
    """An empty workspace polls this. htmx changes nothing on a 204."""
    case = visible_cases(request.user).order_by("pk").first()
    return render(request, "first_steps.html#arrived", {"case": case}) if case else HttpResponse(status=204)


def _in_chunks(lines: Iterable[bytes]) -> Iterator[bytes]:
    rest = iter(lines)
    while chunk := b"".join(islice(rest, 100)):
        yield chunk


@page(ANALYSTS)
def export(request: PageRequest, name: str) -> StreamingHttpResponse:
    if name not in FORMATS:
        raise NotFound
    selection, chosen = selection_of(request), FORMATS[name]
    if selection.of_previews:
        raise InvalidInput("traffic", "previews have no judgments to export")
    headers = {
        "Content-Disposition": content_disposition_header(True, f"stopfirst-{chosen.file_name}"),
        "Stopfirst-Format-Version": str(EXPORT_FORMAT),
    }
    rows = read_choice(request.GET.get("rows", "all"), "rows", ("all", "latest"))
    lines = export_lines(selection.cases(), name, latest_only=rows == "latest")
    return StreamingHttpResponse(_in_chunks(lines), content_type=chosen.content_type, headers=headers)
