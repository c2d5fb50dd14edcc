from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from gate.decision.events import EventName
from reviews.access import ADMINS, actor_of, require_whole_workspace
from reviews.compliance.checks import restore_triggers, run_checks
from reviews.compliance.retention import (
    MAX_RETENTION_DAYS,
    cases_past_retention,
    retention_days,
    set_retention,
)
from reviews.compliance.setup import describe_setup, public_key_if_readable
from reviews.compliance.verifications import (
    advance_verification,
    latest_report,
    running_report,
    start_verification,
)
from reviews.errors import NotFound
from reviews.ledger.record import load_records
from reviews.ledger.seal import newest_checkpoint, signed_form
from reviews.models import Case
from reviews.web.forms import render_forms
from reviews.web.ledger.case_tools import download
from reviews.web.pages import PageRequest, go_to, page
from reviews.web.stale_forms import STALE, is_stale


class RetentionForm(forms.Form):
    days = forms.IntegerField(
        label="Days after a case closes",
        help_text="Leave it empty to keep text for ever.",
        min_value=1,
        max_value=MAX_RETENTION_DAYS,
        required=False,
    )


@page(ADMINS)
def checklist(request: PageRequest) -> HttpResponseBase:
    require_whole_workspace(request.user)
    report = latest_report()
    checks = run_checks(report, is_serving=True)
    context = {
        "checks": checks,
        "failures": sum(check.status == "fail" for check in checks),
        "report": report,
        "running": running_report(),
        "checkpoint": newest_checkpoint(),
        "public_key": public_key_if_readable(),
        "setup": describe_setup(),
    }
    return render(request, "ledger/compliance.html", context)


@page(ADMINS, "GET", "POST")
def verify(request: PageRequest) -> HttpResponseBase:
    """POST starts a verification, and GET is polled for its progress."""
    require_whole_workspace(request.user)
    if request.method == "POST":
        start_verification(actor=actor_of(request.user))
        advance_verification(seconds=2)
        messages.info(request, f"The verification {'has started' if running_report() else 'is finished'}.")
    elif request.htmx and (running := running_report()):
        return render(request, "ledger/compliance.html#progress", {"running": running})
    return go_to(request, reverse("compliance"))


@page(ADMINS, "POST")
def restore(request: PageRequest) -> HttpResponseBase:
    require_whole_workspace(request.user)
    restore_triggers(actor=actor_of(request.user))
    messages.success(request, "The triggers are in place. Verify the ledger, since it was unguarded.")
    return redirect("compliance")


@page(ADMINS, "GET", "POST")
def retention(request: PageRequest) -> HttpResponseBase:
    require_whole_workspace(request.user)
    current, to_confirm = retention_days(), None
    form = RetentionForm(request.POST if request.method == "POST" else None, initial={"days": current})
    if form.is_bound and is_stale(request, str(current or "")):
        messages.error(request, STALE)
        return redirect("retention")
    if form.is_valid():
        days = form.cleaned_data["days"]
        # A typing mistake could erase years of text, so the period is confirmed first.
        if days and request.POST.get("confirmed") != str(days):
            to_confirm = {"days": days, "cases": cases_past_retention(days).count()}
        else:
            set_retention(days=days, actor=actor_of(request.user))
            messages.success(
                request, "The retention period is saved." if days else "Text is now kept for ever."
            )
            return redirect("retention")
    held = Case.objects.filter(legal_hold=True).select_related("application").order_by("-pk")
    listing = Paginator(held, 50).get_page(request.GET.get("page"))
    holds = [
        (record.case, record.entries[-1]) for record in load_records(list(listing), [EventName.LEGAL_HOLD])
    ]
    context = {"form": form, "to_confirm": to_confirm, "listing": listing, "holds": holds, "days": current}
    return render_forms(request, "ledger/retention.html", context)


@page(ADMINS)
def public_key(request: PageRequest) -> HttpResponseBase:
    if not (key := public_key_if_readable()):
        raise NotFound("key")
    return download(key, "stopfirst-public-key.txt", "text/plain")


@page(ADMINS)
def checkpoint(request: PageRequest) -> HttpResponseBase:
    require_whole_workspace(request.user)
    if not (newest := newest_checkpoint()):
        raise NotFound("checkpoint")
    return download(signed_form(newest).to_json(), f"{newest.number:09}.json")
