"""What an open review page asks in the background: the gate's answer to the draft, and the lease."""

import uuid

from django.http import JsonResponse
from django.template.loader import render_to_string

from gate.fields import read_choice
from reviews.access import REVIEWERS, case_for_person, reading_access_once
from reviews.errors import Refused
from reviews.ledger.record import load_record
from reviews.lifecycle.guards import require_cycle
from reviews.lifecycle.observe import draft_review
from reviews.models import Case, Person
from reviews.policies.versions import active_version
from reviews.queue.activity import latest_change, why_blocked
from reviews.queue.claims import claim_case, leave_case, renew_claim
from reviews.queue.draft_result import DraftResult
from reviews.web.pages import PageRequest, page
from reviews.web.queue.form import ReviewForm
from reviews.web.queue.screen import outcome_context


def _case_changed(case: Case, person: Person, refusal: Refused) -> JsonResponse:
    record = load_record(case_for_person(person, case.trace_id))
    changed = latest_change(record, person) if refusal.code == "stale_cycle" else str(refusal)
    return JsonResponse({"code": refusal.code, "problem": why_blocked(record, person) or changed}, status=409)


@page(REVIEWERS, "POST")
@reading_access_once()
def preview(request: PageRequest, trace_id: uuid.UUID) -> JsonResponse:
    case = case_for_person(request.user, trace_id)
    findings = ReviewForm.parse(request.POST).review()
    try:
        result = DraftResult(draft_review(case=case, person=request.user, data=findings))
    except Refused as refusal:
        return _case_changed(case, request.user, refusal)
    context = outcome_context(result, request.user, active_version().policy)
    parts = {part: render_to_string(f"queue/outcome.html#{part}", context) for part in ("outcome", "gist")}
    doubts = {doubt.code: doubt.detail for doubt in result.doubts if doubt.found}
    return JsonResponse({"parts": parts, "doubts": doubts})


@page(REVIEWERS, "POST")
def lease(request: PageRequest, trace_id: uuid.UUID) -> JsonResponse:
    person, case = request.user, case_for_person(request.user, trace_id)
    wish = read_choice(request.POST.get("wish"), "wish", ("claim", "renew", "leave"))
    try:
        if wish == "leave":
            leave_case(case=case, person=person)
            return JsonResponse({})
        (claim_case if wish == "claim" else renew_claim)(case=case, person=person)
        require_cycle(case, ReviewForm.parse(request.POST).cycle)
    except Refused as refusal:
        return _case_changed(case, person, refusal)
    return JsonResponse({})
