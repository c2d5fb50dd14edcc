"""The queue page, and the part of it that refreshes."""

from datetime import datetime, timedelta
from math import ceil
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from gate.policy import Policy
from gate.policy.reasons import judgment_of, label_of
from gate.request import ROUTE_REASONS
from reviews import clock
from reviews.access import REVIEWERS, visible_applications
from reviews.models import Person
from reviews.policies.versions import active_version
from reviews.queue import listing
from reviews.queue.listing import Selection
from reviews.queue.pace import pace_for
from reviews.web.pages import PageRequest, page, wants_fragment
from reviews.web.tags import time_left


def _row(row: dict[str, Any], person: Person, now: datetime) -> dict[str, Any]:
    is_leased = row["claim_expires_at"] and row["claim_expires_at"] > now
    is_mine = is_leased and row["claimed_by_id"] == person.pk
    left = row["expires_at"] - now if row["expires_at"] else timedelta.max
    return {
        "id": str(row["trace_id"]),
        "url": reverse("review", args=[row["trace_id"]]),
        "question": row["question"] or "[erased]",
        "application": row["application__name"],
        "intent": row["intent_hint"],
        "code": row["reason_code"],
        "reason": "Readers differ: needs an admin"
        if row["second_reader_id"]
        else label_of(row["reason_code"]),
        "left": time_left(row["expires_at"]),
        "is_urgent": left <= listing.EXPIRING_SOON,
        "holder": "You" if is_mine else row["claimed_by__username"] if is_leased else "",
    }


def _filter_choices(person: Person, policy: Policy, selection: Selection) -> dict[str, Any]:
    codes = [code for code in policy.reasons if judgment_of(code) == "HOLD"]
    # A case may be held under a rule that the active policy no longer has.
    codes += [selection.reason] if selection.reason and selection.reason not in codes else []
    return {
        "reasons": codes,
        "routes": ROUTE_REASONS,
        "confidence_levels": listing.CONFIDENCE_LEVELS,
        "applications": visible_applications(person).values_list("name", flat=True),
    }


@page(REVIEWERS)
def queue(request: PageRequest) -> HttpResponse:
    person, now, policy = request.user, clock.now(), active_version().policy
    selection = Selection.parse(request.GET)
    counts = listing.count_cases(person, selection, now)
    total = counts.of(selection.lane, selection.view)
    pages, asked = max(ceil(total / listing.PAGE_SIZE), 1), request.GET.get("page", "")[:9]
    number = min(max(int(asked), 1), pages) if asked.isdecimal() else 1
    found = listing.queue_rows(person, selection, now, number) if total or not selection.q else []
    rows = [_row(row, person, now) for row in found]
    first = (number - 1) * listing.PAGE_SIZE
    context = {
        "selection": selection,
        "query": selection.query(),
        "unfiltered": Selection(selection.lane, selection.view).query(),
        "lanes": [
            (label, selection.query(lane=lane), counts.of(lane, selection.view), lane == selection.lane, key)
            for key, (lane, label) in zip("brh", listing.LANES.items(), strict=True)
        ],
        "views": [
            (label, selection.query(view=view), counts.of(selection.lane, view), view == selection.view, key)
            for key, (view, label) in zip("viue", listing.VIEWS.items(), strict=True)
        ],
        "rows": rows,
        "intents": sorted({row["intent"] for row in rows} - {""}),
        "total": total,
        "shown": (first + 1, first + len(rows)),
        "earlier": selection.query(page=number - 1) if number > 1 else "",
        "later": selection.query(page=number + 1) if number < pages else "",
        "held": counts.of(selection.lane, ""),
        "in_other_lane": counts.of("", "") - counts.of(selection.lane, ""),
        "with_others": counts.with_others(selection.lane),
        "pace": pace_for(person, policy, now),
    }
    if wants_fragment(request):
        return render(request, "queue/list.html#refreshed", context)
    return render(request, "queue/list.html", context | _filter_choices(person, policy, selection))
