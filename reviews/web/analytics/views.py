"""The analytics page, and each chart's CSV."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from gate.files import csv_lines
from reviews.access import ANALYSTS
from reviews.analytics.tally import Tally
from reviews.errors import NotFound
from reviews.web.analytics.filter_bar import filter_bar, selection_of
from reviews.web.analytics.sections import sections
from reviews.web.pages import PageRequest, page

DEFAULT_RANGE = "30d"


@page(ANALYSTS)
def analytics(request: PageRequest) -> HttpResponse:
    tally = Tally(selection_of(request, DEFAULT_RANGE))
    context = {
        "bar": filter_bar(tally.selection, with_search=False),
        "sections": sections(tally),
        "is_empty": not (tally.total or tally.backlog.any()),
    }
    return render(request, "analytics/page.html", context)


@page(ANALYSTS)
def chart_csv(request: PageRequest, key: str) -> HttpResponse:
    tally = Tally(selection_of(request, DEFAULT_RANGE))
    charts = {chart.key: chart for section in sections(tally) for row in section.rows for chart in row}
    if key not in charts:
        raise NotFound
    chart = charts[key]
    header = [chart.row_heading, *(column.code or column.label for column in chart.columns)]
    rows = ([row.in_files, *(cell.cases for cell in cells)] for row, cells in chart.table)
    return HttpResponse(
        b"".join(csv_lines(header, rows)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"stopfirst-{key}.v1.csv")},
    )
