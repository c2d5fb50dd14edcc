"""The review page, and a view for each action that records something."""

import uuid
from functools import partial

from django.http import HttpResponseBase
from django.urls import reverse
from django_htmx.http import trigger_client_event

from gate.fields import read_choice, read_text
from gate.request import MAX_NOTE_CHARS
from gate.text.phrases import excerpt
from reviews.access import ADMINS, REVIEWERS, case_for_person, reading_access_once
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.comment import add_comment
from reviews.lifecycle.move import move_case
from reviews.models import Case
from reviews.queue import claims
from reviews.queue.finish import submit_close, submit_decline, submit_review
from reviews.queue.selection import Selection
from reviews.states import TerminalReason
from reviews.web.pages import PageRequest, View, go_to, page
from reviews.web.queue import draft
from reviews.web.queue.actions import (
    back_to_queue,
    case_action,
    has_review_page,
    show_as_it_is_now,
    show_next_case,
)
from reviews.web.queue.form import ReviewForm
from reviews.web.queue.remarks import Remarks
from reviews.web.queue.screen import draw_case, review_url


def _finished(request: PageRequest, record: Record) -> HttpResponseBase:
    case = record.case
    is_closed = case.terminal_reason == TerminalReason.MANUAL_CLOSE and case.judgment != "STOP"
    said = "Closed" if is_closed else case.judgment
    said += f" ({case.reason_label.lower()})" if said in ("STOP", "HOLD") else ""
    question = "[erased]" if case.erased_at else excerpt(record.request.user_query, 70)
    # The isolates keep a right-to-left question from reordering the words around it.
    response = show_next_case(request, f"{said}: “\u2068{question}\u2069”")
    return trigger_client_event(response, "stopfirst:recorded", {"case": str(case.trace_id)})


def _notes_sent(response: HttpResponseBase, case: Case) -> HttpResponseBase:
    """Tell the browser to drop the notes from its draft, since the case now has them."""
    return trigger_client_event(response, "stopfirst:notes-sent", {"case": str(case.trace_id)})


@page(REVIEWERS, "POST")
def start(request: PageRequest) -> HttpResponseBase:
    return show_next_case(request)


@case_action()
def submit(request: PageRequest, case: Case, form: ReviewForm, leave_held: bool = False) -> HttpResponseBase:
    leave_held = leave_held or "leave_held" in request.POST
    data = form.review() | {"note": form.texts["note"]}
    record = submit_review(case=case, person=request.user, data=data, leave_held=leave_held)
    return _finished(request, record)


@case_action("ask")
def ask(request: PageRequest, case: Case, form: ReviewForm) -> HttpResponseBase:
    wanted = read_text(form.texts["wanted"], "request_evidence", MAX_NOTE_CHARS, blank=False)
    data = form.review() | {"note": form.texts["note"], "request_evidence": wanted}
    return _finished(request, submit_review(case=case, person=request.user, data=data))


@case_action("decline")
def decline(request: PageRequest, case: Case, form: ReviewForm) -> HttpResponseBase:
    note, reply = form.texts["decline_note"], form.texts["reply"]
    return _finished(request, submit_decline(case=case, person=request.user, note=note, reply=reply))


@case_action("close", ADMINS)
def close(request: PageRequest, case: Case, form: ReviewForm) -> HttpResponseBase:
    return _finished(request, submit_close(case=case, person=request.user, note=form.texts["close_note"]))


@case_action("comment")
def comment(request: PageRequest, case: Case, form: ReviewForm) -> HttpResponseBase:
    add_comment(case=case, person=request.user, note=form.texts["comment"])
    record = load_record(case_for_person(request.user, case.trace_id))
    return show_as_it_is_now(request, record, form.with_texts(comment=""))


@case_action()
def skip(request: PageRequest, case: Case, form: ReviewForm) -> HttpResponseBase:
    claims.skip_case(case=case, person=request.user)
    return show_next_case(request)


@case_action()
def release(request: PageRequest, case: Case, form: ReviewForm) -> HttpResponseBase:
    claims.release_case(case=case, person=request.user, note=form.texts["note"])
    return _notes_sent(back_to_queue(request, "The case is back in the queue."), case)


@case_action("hand")
def hand_over(request: PageRequest, case: Case, form: ReviewForm) -> HttpResponseBase:
    to = request.POST.get("to", "")
    claims.hand_over(case=case, person=request.user, to=to, note=form.joined("note", "hand_note"))
    if to == request.user.username:
        return _notes_sent(go_to(request, review_url(case, Selection.parse(request.GET))), case)
    return _notes_sent(show_next_case(request, f"Handed to {to}."), case)


@case_action("move")
def move(request: PageRequest, case: Case, form: ReviewForm) -> HttpResponseBase:
    queue = request.POST.get("to_private", "").strip() or request.POST.get("to_queue", "")
    move_case(case=case, person=request.user, queue=queue, note=form.joined("note", "move_note"))
    claims.skip_case(case=case, person=request.user)
    return _notes_sent(show_next_case(request, f"Moved to {queue}."), case)


# Earlier pages post every action to the page's own address, and name it in the field `action`.
_ON_THE_CASE: dict[str, View] = {
    "submit": partial(submit, leave_held=True),  # they have no button for that
    "ask": ask,
    "decline": decline,
    "close": close,
    "comment": comment,
    "skip": skip,
    "release": release,
    "hand": hand_over,
    "redraw": draft.redraw,
    "add": draft.add_passage,
}
_ON_A_PASSAGE = {"remove": draft.remove_passage, "quote": draft.move_quote, "unquote": draft.reset_quote}


def _named_action(request: PageRequest, trace_id: uuid.UUID) -> HttpResponseBase:
    name, _, number = request.POST.get("action", "")[:20].partition(":")
    if read_choice(name, "action", _ON_THE_CASE | _ON_A_PASSAGE) in _ON_THE_CASE:
        return _ON_THE_CASE[name](request, trace_id=trace_id)
    return _ON_A_PASSAGE[name](request, trace_id=trace_id, number=int(number) if number.isdecimal() else 0)


@page(REVIEWERS, "GET", "POST")
@reading_access_once()
def review(request: PageRequest, trace_id: uuid.UUID) -> HttpResponseBase:
    case = case_for_person(request.user, trace_id)
    if not has_review_page(case):
        return go_to(request, reverse("case", args=[trace_id]))
    if request.method == "POST":
        return _named_action(request, trace_id)
    return draw_case(request, load_record(case), None, Remarks())
