"""The review screen on a case that is no longer held. Its findings count for the next asker.

A spot check is addressed by its own id, so that a blind one holds nothing that leads to the trace.
"""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import trigger_client_event

from gate.errors import InvalidInput
from gate.text.phrases import count_of
from reviews.access import REVIEWERS, case_for_person
from reviews.errors import NotFound, Refused
from reviews.ledger.record import load_record
from reviews.models.policies import SpotCheck
from reviews.policies.versions import active_version
from reviews.quality.disputes import comment_on
from reviews.quality.spot_checks import check_for_person, take_next_check, visible_checks, waiting_checks
from reviews.queue.findings_sheet import FindingsSheet
from reviews.states import State
from reviews.web.pages import PageRequest, View, go_to, page, wants_fragment
from reviews.web.queue import edits
from reviews.web.queue.form import ReviewForm
from reviews.web.queue.passages import passages_context
from reviews.web.queue.remarks import Remarks, remarks_on

_TEMPLATE = "queue/findings.html"


def _draft_id(sheet: FindingsSheet) -> str:
    return str(sheet.check.pk) if sheet.check else f"findings.{sheet.record.case.trace_id}"


def _check_context(request: PageRequest, check: SpotCheck) -> dict[str, Any]:
    own = visible_checks(request.user).filter(checked_by=request.user)
    return {
        "title": "Spot check",
        "route": "check",
        "subject": str(check.pk),
        "labels": SpotCheck.Label.choices,
        "own_label": check.label if check.checked_by_id == request.user.pk else "",
        "waiting": waiting_checks(request.user).exclude(pk=check.pk).count(),
        "last": own.exclude(pk=check.pk).order_by("checked_at").last(),
    }


def _judgment_context(sheet: FindingsSheet) -> dict[str, Any]:
    record = sheet.record
    return {
        "case": record.case,
        "rationale": record.latest_judgment.rationale,
        "complaint": partial(comment_on, record.case),
        "is_second": bool(record.pending_findings),
    }


def _draw(
    request: PageRequest, sheet: FindingsSheet, draft: ReviewForm | None, remarks: Remarks, status: int = 200
) -> HttpResponse:
    case, form = sheet.record.case, draft or ReviewForm(sheet.record.case.cycle)
    try:
        passages = sheet.passages(form.findings())
    except InvalidInput as error:
        form, remarks = form.without_passages(), Remarks(f"Part of your draft no longer applies: {error}.")
        passages = sheet.passages(form.findings())
    context = {
        "title": f"Findings on {case.request_id}",
        "route": "findings",
        "subject": str(case.trace_id),
        **(_check_context(request, sheet.check) if sheet.check else {}),
        **({} if sheet.is_blind else _judgment_context(sheet)),
        **passages_context(request, sheet.record, form, passages, with_earlier=not sheet.is_blind),
        "screen": _TEMPLATE,
        "draft_id": _draft_id(sheet),
        "application": case.application,
        "hide_verdict": sheet.is_blind,
        "has_added": bool(form.added),
        "reuses": active_version().policy.precedents.reuse != "off",
        "is_draft": draft is not None,
        "remarks": remarks,
    }
    context["url"] = reverse(f"{context['route']}-submit", args=[context["subject"]])
    return render(
        request, _TEMPLATE if wants_fragment(request) else "queue/review.html", context, status=status
    )


def draw_check(request: PageRequest, check: SpotCheck) -> HttpResponse:
    return _draw(request, _sheet_of_check(check), None, Remarks())


def _sheet_of_check(check: SpotCheck) -> FindingsSheet:
    if not check.case:
        raise NotFound("spot check of a case")
    return FindingsSheet(load_record(check.case), check)


@page(REVIEWERS)
def findings(request: PageRequest, trace_id: uuid.UUID) -> HttpResponseBase:
    case = case_for_person(request.user, trace_id)
    if case.erased_at or case.state == State.HELD:
        return go_to(request, reverse("review", args=[trace_id]))
    return _draw(request, FindingsSheet(load_record(case)), None, Remarks())


def _action(
    act: Callable[[PageRequest, FindingsSheet, ReviewForm, int], HttpResponseBase], dialog: str = ""
) -> View:
    @page(REVIEWERS, "POST")
    def view(request: PageRequest, number: int = 0, **subject: uuid.UUID) -> HttpResponseBase:
        if "check_id" in subject:
            sheet = _sheet_of_check(check_for_person(request.user, subject["check_id"]))
        else:
            sheet = FindingsSheet(load_record(case_for_person(request.user, subject["trace_id"])))
        form = ReviewForm.parse(request.POST)
        try:
            return act(request, sheet, form, number)
        except InvalidInput as error:
            return _draw(request, sheet, form, remarks_on(error, dialog), 422)
        except Refused as refusal:
            return _draw(request, sheet, form, Remarks(f"{refusal} Nothing was recorded."), 409)

    return view


def _confirmation(form: ReviewForm, label: str, precedents: list[int]) -> str:
    saved = f"Saved: “{SpotCheck.Label(label).label}”." if label else "Your findings are saved."
    if precedents:
        return f"{saved} {count_of(len(precedents), 'precedent')} will apply to the next asker."
    if form.verdicts and active_version().policy.review.reviewers > 1:
        return f"{saved} They count once a second person finds the same."
    return saved


def _submit(request: PageRequest, sheet: FindingsSheet, form: ReviewForm, _: int) -> HttpResponseBase:
    data = form.findings() | {"note": form.texts["note"]}
    label, precedents = sheet.submit(person=request.user, data=data, label=request.POST.get("label", ""))
    messages.success(request, _confirmation(form, label, precedents))
    if not sheet.check:
        url = reverse("case", args=[sheet.record.case.trace_id])
    elif following := take_next_check(request.user):
        url = reverse("spot-check", args=[following.pk])
    else:
        url = reverse("spot-checks")
    return trigger_client_event(go_to(request, url), "stopfirst:recorded", {"case": _draft_id(sheet)})


def _view_of(edit: edits.Edit, dialog: str = "") -> View:
    def act(request: PageRequest, sheet: FindingsSheet, form: ReviewForm, number: int) -> HttpResponseBase:
        editing = edits.Editing(
            request, sheet.record, form, lambda each: sheet.passages(each.findings()), number
        )
        form, focus = edit(editing)
        return _draw(request, sheet, form, Remarks(focus=focus))

    return _action(act, dialog)


submit = _action(_submit)
redraw = _view_of(edits.redraw)
add_passage = _view_of(edits.add_answer, "add")
remove_passage = _view_of(edits.remove_passage)
move_quote = _view_of(edits.move_quote)
reset_quote = _view_of(edits.reset_quote)
same_question = _view_of(edits.same_question)
