import uuid

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from gate.errors import InvalidInput
from reviews.access import ADMINS, actor_of, case_for_person
from reviews.ledger.bundle import export_bundle
from reviews.lifecycle.erase import erase_case, lift_legal_hold, place_legal_hold
from reviews.web.cases.trace import refuse_note
from reviews.web.pages import PageRequest, page


def download(content: str, name: str, content_type: str = "application/json") -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(f"{content}\n", content_type, headers={"Content-Disposition": disposition})


@page(ADMINS)
def bundle(request: PageRequest, trace_id: uuid.UUID) -> HttpResponseBase:
    case = case_for_person(request.user, trace_id)
    content = export_bundle(case=case, actor=actor_of(request.user))
    return download(content, f"case-{trace_id}.json")


@page(ADMINS, "POST")
def erase(request: PageRequest, trace_id: uuid.UUID) -> HttpResponseBase:
    erase_case(case=case_for_person(request.user, trace_id), person=request.user)
    messages.success(request, "The case's text is erased.")
    return redirect("case", trace_id)


@page(ADMINS, "POST")
def legal_hold(request: PageRequest, trace_id: uuid.UUID) -> HttpResponseBase:
    case = case_for_person(request.user, trace_id)
    if request.POST.get("action") == "lift":
        lift_legal_hold(case=case, person=request.user)
        messages.success(request, "The legal hold is lifted.")
    else:
        try:
            place_legal_hold(case=case, person=request.user, note=request.POST.get("note", ""))
        except InvalidInput as error:
            return refuse_note(request, case, "hold_problem", f"Reason for a legal hold {error.problem}.")
        messages.success(request, "The case is under a legal hold.")
    return redirect("case", trace_id)
