"""The review page's actions. One that ends the work on a case answers with the next case."""

import uuid

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import replace_url, trigger_client_event

from gate.errors import InvalidInput
from gate.fields import read_choice, read_text
from gate.request.observation import MAX_NOTE_CHARS
from gate.text.phrases import excerpt
from reviews import states
from reviews.access import REVIEWERS, case_for_person
from reviews.errors import Refused
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.comment import add_comment
from reviews.lifecycle.observe import commit_review, draft_review
from reviews.models import Case, Person
from reviews.queue.cards import next_sentence
from reviews.queue.claims import hand_over, release_case, skip_case
from reviews.queue.desk import Desk, open_desk
from reviews.queue.happenings import is_held, latest_change, obstacle
from reviews.queue.listing import Selection
from reviews.queue.next_case import open_next, why_nothing_is_next
from reviews.queue.repeats import repeats_ending, repeats_review
from reviews.web.pages import PageRequest, go_to, page, wants_fragment
from reviews.web.queue.form import ReviewForm
from reviews.web.queue.screen import Remarks, draw_case, review_url

_EDITS = ("redraw", "add", "remove", "quote", "unquote")
_RECORDS = ("submit", "ask", "decline", "close")
_ACTIONS = (*_EDITS, *_RECORDS, "comment", "skip", "release", "hand")
_DIALOGS = ("add", "ask", "decline", "close", "comment", "hand")


def _back_to_queue(request: PageRequest, said: str) -> HttpResponseBase:
    messages.info(request, said)
    return go_to(request, reverse("queue") + Selection.parse(request.GET).query())


def _move_on(request: PageRequest, last: str = "") -> HttpResponseBase:
    selection = Selection.parse(request.GET)
    case = open_next(person=request.user, selection=selection)
    if not case:
        return _back_to_queue(request, f"{last} {why_nothing_is_next(request.user, selection)}".strip())
    if wants_fragment(request):
        drawn = draw_case(request, load_record(case), None, Remarks(last=last))
        return replace_url(drawn, review_url(case, selection))
    if last:
        messages.info(request, last)
    return redirect(review_url(case, selection))


@page(REVIEWERS, "POST")
def start(request: PageRequest) -> HttpResponseBase:
    return _move_on(request)


def _observation(form: ReviewForm, action: str) -> dict[str, object]:
    data = form.findings() | {"note": form.texts["note"]}
    if action == "ask":
        data["request_evidence"] = read_text(form.texts["wanted"], "request", MAX_NOTE_CHARS, blank=False)
    return data


def _record(case: Case, person: Person, form: ReviewForm, action: str) -> Record:
    if action in ("decline", "close"):
        end = decline_case if action == "decline" else close_case
        return end(case=case, person=person, note=form.texts[f"{action}_note"])
    draft = draft_review(case=case, person=person, data=_observation(form, action))
    if Desk(draft).changes_nothing:
        raise InvalidInput("review", "changes nothing yet. Accept or reject a passage, or settle a doubt")
    record = commit_review(draft, person)
    if record.case.state == states.HELD:
        skip_case(case=record.case, person=person)
    return record


def _is_repeat(record: Record, person: Person, form: ReviewForm, action: str) -> bool:
    if action in ("decline", "close"):
        return repeats_ending(record, person, form.texts[f"{action}_note"])
    return action in _RECORDS and repeats_review(record, person, _observation(form, action))


def _finished(request: PageRequest, record: Record) -> HttpResponseBase:
    case = record.case
    said = "Closed" if case.terminal_reason == "manual_close" and case.judgment != "STOP" else case.judgment
    said += f" ({case.reason_label.lower()})" if said in ("STOP", "HOLD") else ""
    question = "[erased]" if case.erased_at else excerpt(record.request.user_query, 70)
    # The isolates keep a right-to-left question from reordering the words around it.
    response = _move_on(request, f"{said}: “\u2068{question}\u2069”")
    return trigger_client_event(response, "stopfirst:recorded", {"case": str(case.trace_id)})


def _edit(
    request: PageRequest, record: Record, form: ReviewForm, action: str, number: int
) -> HttpResponseBase:
    if action == "add":
        form = form.with_typed_passage(record.request)
        number = len(record.request.evidence) + len(form.added)
    elif action != "redraw":
        items = open_desk(record, form.findings()).untouched.verdicts
        if not 0 < number <= len(items):
            raise InvalidInput("action", "names no passage")
        item = items[number - 1]
        if action == "remove":
            form = form.without_added(number - 1 - len(record.request.evidence), item.evidence_id)
        else:
            picked = request.POST.get("selected", "").strip() or next_sentence(item)
            form = form.with_quote(item.evidence_id, picked if action == "quote" else None)
            open_desk(record, form.findings())
    return draw_case(request, record, form, Remarks(focus=number))


def _act(request: PageRequest, case: Case, form: ReviewForm, action: str) -> HttpResponseBase:
    person = request.user
    if action in _RECORDS:
        return _finished(request, _record(case, person, form, action))
    if action == "comment":
        add_comment(case=case, person=person, note=form.texts["comment"])
        record = load_record(case_for_person(person, case.trace_id))
        return _redraw(request, record, form.with_texts(comment=""))
    if action == "release":
        release_case(case=case, person=person)
        return _back_to_queue(request, "The case is back in the queue.")
    if action == "hand":
        to = request.POST.get("to", "")
        hand_over(case=case, person=person, to=to, note=form.texts["hand_note"])
        if to == person.username:
            return go_to(request, request.get_full_path())
        return _move_on(request, f"Handed to {to}.")
    skip_case(case=case, person=person)
    return _move_on(request)


def _redraw(request: PageRequest, record: Record, form: ReviewForm, problem: str = "") -> HttpResponseBase:
    """Show the case as it now is, with all of the draft that still applies."""
    status = 409 if problem else 200
    if obstacle(record, request.user):
        problem = problem and "Nothing was recorded."
    elif form.cycle != record.case.cycle:
        form = form.at_cycle(record.case.cycle)
        problem = f"{latest_change(record, request.user)} Give your verdicts again; what you typed is kept."
    return draw_case(request, record, form, Remarks(problem), status)


@page(REVIEWERS, "GET", "POST")
def review(request: PageRequest, trace_id: uuid.UUID) -> HttpResponseBase:
    person, case = request.user, case_for_person(request.user, trace_id)
    if case.erased_at or case.first_judgment != "HOLD":
        return go_to(request, f"/cases/{trace_id}/")
    if request.method != "POST":
        return draw_case(request, load_record(case), None, Remarks())
    form = ReviewForm.parse(request.POST)
    action, _, number = request.POST.get("action", "")[:20].partition(":")
    read_choice(action, "action", _ACTIONS)
    try:
        if action not in _EDITS:
            return _act(request, case, form, action)
        record = load_record(case)
        if not is_held(record) or form.cycle != case.cycle:
            return _redraw(request, record, form)
        return _edit(request, record, form, action, int(number) if number.isdecimal() else 0)
    except InvalidInput as error:
        record = load_record(case)
        if form.cycle != case.cycle:
            return _redraw(request, record, form, str(error))
        remarks = Remarks(f"The {error.field} {error.problem}.", action if action in _DIALOGS else "")
        return draw_case(request, record, form, remarks, 422)
    except Refused as refusal:
        if refusal.code == "wrong_role":
            raise
        record = load_record(case_for_person(person, trace_id))
        if _is_repeat(record, person, form, action):
            return _finished(request, record)
        return _redraw(request, record, form, str(refusal))
