"""What the review page's views share: reading the form, showing a refusal, and opening the next case."""

import uuid
from collections.abc import Callable, Collection
from functools import wraps

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import replace_url

from gate.errors import InvalidInput
from reviews.access import REVIEWERS, case_for_person, reading_access_once
from reviews.errors import Refused
from reviews.ledger.record import Record, load_record
from reviews.models import Case
from reviews.queue.activity import latest_change, why_blocked
from reviews.queue.finish import Unfinished
from reviews.queue.next_case import open_next, why_nothing_is_next
from reviews.queue.selection import Selection
from reviews.web.pages import PageRequest, View, go_to, page, wants_fragment
from reviews.web.queue.form import ReviewForm
from reviews.web.queue.remarks import Remarks, remarks_on
from reviews.web.queue.screen import draw_case, review_url


def has_review_page(case: Case) -> bool:
    return case.first_judgment == "HOLD" and not case.erased_at


def back_to_queue(request: PageRequest, message: str) -> HttpResponseBase:
    messages.info(request, message)
    return go_to(request, reverse("queue") + Selection.parse(request.GET).query())


def show_next_case(request: PageRequest, last: str = "") -> HttpResponseBase:
    """`last` says what became of the previous case."""
    selection = Selection.parse(request.GET)
    case = open_next(person=request.user, selection=selection)
    if not case:
        return back_to_queue(request, f"{last} {why_nothing_is_next(request.user, selection)}".strip())
    if wants_fragment(request):
        drawn = draw_case(request, load_record(case), None, Remarks(last=last))
        return replace_url(drawn, review_url(case, selection))
    if last:
        messages.info(request, last)
    return redirect(review_url(case, selection))


def show_as_it_is_now(
    request: PageRequest, record: Record, form: ReviewForm, problem: str = ""
) -> HttpResponseBase:
    """Draw the case again, with all of the draft that still applies."""
    status = 409 if problem else 200
    if why_blocked(record, request.user):
        problem = problem and "Nothing was recorded."
    elif form.cycle != record.case.cycle:
        form = form.at_cycle(record.case.cycle)
        problem = f"{latest_change(record, request.user)} Give your verdicts again; what you typed is kept."
    return draw_case(request, record, form, Remarks(problem), status)


def case_action(dialog: str = "", roles: Collection[str] = REVIEWERS) -> Callable[[View], View]:
    """Make a view of `(request, case, form)`. A refusal draws the page again, with `dialog` open."""

    def decorate(act: View) -> View:
        @page(roles, "POST")
        @reading_access_once()
        @wraps(act)
        def view(request: PageRequest, trace_id: uuid.UUID, **from_path: int) -> HttpResponseBase:
            case = case_for_person(request.user, trace_id)
            if not has_review_page(case):
                return go_to(request, reverse("case", args=[trace_id]))
            form = ReviewForm.parse(request.POST)
            try:
                return act(request, case, form, **from_path)
            except InvalidInput as error:
                record = load_record(case)
                if form.cycle != case.cycle:
                    return show_as_it_is_now(request, record, form, str(error))
                remarks = remarks_on(error, dialog, is_unfinished=isinstance(error, Unfinished))
                return draw_case(request, record, form, remarks, 422)
            except Refused as refusal:
                record = load_record(case_for_person(request.user, trace_id))
                return show_as_it_is_now(request, record, form, str(refusal))

        return view

    return decorate
