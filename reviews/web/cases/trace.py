"""One case's trace."""

import json
import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from gate.errors import InvalidInput
from reviews.access import ADMINS, EVERYONE, case_for_person
from reviews.errors import NotFound
from reviews.ledger.record import load_record
from reviews.ledger.views import entries_for_person, trace_event
from reviews.lifecycle.close import close_case
from reviews.models import Case
from reviews.web.cases.headline import headline
from reviews.web.cases.timeline import timeline
from reviews.web.pages import PageRequest, go_to, page


def _readable_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _context(request: PageRequest, case: Case) -> dict[str, Any]:
    record = load_record(case)
    return {
        "case": record.case,
        "record": record,
        "asked": record.start.request,
        "latest": record.latest_judgment,
        "headline": headline(record),
        "zone": timezone.get_current_timezone_name(),
        "last_proof": record.judgments[-1],
        "steps": timeline(entries_for_person(record, request.user), record.policy),
    }


def refuse_note(request: PageRequest, case: Case, place: str, problem: str) -> HttpResponse:
    """The trace again, with the message beside the note that was typed."""
    typed = {place: problem, "typed_note": request.POST.get("note", "")}
    return render(request, "cases/trace.html", _context(request, case) | typed, status=422)


@page(EVERYONE)
def trace(request: PageRequest, trace_id: uuid.UUID) -> HttpResponse:
    return render(request, "cases/trace.html", _context(request, case_for_person(request.user, trace_id)))


@page(EVERYONE)
def raw_events(request: PageRequest, trace_id: uuid.UUID, seq: int | None = None) -> HttpResponse:
    record = load_record(case_for_person(request.user, trace_id))
    events = {entry.seq: trace_event(entry) for entry in entries_for_person(record, request.user)}
    if seq is not None and seq not in events:
        raise NotFound
    text = _readable_json({"events": list(events.values())} if seq is None else events[seq])
    if request.htmx:
        return render(request, "cases/trace.html#raw", {"text": text})
    return HttpResponse(text, content_type="application/json; charset=utf-8")


@page(ADMINS, "POST")
def close(request: PageRequest, trace_id: uuid.UUID) -> HttpResponseBase:
    case = case_for_person(request.user, trace_id)
    try:
        close_case(case=case, person=request.user, note=request.POST.get("note", ""))
    except InvalidInput as error:
        return refuse_note(request, case, "close_problem", f"Note {error.problem}.")
    messages.success(request, "The case is closed.")
    return go_to(request, reverse("case", args=[trace_id]))
