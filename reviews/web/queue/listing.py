"""The queue page, and the part of it that refreshes."""

from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString

from gate.policy.reasons import judgment_of, label_of
from gate.request import ROUTE_REASONS
from gate.text.caches import on_erasure
from reviews.access import REVIEWERS
from reviews.queue import listing
from reviews.queue.listing import Counts, QueuePage
from reviews.queue.pace import WEEK, pace_by_queue, pace_window, total_pace
from reviews.queue.scope import QueueScope
from reviews.queue.selection import ALL_QUEUES, CONFIDENCE_LEVELS, LANES, VIEWS, Selection
from reviews.web.pages import PageRequest, page, wants_fragment
from reviews.web.tags import time_left

_ANY_CASE = str(UUID(int=0))


@dataclass(frozen=True)
class Tab:
    label: str
    query: str
    count: int
    is_current: bool
    key: str


def _tab(counts: Counts, selection: Selection, label: str, key: str, **choice: str) -> Tab:
    is_current = choice.items() <= vars(selection).items()
    return Tab(label, selection.query(**choice), counts.of(selection, **choice), is_current, key)


def _tabs(counts: Counts, selection: Selection) -> dict[str, list[Tab]]:
    lanes = [_tab(counts, selection, LANES[x], key, lane=x) for key, x in zip("brh", LANES, strict=True)]
    *views, escalated = (
        _tab(counts, selection, VIEWS[x], key, view=x) for key, x in zip("viues", VIEWS, strict=True)
    )
    queues = {"": "My queues", ALL_QUEUES: "All queues"} if counts.scope.own else {"": "All queues"}
    queues = queues | {name: name for name in counts.queues} if len(counts.queues) > 1 else {}
    return {
        "lanes": lanes,
        "views": [*views, escalated] if escalated.count or escalated.is_current else views,
        "queues": [_tab(counts, selection, label, "", queue=name) for name, label in queues.items()],
    }


def _row(
    row: dict[str, Any], scope: QueueScope, selection: Selection, links: dict[str, str]
) -> dict[str, Any]:
    left = row["expires_at"] - scope.now if row["expires_at"] else timedelta.max
    application = scope.applications.get(row["application_id"], "")
    group = {"copies": row["question_key"], "queue": row["queue"], "application": application}
    trace_id = str(row["trace_id"])
    names_queue = len(scope.policy.queues) > 1 and len(listing.chosen_queues(scope, selection.queue)) != 1
    needs_admin = bool(row["second_reader_id"])
    return {
        "id": trace_id,
        "url": links["review"].replace(_ANY_CASE, trace_id, 1),
        "question": row["question"] or "[erased]",
        "application": application,
        "queue": row["queue"] if names_queue else "",
        "intent": row["intent_hint"],
        "code": row["reason_code"],
        "reason": "Reviewers differ: needs an admin" if needs_admin else label_of(row["reason_code"]),
        "left": time_left(row["expires_at"]),
        "is_urgent": left <= listing.EXPIRING_SOON,
        "is_escalated": bool(row["escalated_at"]),
        "holder": "You" if row["holder"] == scope.person.username else row["holder"],
        "copies": row["copies"],
        "copies_url": links["queue"] + selection.query(**group) if row["copies"] > 1 else "",
    }


@lru_cache(maxsize=2048)
def _draw_row(**row: object) -> SafeString:
    """Every open queue page asks for its rows each five seconds, and few of them have changed."""
    return render_to_string("queue/row.html", {"row": row})


on_erasure(_draw_row.cache_clear)


def _pace(scope: QueueScope, selection: Selection) -> dict[str, Any]:
    paces, window = pace_by_queue(scope), pace_window(scope.policy)
    hours = round(window / timedelta(hours=1))
    # The cap counts every held case, so it is shown only to someone who sees them all.
    sees_all = not (scope.person.is_limited or scope.hidden)
    return {
        "pace": total_pace(paces, listing.chosen_queues(scope, selection.queue)),
        "pace_window": "7 days" if window == WEEK else f"{hours} hours" if hours > 1 else "hour",
        "max_open": scope.policy.review.max_open if sees_all else None,
        "open_cases": total_pace(paces).held,
    }


def _filter_choices(scope: QueueScope, selection: Selection) -> dict[str, Any]:
    codes = [code for code in scope.policy.reasons if judgment_of(code) == "HOLD"]
    # A case may be held under a rule that the active policy no longer has.
    codes += [selection.reason] if selection.reason and selection.reason not in codes else []
    return {
        "reasons": codes,
        "routes": ROUTE_REASONS,
        "confidence_levels": CONFIDENCE_LEVELS,
        "applications": scope.applications.values(),
    }


@page(REVIEWERS)
def queue(request: PageRequest) -> HttpResponse:
    scope, selection, queue_url = QueueScope.of(request.user), Selection.parse(request.GET), reverse("queue")
    counts, asked = listing.count_cases(scope, selection), request.GET.get("page", "")[:6]
    total, held = counts.of(selection), counts.of(selection, view="")
    number = max(int(asked), 1) if asked.isdecimal() else 1
    shown = (
        listing.queue_page(scope, selection, number) if total or not selection.q else QueuePage(1, [], False)
    )
    # Reversing the URL once, and not for every row, saves a twentieth of the page's time.
    links = {"queue": queue_url, "review": reverse("review", args=[_ANY_CASE]) + selection.query()}
    rows = [_row(row, scope, selection, links) for row in shown.rows]
    tabs, in_both_lanes = _tabs(counts, selection), counts.of(selection, view="", lane="")
    context = {
        **tabs,
        **_pace(scope, selection),
        "selection": selection,
        "queue_url": queue_url,
        "query": selection.query(),
        "rows": rows,
        "drawn_rows": [_draw_row(**row) for row in rows],
        "is_grouped": listing.shows_one_row_per_question(scope, selection),
        "intents": sorted({row["intent"] for row in rows} - {""}),
        "total": total,
        "shown": shown,
        "earlier": selection.query(page=shown.number - 1) if shown.number > 1 else "",
        "later": selection.query(page=shown.number + 1) if shown.has_more else "",
        "held": held,
        "in_other_lane": in_both_lanes - held,
        "in_other_queues": counts.of(selection, view="", lane="", queue=ALL_QUEUES) - in_both_lanes,
        "with_others": counts.with_others(selection),
    }
    if wants_fragment(request):
        return render(request, "queue/list.html#refreshed", context)
    context["is_new_workspace"] = not rows and not scope.cases().exists()
    return render(request, "queue/list.html", context | _filter_choices(scope, selection))
