"""A request typed by hand."""

import re
import secrets
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path

from gate.errors import InvalidInput, JudgeBusy
from gate.request import MAX_PASSAGES, parse_request
from reviews import wording
from reviews.access import REVIEWERS, actor_of, visible_applications, visible_cases
from reviews.accounts.keys import ensure_application
from reviews.lifecycle.submit import DuplicateRequest, submit_request
from reviews.models import Case, Person
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page, wants_fragment

_OWN_APPLICATION = "dashboard"
_PASSAGES_AT_FIRST = 2


class RequestForm(forms.Form):
    user_query = forms.CharField(
        label="Question", widget=forms.Textarea({"rows": 2, "dir": "auto", "autofocus": True})
    )
    application = forms.ChoiceField(label="Application")
    route_reason = forms.ChoiceField(
        label="Sent because", choices=wording.ROUTE_REASONS, initial="uncertainty_high"
    )
    role = forms.CharField(label="Asker's role (optional)", required=False)
    # Filled in when the form is shown, so that a double submit makes one case.
    request_id = forms.CharField(label="Request id", initial=lambda: f"web-{secrets.token_hex(4)}")
    permission_to_answer = forms.BooleanField(
        label="There is permission to answer", required=False, initial=True
    )
    is_decision_request = forms.BooleanField(label="It asks for a decision", required=False)

    def __init__(self, person: Person, data: Any = None) -> None:
        super().__init__(data)
        names = [application.name for application in visible_applications(person)]
        names = names if person.is_limited else list(dict.fromkeys([_OWN_APPLICATION, *names]))
        self.fields["application"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]


def _typed_passages(request: PageRequest) -> list[dict[str, str]]:
    pairs = zip(request.POST.getlist("text"), request.POST.getlist("source"), strict=False)
    return [{"text": text.replace("\r\n", "\n"), "source": source} for text, source in pairs]


def _beside_its_field(error: InvalidInput, passages: list[dict[str, str]]) -> InvalidInput:
    """The API names a passage by its place among those sent, but the form counts blank ones too."""
    if not (named := re.match(r"evidence\[(\d+)\](\.source)?", error.field)):
        return InvalidInput("role", error.problem) if error.field.startswith("requester") else error
    number = [n for n, passage in enumerate(passages, 1) if passage["text"].strip()][int(named[1])]
    passages[number - 1]["problem"] = (
        f"{'Source of passage' if named[2] else 'Passage'} {number} {error.problem}."
    )
    return InvalidInput("", f"Nothing was sent. Correct passage {number} below.")


def _submit(person: Person, typed: dict[str, Any], passages: list[dict[str, str]]) -> Case:
    fields = {key: value for key, value in typed.items() if key not in ("application", "role")}
    fields["requester"] = {"role": typed["role"]} if typed["role"] else None
    fields["evidence"] = [p | {"source": p["source"] or None} for p in passages if p["text"].strip()]
    try:
        parsed = parse_request(fields)
    except InvalidInput as error:
        raise _beside_its_field(error, passages) from None
    application = ensure_application(name=typed["application"], actor=actor_of(person))
    try:
        return submit_request(application=application, request=parsed, by=person).case
    except DuplicateRequest as duplicate:
        if not duplicate.same:
            raise InvalidInput("request_id", "is already used by a different request") from None
        return duplicate.same.case
    except JudgeBusy:
        raise InvalidInput("", "The judge is busy. Nothing was stored; try again in a moment.") from None


@page(REVIEWERS, "GET", "POST")
def new_request(request: PageRequest) -> HttpResponseBase:
    passages = _typed_passages(request) or [{"text": "", "source": ""}] * _PASSAGES_AT_FIRST
    if "add_passage" in request.POST:
        passages = [*passages, {"text": "", "source": ""}][:MAX_PASSAGES]
        if wants_fragment(request):
            return render(request, "submit.html#passages", {"passages": passages, "focus_last": True})
    form = RequestForm(request.user, request.POST or None)
    if "add_passage" not in request.POST and form.is_valid():
        with errors_on(form):
            case = _submit(request.user, form.cleaned_data, passages)
            messages.info(request, f"The gate said {case.judgment}: {case.reason_label.lower()}.")
            if visible_cases(request.user).filter(pk=case.pk).exists():
                return redirect("case", case.trace_id)
            messages.info(request, "The case went to a private queue, so you can't open it.")
            return redirect("submit")
    return render_forms(request, "submit.html", {"form": form, "passages": passages})


urlpatterns = [path("submit/", new_request, name="submit")]
