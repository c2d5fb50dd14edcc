"""Asking for a bound on wrong ALLOWs, and saving the threshold that gives it."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect, render

from gate.evaluation.calibration import Calibration, Level
from reviews.access import actor_of
from reviews.policies.versions import active_version
from reviews.quality.calibration import calibrate_version, propose_draft
from reviews.web.forms import render_forms
from reviews.web.pages import PageRequest
from reviews.web.policy.forms import CalibrationForm
from reviews.web.policy.shared import cleaned, find_version, policy_page


def _series(name: str, levels: Sequence[Level], measure: str, **style: Any) -> dict[str, Any]:
    return {
        "name": name,
        "x": [level.held for level in levels],
        "y": [getattr(level, measure) for level in levels],
        "text": [f"accept = {level.accept:g}" for level in levels],
        "hovertemplate": "%{text}<br>%{y:.1%} of ALLOWs wrong<br>%{x:.1%} held<extra></extra>",
        **style,
    }


def _figure(result: Calibration, risk: float, current: float) -> dict[str, Any] | None:
    levels = [level for level in result.levels if level.risk is not None]
    if not levels:
        return None
    line, ring = {"mode": "lines+markers"}, {"size": 15, "symbol": "circle-open", "line": {"width": 2}}
    data = [
        _series("Estimated", levels, "risk", **line, line={"color": "var(--accent)"}),
        _series("Upper bound", levels, "bound", **line, line={"color": "var(--muted)", "dash": "dot"}),
    ]
    marked = (
        ("Now", current, "var(--text)"),
        ("Proposed", result.chosen and result.chosen.accept, "var(--allow)"),
    )
    for name, accept, colour in marked:
        if at := [level for level in levels if level.accept == accept]:
            data.append(_series(name, at, "risk", mode="markers", marker=ring | {"color": colour}))
    limit = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": risk, "y1": risk}
    limit |= {"line": {"color": "var(--stop)", "width": 1}, "name": "Your limit", "showlegend": True}
    # The bound at a level with a handful of labels is near 100%, and would flatten the rest.
    top = 1.2 * max(2 * risk, min(x.bound for x in levels), *(level.risk or 0 for level in levels))
    layout = {
        "xaxis": {"title": {"text": "Review load: share of requests held"}, "tickformat": ".1~%"},
        "yaxis": {"title": {"text": "ALLOWs wrong"}, "tickformat": ".1~%", "range": [-top / 25, top]},
        "shapes": [limit],
    }
    return {"data": data, "layout": layout}


def _comparison(result: Calibration, current: Level) -> str:
    """Whether the proposal is looser or stricter than the active threshold, and by how many requests."""
    if not result.chosen:
        return ""
    if result.chosen.accept == current.accept:
        return "Your present setting already keeps this promise. Nothing needs to change."
    allowed = round((result.chosen.allowed - current.allowed) * result.requests)
    held = round((result.chosen.held - current.held) * result.requests)
    direction = "looser" if result.chosen.accept < current.accept else "stricter"
    return (
        f"This is {direction} than now. Of {result.requests:,} past requests, it would have allowed "
        f"{_more_or_fewer(allowed)}, and held {_more_or_fewer(held)} for a person."
    )


def _more_or_fewer(count: int) -> str:
    return f"{abs(count):,} {'more' if count > 0 else 'fewer'}" if count else "as many"


def _asked(values: dict[str, float]) -> dict[str, float]:
    return {"risk": values["risk"] / 100, "confidence": values["confidence"] / 100}


@policy_page()
def calibration(request: PageRequest) -> HttpResponseBase:
    version, form = active_version(), CalibrationForm(request.GET or None)
    context: dict[str, Any] = {"form": form, "version": version}
    if not form.is_valid():
        return render_forms(request, "policy/calibration.html", context)
    asked, accept = _asked(form.cleaned_data), version.policy.thresholds.accept
    result = calibrate_version(version, **asked)
    current = next(level for level in result.levels if level.accept == accept)
    context |= {
        "comparison": _comparison(result, current),
        "asked": {name: f"{value:g}" for name, value in form.cleaned_data.items()},
        "result": result,
        "current": current,
        "figure": _figure(result, asked["risk"], accept),
    }
    return render(request, "policy/calibration.html", context)


@policy_page("POST")
def propose(request: PageRequest, pk: int) -> HttpResponseBase:
    asked = _asked(cleaned(CalibrationForm(request.POST)))
    draft = propose_draft(version=find_version(pk), actor=actor_of(request.user), **asked)
    messages.success(request, f"Saved as the draft {draft.label}. Nothing was activated.")
    return redirect("policy-version", draft.pk)
