"""The spot checks' list, and the blind reading of a preview. A case is checked on the review screen."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect, render

from reviews.access import REVIEWERS
from reviews.models.policies import SpotCheck
from reviews.policies.history import Past, load_past
from reviews.policies.versions import active_version
from reviews.quality.disputes import comment_on, is_dispute
from reviews.quality.spot_checks import (
    check_for_person,
    label_check,
    read_blind,
    take_next_check,
    visible_checks,
    waiting_checks,
)
from reviews.states import State
from reviews.web.pages import PageRequest, page
from reviews.web.queue.findings import draw_check

_LISTED = 25


def _go_to_next(request: PageRequest) -> HttpResponseBase:
    taken = take_next_check(request.user)
    return redirect("spot-check", taken.pk) if taken else redirect("spot-checks")


def _row(check: SpotCheck, past: Past) -> dict[str, Any]:
    return {
        "check": check,
        "question": past.judgments[0].request.user_query,
        "is_dispute": is_dispute(check),
        "comment": comment_on(check.case) if check.case and is_dispute(check) else "",
    }


@page(REVIEWERS, "GET", "POST")
def spot_checks(request: PageRequest) -> HttpResponseBase:
    if request.method == "POST":
        return _go_to_next(request)
    waiting = waiting_checks(request.user)
    listed = list(waiting.select_related("application", "case", "preview")[:_LISTED])
    pasts = load_past([check.subject for check in listed])
    context = {
        "waiting": waiting.count(),
        "rows": [_row(check, past) for check, past in zip(listed, pasts, strict=True) if past.judgments],
        "can_start": waiting.exclude(case__state=State.HELD).exists(),
        "done": visible_checks(request.user).filter(checked_by=request.user).count(),
        "share": active_version().policy.review.spot_check_share,
    }
    return render(request, "quality/spot_checks.html", context)


@page(REVIEWERS, "GET", "POST")
def spot_check(request: PageRequest, check_id: uuid.UUID) -> HttpResponseBase:
    check = check_for_person(request.user, check_id)
    if request.method == "POST":
        label_check(check=check, person=request.user, label=request.POST.get("label"))
        messages.success(request, f"Saved: “{SpotCheck.Label(request.POST['label']).label}”.")
        return _go_to_next(request)
    if check.case and (check.case.state == State.HELD or check.case.erased_at):
        return redirect("review", check.case.trace_id)
    if check.case:
        return draw_check(request, check)
    own = visible_checks(request.user).filter(checked_by=request.user)
    context = {
        "check_id": check.pk,
        "application": check.application,
        "reading": read_blind(check),
        "own_label": check.label if check.checked_by_id == request.user.pk else "",
        "labels": SpotCheck.Label.choices,
        "waiting": waiting_checks(request.user).count(),
        "last": own.exclude(pk=check.pk).order_by("checked_at").last(),
    }
    return render(request, "quality/spot_check.html", context)
