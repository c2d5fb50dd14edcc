"""Held cases with no deadline, which only a person can end."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import redirect, render

from gate.errors import InvalidInput
from reviews.access import ADMINS, case_for_person
from reviews.errors import Conflict
from reviews.lifecycle.close import close_case
from reviews.queue.listing import cases_of
from reviews.states import State
from reviews.web.pages import PageRequest, page

_PAGE_SIZE = 50


@page(ADMINS, "GET", "POST")
def manual_holds(request: PageRequest) -> HttpResponseBase:
    if request.method == "POST":
        case, note = case_for_person(request.user, request.POST.get("case", "")), request.POST.get("note", "")
        try:
            close_case(case=case, person=request.user, note=note)
            messages.success(request, f"Closed {case.request_id}.")
        except (Conflict, InvalidInput) as refusal:
            messages.warning(
                request, f"{case.request_id} was not closed. {refusal} Your note was: {note[:500]}"
            )
        return redirect("manual-holds")
    holds = cases_of(request.user).filter(state=State.HELD, expires_at=None)
    oldest_first = holds.select_related("application", "text").order_by("due_at", "id")
    listing = Paginator(oldest_first, _PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "admin/holds.html", {"listing": listing})
