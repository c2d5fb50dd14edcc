"""The open rollout: its runs against the thresholds, and the steps that an admin can take."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, F
from django.http import HttpResponseBase
from django.shortcuts import redirect, render

from gate.evaluation.promotion import NOT_APPLICABLE
from reviews import clock
from reviews.access import actor_of
from reviews.models import Case
from reviews.models.policies import Rollout, RolloutRun
from reviews.policies.history import SOURCES
from reviews.policies.judges import require_working_judge
from reviews.policies.rollout import (
    end_rollout,
    is_promotable,
    open_rollout,
    promote,
    set_canary,
    start_shadow,
)
from reviews.policies.runs import measure_window
from reviews.policies.shadow import awaiting_shadow
from reviews.policies.tally import JUDGMENTS, describe_moves, from_to_table
from reviews.policies.versions import current_workspace
from reviews.web.pages import PageRequest
from reviews.web.policy.forms import CanaryForm, ShadowForm
from reviews.web.policy.replays import changed_rows
from reviews.web.policy.shared import cleaned, find, find_version, policy_page
from reviews.web.policy.versions import unless_stale, what_is_in_use

# The measure, its threshold, and how its values are written.
_MEASURES = {
    "infra_fail_rate": ("Requests where a model failed or timed out", "≤ 1%", "{:.1%}"),
    "parse_fail_rate": ("Model replies that were unusable or failed their check", "≤ 2%", "{:.1%}"),
    "p95_latency": ("The time in which 95% of requests are judged", "≤ active + 15%", "{:,.1f} ms"),
    "completeness": ("How much of the question a passed answer covers", "≥ active − 1 point", "{:.1%}"),
    "support": ("The share of a passed answer's claims that are supported", "≥ 0.70", "{:.2f}"),
    "low_utilization": ("Answers that cite too few of the accepted passages", "≤ 5%", "{:.1%}"),
}
_RUNS_SHOWN = 3


def _cell(measure: dict[str, Any]) -> dict[str, Any]:
    written = _MEASURES[measure["name"]][2].format
    numbers = {key: "" if measure[key] is None else written(measure[key]) for key in ("value", "baseline")}
    return measure | numbers | {"applies": measure["status"] != NOT_APPLICABLE}


def _measure_rows(runs: list[RolloutRun]) -> list[dict[str, Any]]:
    by_name = [{measure["name"]: measure for measure in run.report["measures"]} for run in runs]
    return [
        {"name": name, "title": title, "threshold": threshold, "cells": [_cell(run[name]) for run in by_name]}
        for name, (title, threshold, _) in _MEASURES.items()
    ]


def _signatures(runs: list[RolloutRun]) -> list[dict[str, Any]]:
    merged: dict[tuple[str, ...], dict[str, Any]] = {}
    for found in (signature for run in runs for signature in run.report["signatures"]):
        key = found["step"], found["fail_reason"], found["message"]
        merged.setdefault(key, found | {"count": 0})["count"] += found["count"]
    return sorted(merged.values(), key=lambda signature: -signature["count"])[:5]


def _shadow_results(rollout: Rollout) -> dict[str, Any]:
    tables = {}
    for source in SOURCES:
        judged = rollout.shadow_judgments.filter(case__isnull=source == "previews")
        if moves := list(judged.values_list("before", "after").annotate(Count("pk"))):
            tables[source] = from_to_table(moves)
    changed = rollout.shadow_judgments.exclude(after=F("before")).select_related("case", "preview")
    everything = from_to_table(rollout.shadow_judgments.values_list("before", "after").annotate(Count("pk")))
    total = sum(sum(row.values()) for row in everything.values())
    is_shadow = rollout.stage == Rollout.Stage.SHADOW
    return {
        "shadow_tables": tables,
        "shadow_total": total,
        "shadow_changed": total - sum(everything[judgment][judgment] for judgment in JUDGMENTS),
        "moves": describe_moves(everything),
        "rows": changed_rows(list(changed.order_by("-arrived_at")[:10]), rollout.version.policy),
        "backlog": sum(awaiting_shadow(rollout, source).count() for source in SOURCES) if is_shadow else 0,
    }


def _canary_judgments(rollout: Rollout) -> list[dict[str, Any]]:
    """How each of the two versions judged real requests on arrival, since the canary began."""
    rows = []
    for version in (rollout.baseline, rollout.version):
        cases = Case.objects.filter(policy_version=version, created_at__gte=rollout.stage_started_at)
        counts = dict(cases.values_list("first_judgment").annotate(Count("pk")))
        total = sum(counts.values())
        shares = [counts.get(judgment, 0) / total if total else None for judgment in JUDGMENTS]
        rows.append({"version": version, "total": total, "shares": shares})
    return rows


@policy_page()
def rollout(request: PageRequest) -> HttpResponseBase:
    context: dict[str, Any] = {"ended": Rollout.objects.filter(is_open=False).order_by("-pk")[:10]}
    if current := open_rollout():
        ends_at, share = current.run_started_at + current.window, current_workspace().canary_share
        finished = current.runs.filter(stage=current.stage).order_by("-pk")[:_RUNS_SHOWN]
        runs = [measure_window(current, min(clock.now(), ends_at)), *finished]
        context |= _shadow_results(current) | {
            "rollout": current,
            "runs": runs,
            "run_ends_at": ends_at,
            "measures": _measure_rows(runs),
            "signatures": _signatures(runs),
            "share": share,
            "opened_as": what_is_in_use(),
            "live": _canary_judgments(current) if current.stage == Rollout.Stage.CANARY else [],
            "is_promotable": is_promotable(current),
            "canary_form": CanaryForm(initial={"percent": f"{share * 100:g}"} if share else None),
        }
    return render(request, "policy/rollout.html", context)


@policy_page("POST")
def shadow(request: PageRequest, pk: int) -> HttpResponseBase:
    start_shadow(version=find_version(pk), actor=actor_of(request.user), **cleaned(ShadowForm(request.POST)))
    return redirect("policy-rollout")


def _find_rollout(pk: int) -> Rollout:
    return find(Rollout.objects.all(), pk, "rollout")


@policy_page("POST")
def canary(request: PageRequest, pk: int) -> HttpResponseBase:
    share = cleaned(CanaryForm(request.POST))["percent"] / 100
    chosen = _find_rollout(pk)
    if chosen.stage == Rollout.Stage.SHADOW:
        require_working_judge(chosen.version)
    with unless_stale(request):
        set_canary(rollout=chosen, share=share, actor=actor_of(request.user))
    return redirect("policy-rollout")


@policy_page("POST")
def promotion(request: PageRequest, pk: int) -> HttpResponseBase:
    chosen = _find_rollout(pk)
    require_working_judge(chosen.version)
    promote(rollout=chosen, actor=actor_of(request.user))
    messages.success(request, f"{chosen.version.label} is promoted, and judges every new request.")
    return redirect("policy")


@policy_page("POST")
def end(request: PageRequest, pk: int) -> HttpResponseBase:
    end_rollout(rollout=_find_rollout(pk), actor=actor_of(request.user))
    return redirect("policy-rollout")
