"""An admin withdraws a passage or a source, sees who was answered from it, and can undo it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from gate.decision.events import EventName
from gate.fields import clean_text, format_time
from gate.request import MAX_NOTE_CHARS
from gate.text.phrases import count_of
from reviews.access import ADMINS, case_for_person, visible_applications, visible_cases
from reviews.errors import NotFound
from reviews.ledger.record import load_record, load_records
from reviews.ledger.views import ERASED
from reviews.lifecycle.withdraw_passages import Withdrawn, undo_withdrawal, withdraw_passage, withdraw_source
from reviews.models import Case, CasePassage
from reviews.precedents.listing import open_allows
from reviews.precedents.withdrawals import answered_cases, visible_withdrawals, withdrawal_for_person
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, csv_download, page

_A_PAGE = 50
_EXPORTED_TOGETHER = 500


class WithdrawalForm(forms.Form):
    note = forms.CharField(
        label="Reason",
        max_length=MAX_NOTE_CHARS,
        widget=forms.Textarea({"rows": 2, "dir": "auto", "autofocus": True}),
    )


def _target(request: PageRequest) -> tuple[dict[str, Any], QuerySet[CasePassage], Callable[..., Withdrawn]]:
    """What the address names: its description, its passages, and the operation that withdraws it."""
    given = {name: clean_text(value) for name, value in request.GET.dict().items()}
    if "case" in given:
        case = case_for_person(request.user, given["case"])
        passages = case.passages.filter(evidence_id=given.get("passage", ""))
        if not (row := passages.first()):
            raise NotFound("passage")
        text = next(p.text for p in load_record(case).request.evidence if p.evidence_id == row.evidence_id)
        shown = {"application": case.application, "source": row.source, "text": text}
        return shown, passages, partial(withdraw_passage, case=case, evidence_id=row.evidence_id)
    application = visible_applications(request.user).filter(name=given.get("application", "")).first()
    if not application or not (source := given.get("source")):
        raise NotFound("source")
    passages = CasePassage.objects.filter(case__application=application, source=source)
    shown = {"application": application, "source": source}
    return shown, passages, partial(withdraw_source, application=application, source=source)


@page(ADMINS, "GET", "POST")
def withdraw(request: PageRequest) -> HttpResponseBase:
    """GET says what withdrawing would touch, and POST does it."""
    shown, passages, operation = _target(request)
    form = WithdrawalForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            done = operation(person=request.user, note=form.cleaned_data["note"])
            messages.success(request, f"Withdrawn. This closed {count_of(len(done.closed), 'open ALLOW')}.")
            return redirect("withdrawal", done.withdrawal.pk)
    keys = passages.values("text_key")
    accepted = CasePassage.objects.filter(text_key__in=keys, verdict="ACCEPT").values("case")
    resting = visible_cases(request.user).filter(application=shown["application"], pk__in=accepted)
    counts = {
        "texts": keys.distinct().count(),
        "answered": resting.exclude(consumed_at=None).count(),
        "open_allows": open_allows(resting).count(),
    }
    return render_forms(request, "documents/withdraw.html", shown | counts | {"form": form})


@page(ADMINS)
def withdrawals(request: PageRequest) -> HttpResponse:
    listing = Paginator(visible_withdrawals(request.user), _A_PAGE).get_page(request.GET.get("page"))
    return render(request, "documents/withdrawals.html", {"listing": listing})


def _askers(cases: Sequence[Case]) -> Iterator[tuple[Case, str, str, str]]:
    """Each case with its question, its asker's id and its chat's id."""
    for record in load_records(cases, [EventName.RUN_START]):
        asked = record.start.request
        asker = (asked.get("requester") or {}).get("id") or ""
        yield record.case, asked.get("user_query", ERASED), asker, asked.get("conversation_id") or ""


@page(ADMINS)
def withdrawal(request: PageRequest, pk: int) -> HttpResponse:
    found = withdrawal_for_person(request.user, pk)
    listing = Paginator(answered_cases(found, request.user).reverse(), _A_PAGE).get_page(
        request.GET.get("page")
    )
    context = {"withdrawal": found, "listing": listing, "answered": list(_askers(list(listing)))}
    return render(request, "documents/withdrawal.html", context)


@page(ADMINS)
def export(request: PageRequest, pk: int) -> HttpResponse:
    answered = answered_cases(withdrawal_for_person(request.user, pk), request.user)
    rows = (
        [case.request_id, case.consumed_at and format_time(case.consumed_at), asker, chat, question]
        for batch in Paginator(answered, _EXPORTED_TOGETHER)
        for case, question, asker, chat in _askers(list(batch))
    )
    header = ("request_id", "answered_at", "requester_id", "conversation_id", "user_query")
    return csv_download(f"withdrawal-{pk}.v1", header, rows)


@page(ADMINS, "POST")
def undo(request: PageRequest, pk: int) -> HttpResponseBase:
    undo_withdrawal(withdrawal=withdrawal_for_person(request.user, pk), person=request.user)
    messages.success(request, "Later requests may use these passages again.")
    return redirect("withdrawal", pk)
