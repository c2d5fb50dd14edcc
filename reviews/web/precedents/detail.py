"""One precedent: what it says, where it was used, and renewing or retiring it."""

import json

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import redirect

from gate.request import MAX_NOTE_CHARS
from gate.text.phrases import count_of
from reviews import clock
from reviews.access import ADMINS, EVERYONE, REVIEWERS
from reviews.lifecycle.retire import close_allows_of, renew_precedent, retire_precedent
from reviews.models.precedents import Precedent
from reviews.policies.versions import active_version
from reviews.precedents import listing
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page

_PAGE_SIZE = 25


class _RetireForm(forms.Form):
    note = forms.CharField(
        label="Why it no longer holds",
        max_length=MAX_NOTE_CHARS,
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
        help_text="For colleagues. Applications never see it.",
    )
    close_allows = forms.BooleanField(required=False)


def _draw(request: PageRequest, row: Precedent, form: _RetireForm) -> HttpResponseBase:
    cases = listing.cases_using(row, request.user)
    newest_first = cases.select_related("text").order_by("-pk")
    context = {
        "precedent": row,
        "kept": json.loads(row.kept) if row.kept else None,
        "wordings": listing.visible_wordings(request.user).filter(precedent=row).select_related("added_by"),
        "listing": Paginator(newest_first, _PAGE_SIZE).get_page(request.GET.get("page")),
        "open_allows": listing.open_allows(cases).count(),
        "renewed_until": clock.now() + active_version().policy.precedents.lifetime,
        "form": form,
    }
    return render_forms(request, "precedents/detail.html", context)


def _closed_sentence(closed: list[str]) -> str:
    return f"Closed {count_of(len(closed), 'open ALLOW')}."


@page(EVERYONE)
def precedent(request: PageRequest, precedent_id: int) -> HttpResponseBase:
    return _draw(request, listing.precedent_for_person(request.user, precedent_id), _RetireForm())


@page(REVIEWERS, "POST")
def renew(request: PageRequest, precedent_id: int) -> HttpResponseBase:
    renew_precedent(precedent=listing.precedent_for_person(request.user, precedent_id), person=request.user)
    messages.success(request, f"Precedent {precedent_id} is renewed.")
    return redirect("precedent", precedent_id)


@page(REVIEWERS, "POST")
def retire(request: PageRequest, precedent_id: int) -> HttpResponseBase:
    row, form = listing.precedent_for_person(request.user, precedent_id), _RetireForm(request.POST)
    if form.is_valid() and row.is_live:
        with errors_on(form):
            closed = retire_precedent(precedent=row, person=request.user, **form.cleaned_data)
            retired = f"Precedent {row.pk} is retired, and no later request will use it."
            messages.success(request, f"{retired} {_closed_sentence(closed)}" if closed else retired)
    elif not row.is_live:
        messages.warning(request, f"Precedent {row.pk} had already ended.")
    return _draw(request, row, form) if form.errors else redirect("precedent", row.pk)


@page(ADMINS, "POST")
def close_allows(request: PageRequest, precedent_id: int) -> HttpResponseBase:
    row = listing.precedent_for_person(request.user, precedent_id)
    note = row.note or f"It rested on precedent {row.pk}."
    messages.success(
        request, _closed_sentence(close_allows_of(precedent=row, person=request.user, note=note))
    )
    return redirect("precedent", row.pk)
