"""The Precedents page, and its downloads."""

from collections.abc import Iterator

from django.core.paginator import Paginator
from django.http import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render

from gate.fields import clean_text, read_choice
from reviews.access import EVERYONE, visible_applications
from reviews.models.precedents import PrecedentQuerySet
from reviews.policies.versions import active_version
from reviews.precedents import listing
from reviews.precedents.export import kept_passage_lines, precedent_csv
from reviews.web.pages import PageRequest, page

_PAGE_SIZE = 50
_EXPIRING_SHOWN = 5
_TABS = {"live": "In force", "expiring": "Expiring soon", "ended": "Ended", "all": "All"}
_ORDERS = {"uses": "Most used", "newest": "Newest", "expiry": "First to expire"}


def _chosen(request: PageRequest) -> dict[str, str]:
    typed = {name: clean_text(request.GET.get(name, "")) for name in ("q", "application", "source")}
    return typed | {
        "status": read_choice(request.GET.get("status") or "live", "status", _TABS),
        "order": read_choice(request.GET.get("order") or "uses", "order", _ORDERS),
    }


def _selected(request: PageRequest) -> PrecedentQuerySet:
    chosen = _chosen(request)
    found = listing.with_status(listing.visible_precedents(request.user), chosen["status"])
    if chosen["application"]:
        found = found.filter(application__name=chosen["application"])
    if chosen["source"]:
        found = found.filter(source=chosen["source"])
    return listing.search_precedents(found, chosen["q"])


@page(EVERYONE)
def precedents(request: PageRequest) -> HttpResponseBase:
    person, chosen, found = request.user, _chosen(request), _selected(request)
    pages = Paginator(listing.ordered_ids(found, chosen["order"], person), _PAGE_SIZE)
    shown = pages.get_page(request.GET.get("page"))
    rows = listing.with_uses(found, person).in_bulk(list(shown))
    context = {
        "chosen": chosen,
        "tabs": _TABS,
        "orders": _ORDERS,
        "applications": list(visible_applications(person).values_list("name", flat=True)),
        "listing": shown,
        "rows": [rows[pk] for pk in shown if pk in rows],
        "has_kept": found.filter(is_kept=True).exists(),
        "expiring": listing.much_used_and_expiring(person)[:_EXPIRING_SHOWN],
        "settings": active_version().policy.precedents,
    }
    return render(request, "precedents/list.html", context)


def _download(lines: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="stopfirst-{name}"'}
    return StreamingHttpResponse(lines, content_type=content_type, headers=headers)


@page(EVERYONE)
def export(request: PageRequest) -> HttpResponseBase:
    lines = precedent_csv(_selected(request), request.user)
    return _download(lines, "precedents.csv", "text/csv; charset=utf-8")


@page(EVERYONE)
def export_kept_passages(request: PageRequest) -> HttpResponseBase:
    lines = kept_passage_lines(_selected(request), request.user)
    return _download(lines, "kept-passages.jsonl", "application/x-ndjson")
