"""The Gaps page, and one gap with the ways to close it."""

import uuid
from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from gate.errors import InvalidInput
from gate.fields import format_time
from gate.request import MAX_PASSAGE_CHARS
from gate.text.phrases import count_of
from reviews.access import EVERYONE, REVIEWERS, case_for_person, require_role
from reviews.analytics import closing_gaps
from reviews.analytics.gaps import Gap, GapQuestion, find_gaps
from reviews.analytics.selection import TrafficSelection
from reviews.ledger.record import load_records
from reviews.models import Case
from reviews.models.analytics import OutOfScope
from reviews.policies.versions import active_version
from reviews.web.analytics.filter_bar import filtered, selection_of
from reviews.web.forms import render_forms
from reviews.web.pages import PageRequest, csv_download, page

_DEFAULT_RANGE = "90d"
_MENUS = ("application", "queue")
_GAPS_A_PAGE = 25
_WORDINGS_SHOWN = 100
_CASES_READ = 10  # for the passages that a reviewer may accept


class PassageForm(forms.Form):
    use_required_attribute = False  # it shares its <form> with other actions

    text = forms.CharField(
        label="Passage", max_length=MAX_PASSAGE_CHARS, widget=forms.Textarea({"rows": 4, "dir": "auto"})
    )
    source = forms.CharField(
        label="Source", max_length=2000, help_text="Where this comes from, such as a document or a person."
    )


def _shows_out_of_scope(request: PageRequest) -> bool:
    return request.GET.get("show") == "out-of-scope"


def _last_cases(questions: Sequence[GapQuestion]) -> list[Case]:
    ids = [question.last_case_id for question in questions]
    cases = Case.objects.select_related("application", "policy_version").in_bulk(ids)
    return [cases[pk] for pk in ids]


@page(EVERYONE)
@filtered("Gaps", _DEFAULT_RANGE, menus=_MENUS, with_search=True, cases_only=True)
def gaps(request: PageRequest, selection: TrafficSelection, bar: dict[str, Any]) -> HttpResponse:
    found = find_gaps(selection, out_of_scope=_shows_out_of_scope(request))
    listing = Paginator(found.groups, _GAPS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "bar": bar,
        "found": found,
        "listing": listing,
        "rows": list(zip(listing, _last_cases([gap.questions[0] for gap in listing]), strict=True)),
        "times_asked": sum(gap.times_asked for gap in found.groups),
        "out_of_scope": _shows_out_of_scope(request),
    }
    return render(request, "documents/gaps.html", context)


@page(EVERYONE)
def export(request: PageRequest) -> HttpResponse:
    selection = selection_of(request, _DEFAULT_RANGE, cases_only=True)
    groups = find_gaps(selection, out_of_scope=_shows_out_of_scope(request)).groups
    rows = (
        [
            rank,
            gap.times_asked,
            selection.applications[q.application_id],
            q.text,
            q.times_asked,
            format_time(q.last_asked),
        ]
        for rank, gap in enumerate(groups, 1)
        for q in gap.questions
    )
    header = ("gap", "gap_times_asked", "application", "question", "times_asked", "last_asked")
    return csv_download("gaps.v1", header, rows)


def _report(request: PageRequest, closing: closing_gaps.Closing) -> None:
    if closing.covered:
        messages.success(
            request, f"From now on, this passage covers {count_of(closing.covered, 'question')}."
        )
    if closing.recorded_only:
        is_off = active_version().policy.precedents.reuse == "off"
        why = "the policy has precedents switched off" if is_off else "a second reviewer must accept it too"
        messages.warning(request, f"Your finding is recorded, but the gap stays open: {why}.")
    if closing.skipped:
        skipped = count_of(closing.skipped, "question")
        messages.warning(request, f"The passage was not copied to {skipped} from another role or context.")


def _close(request: PageRequest, found: Gap, form: PassageForm) -> None:
    require_role(request.user, REVIEWERS)
    action, person, ticked = request.POST.get("action", ""), request.user, request.POST.getlist("question")
    cases = _last_cases([q for q in found.questions if q.key in ticked or action.endswith("_all")])
    if not cases:
        raise InvalidInput("", "Tick at least one question.")
    if action == "write":
        _report(request, closing_gaps.write_passage(cases=cases, person=person, **form.cleaned_data))
    elif action in ("mark", "mark_all"):
        closing_gaps.mark_out_of_scope(cases=cases, person=person)
        messages.success(request, f"Marked {count_of(len(cases), 'question')} as out of scope.")
    elif action in ("restore", "restore_all"):
        closing_gaps.restore_to_scope(cases=cases, person=person)
        messages.success(request, f"Put {count_of(len(cases), 'question')} back among the gaps.")
    elif chosen := next((c for c in _candidates(found) if c.key == request.POST.get("accept")), None):
        _report(
            request, closing_gaps.accept_passage(records=load_records(cases), candidate=chosen, person=person)
        )
    else:
        raise InvalidInput("", "That passage is no longer among this gap's. Choose again.")


def _candidates(found: Gap) -> list[closing_gaps.CandidatePassage]:
    return closing_gaps.candidates(load_records(_last_cases(found.questions[:_CASES_READ])))


@page(EVERYONE, "GET", "POST")
@filtered("Gaps", _DEFAULT_RANGE, menus=_MENUS, with_search=True, cases_only=True)
def gap(
    request: PageRequest, selection: TrafficSelection, bar: dict[str, Any], trace_id: uuid.UUID
) -> HttpResponseBase:
    """The gap that this case's question is in."""
    case, out_of_scope = case_for_person(request.user, trace_id), _shows_out_of_scope(request)
    asked, back = (case.application_id, case.question_key), f"{reverse('gaps')}?{request.GET.urlencode()}"
    groups = find_gaps(selection, out_of_scope=out_of_scope).groups
    found = next((g for g in groups if any((q.application_id, q.key) == asked for q in g.questions)), None)
    is_writing = request.POST.get("action") == "write"
    if not found and not is_writing:
        messages.info(request, "That question is no longer on this list.")
        return redirect(back)
    form, problem = PassageForm(request.POST if is_writing else None), ""
    if not found:
        problem = "Nothing was saved: someone has closed this gap meanwhile."
    elif request.method == "POST" and not form.errors:
        try:
            _close(request, found, form)
            return redirect(back)
        except InvalidInput as error:
            problem = f"Nothing was saved. {error}"
    shown = found.questions[:_WORDINGS_SHOWN] if found else []
    marks = OutOfScope.objects.filter(
        application=case.application_id, question_key__in=[q.key for q in shown]
    )
    marked = {mark.question_key: mark for mark in marks.select_related("marked_by")}
    narrowed = {"application": case.application.name, "unanswered": "yes"}
    context = {
        "gap": found,
        "case": case,
        "back": back,
        "wordings": [
            (q, selection.query_with_range({**narrowed, "question": q.key}), marked.get(q.key)) for q in shown
        ],
        "ticked": request.POST.getlist("question")
        if request.method == "POST"
        else [q.key for q in shown[:1]],
        "candidates": _candidates(found) if found and not out_of_scope else [],
        "out_of_scope": out_of_scope,
        "reuse_is_off": active_version().policy.precedents.reuse == "off",
        "form": form,
        "problem": problem,
    }
    response = render_forms(request, "documents/gap.html", context)
    response.status_code = 422 if problem else response.status_code
    return response
