"""The analytics page, and each chart's CSV."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from reviews.access import ANALYSTS, visible_cases
from reviews.analytics.counts import ChartCounts
from reviews.analytics.selection import TrafficSelection
from reviews.errors import NotFound
from reviews.web.analytics.filter_bar import filtered, selection_of
from reviews.web.analytics.sections import sections
from reviews.web.pages import PageRequest, csv_download, page

DEFAULT_RANGE = "30d"


@page(ANALYSTS)
@filtered("Analytics", DEFAULT_RANGE)
def analytics(request: PageRequest, selection: TrafficSelection, bar: dict[str, Any]) -> HttpResponse:
    counted = ChartCounts(selection)
    context = {
        "bar": bar | {"with_basis": True},
        "has_cases": visible_cases(request.user).exists,
        "sections": sections(counted),
        "is_empty": not (counted.total or counted.backlog.any()),
    }
    return render(request, "analytics/page.html", context)


@page(ANALYSTS)
def chart_csv(request: PageRequest, key: str) -> HttpResponse:
    counted = ChartCounts(selection_of(request, DEFAULT_RANGE))
    charts = {chart.key: chart for section in sections(counted) for row in section.rows for chart in row}
    if key not in charts:
        raise NotFound
    chart = charts[key]
    header = [chart.row_heading, *(column.code or column.label for column in chart.columns)]
    rows = ([row.in_files, *(cell.cases for cell in cells)] for row, cells in chart.table)
    return csv_download(f"{key}.v1", header, rows)
