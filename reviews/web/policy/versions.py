"""The list of versions, the editor, and a version's own page."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import redirect, render

from gate.policy import PolicyError, parse_policy
from reviews import clock
from reviews.access import actor_of
from reviews.models import PolicyVersion
from reviews.models.policies import Preview
from reviews.policies.diff import diff_hunks
from reviews.policies.previews import expected_load
from reviews.policies.rollout import open_rollout
from reviews.policies.versions import activate_version, activation_history, active_version, store_version
from reviews.web.pages import PageRequest
from reviews.web.policy.forms import DraftForm, ReplayForm, ShadowForm
from reviews.web.policy.shared import find_version, policy_page


def standing() -> dict[str, Any]:
    """What `policy/status.html` needs to say where any version stands."""
    history = activation_history()
    return {
        "active": active_version(),
        "rollout": open_rollout(),
        "were_active": set(history),
        "previous": find_version(history[-2]) if len(history) > 1 else None,
    }


@policy_page()
def versions(request: PageRequest) -> HttpResponseBase:
    listing = Paginator(PolicyVersion.objects.defer("text").order_by("-pk"), 30).get_page(
        request.GET.get("page")
    )
    load = expected_load(Preview.objects.filter(created_at__gte=clock.now() - timedelta(days=7)))
    return render(request, "policy/versions.html", standing() | {"listing": listing, "load": load})


@policy_page()
def version(request: PageRequest, pk: int) -> HttpResponseBase:
    shown, context = find_version(pk), standing()
    other = context["previous"] if shown == context["active"] else context["active"]
    context |= {
        "version": shown,
        "other": other,
        "hunks": diff_hunks(other.text, shown.text) if other else [],
        "replays": shown.replays.order_by("-pk")[:5],
        "replay_form": ReplayForm(),
        "shadow_form": ShadowForm(),
    }
    return render(request, "policy/version.html", context)


def _review(text: str) -> dict[str, Any]:
    active = active_version()
    try:
        parse_policy(text)
    except PolicyError as error:
        return {"active": active, "error": error}
    return {"active": active, "hunks": diff_hunks(active.text, text)}


@policy_page("GET", "POST")
def edit(request: PageRequest, pk: int) -> HttpResponseBase:
    base = find_version(pk)
    if request.method != "POST":
        context = {"form": DraftForm(), "text": base.text, "base": base}
        return render(request, "policy/edit.html", context | _review(base.text))
    form = DraftForm(request.POST)
    is_valid = form.is_valid()
    text = form.cleaned_data.get("text", request.POST.get("text", ""))
    context = {"form": form, "text": text, "base": base} | _review(text)
    if request.htmx:
        return render(request, "policy/edit.html#review", context)
    if not is_valid or "error" in context:
        return render(request, "policy/edit.html", context, status=422)
    draft = store_version(text=text, actor=actor_of(request.user), note=form.cleaned_data["note"])
    messages.success(
        request, f"Saved as {draft.label}. It judges nothing until you roll it out or activate it."
    )
    return redirect("policy-version", draft.pk)


@policy_page("POST")
def activate(request: PageRequest, pk: int) -> HttpResponseBase:
    chosen = find_version(pk)
    activate_version(version=chosen, actor=actor_of(request.user))
    messages.success(
        request, f"{chosen.label} is active. Open cases keep the version that they started with."
    )
    return redirect("policy")
