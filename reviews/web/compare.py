"""Analysts upload two systems' outputs and see them compared. Nothing is stored."""

from base64 import b64encode
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import render
from django.urls import path

from gate.errors import InvalidInput
from gate.evaluation.compare import Comparison, Metrics, Output, compare, read_outputs
from gate.files import UserFile
from gate.files.limits import MEGABYTE
from reviews.access import ANALYSTS
from reviews.web.pages import PageRequest, page
from reviews.web.tags import percent

MAX_BYTES = 25 * MEGABYTE
MAX_ROWS = 50_000
_SIDES = {"traditional": "Ungated", "judgment": "Gated"}
_RATES = {
    "answer_rate": "Answer rate",
    "precision_at_answer": "Precision at answer",
    "hallucination_rate": "Hallucination rate",
    "stop_rate": "Stop rate",
}


@page(ANALYSTS, "GET", "POST")
def compare_page(request: PageRequest) -> HttpResponseBase:
    context: dict[str, Any] = {"max_megabytes": MAX_BYTES // MEGABYTE, "max_rows": MAX_ROWS}
    if request.method != "POST":
        return render(request, "compare/page.html", context)
    notes: list[str] = []
    errors, outputs = [], []
    for side in _SIDES:
        try:
            outputs.append(_read_upload(request, side, notes))
        except InvalidInput as error:
            errors.append(str(error))
    if not errors:
        try:
            context |= _presented(compare(*outputs))
        except InvalidInput as error:
            errors.append(str(error))
    names = {side: upload.name for side in _SIDES if (upload := request.FILES.get(side))}
    context |= {"errors": errors, "notes": notes, "names": names}
    return render(request, "compare/page.html", context, status=422 if errors else 200)


def _read_upload(request: PageRequest, side: str, notes: list[str]) -> list[Output]:
    upload = request.FILES.get(side)
    if not upload or not upload.file:
        raise InvalidInput("", f"Choose the {_SIDES[side].lower()} system's file.")
    if (upload.size or 0) > MAX_BYTES:
        advice = "use stopfirst compare for it"
        raise InvalidInput(upload.name or side, f"is larger than {MAX_BYTES // MEGABYTE} MB; {advice}")
    with UserFile(upload.file, name=upload.name, note=notes.append, max_rows=MAX_ROWS) as file:
        return read_outputs(file, side)


def _rate_in_words(metrics: Metrics, name: str) -> str:
    rate = getattr(metrics, name)
    return "Not graded" if rate is None and metrics.answered else percent(rate, 1)


def _presented(comparison: Comparison) -> dict[str, Any]:
    sides = (comparison.traditional, comparison.judgment)
    reasons = dict.fromkeys([*comparison.judgment.stop_reasons, *comparison.traditional.stop_reasons])
    return {
        "comparison": comparison,
        "rates": [(label, *(_rate_in_words(side, name) for side in sides)) for name, label in _RATES.items()],
        "reasons": [(reason, *(side.stop_reasons.get(reason, 0) for side in sides)) for reason in reasons],
        "unpaired": [("ungated", comparison.only_traditional), ("gated", comparison.only_judgment)],
        "rates_figure": _rates_figure(sides),
        "outcomes_figure": _outcomes_figure(sides),
        "report": b64encode(b"".join(comparison.report())).decode(),
    }


def _rates_figure(sides: tuple[Metrics, Metrics]) -> dict[str, Any]:
    bars = [
        {
            "type": "bar",
            "name": label,
            "x": [rate.replace(" ", "\n", 1) for rate in _RATES.values()],
            "y": [getattr(metrics, name) for name in _RATES],
            "marker": {"color": colour},
            "texttemplate": "%{y:.0%}",
            "textposition": "outside",
            "cliponaxis": False,
            "hovertemplate": "%{y:.1%}",
        }
        for label, metrics, colour in zip(
            _SIDES.values(), sides, ("var(--other-fill)", "var(--series-1)"), strict=True
        )
    ]
    return {
        "data": bars,
        "layout": {"yaxis": {"tickformat": ".0%", "range": [0, 1.08]}, "xaxis": {"tickangle": 0}},
    }


def _outcomes_figure(sides: tuple[Metrics, Metrics]) -> dict[str, Any]:
    outcomes = [
        ("Correct", "var(--allow-fill)", [side.correct for side in sides]),
        ("Wrong", "var(--error)", [side.wrong_but_answered for side in sides]),
        ("Not graded", "var(--other-fill)", [side.ungraded for side in sides]),
        ("Stopped", "var(--stop-fill)", [side.total - side.answered for side in sides]),
    ]
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "y": list(_SIDES.values()),
            "x": counts,
            "marker": {"color": colour, "line": {"color": "var(--surface)", "width": 2}},
            "texttemplate": "%{x:,}",
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertemplate": "%{x:,}",
        }
        for name, colour, counts in outcomes
        if any(counts)
    ]
    axes = {"xaxis": {"title": {"text": "Queries"}}, "yaxis": {"autorange": "reversed", "showgrid": False}}
    return {"data": bars, "layout": {"barmode": "stack", "bargap": 0.45, "showlegend": True, **axes}}


urlpatterns = [path("compare/", compare_page, name="compare")]
