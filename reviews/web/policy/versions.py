"""The list of versions, the editor, and a version's own page."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import redirect, render

from gate.policy import KEYS, PolicyError
from reviews import clock
from reviews.access import actor_of
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.models import PolicyVersion, Workspace
from reviews.models.policies import Preview
from reviews.policies.diff import diff_hunks
from reviews.policies.history import same_judge
from reviews.policies.judges import parse_from_browser, require_working_judge, trial_failure
from reviews.policies.previews import expected_load
from reviews.policies.rollout import open_rollout
from reviews.policies.versions import (
    activate_version,
    activation_history,
    active_version,
    current_workspace,
    rollback_ids,
    store_version,
)
from reviews.web.pages import PageRequest
from reviews.web.policy.forms import DraftForm, ReplayForm, ShadowForm
from reviews.web.policy.shared import find_version, policy_page
from reviews.web.stale_forms import fingerprint, is_stale


def what_is_in_use() -> str:
    """A fingerprint of what a change of version or of canary share would replace."""
    workspace, rollout = current_workspace(), open_rollout()
    return fingerprint(workspace.active_id, workspace.canary_share, rollout and rollout.pk)


@contextmanager
def unless_stale(request: PageRequest) -> Iterator[None]:
    with write_transaction():
        Workspace.objects.select_for_update().get()
        if is_stale(request, what_is_in_use()):
            detail = "Nothing was changed, because the policy in use changed after you opened the page."
            raise Conflict("stale_form", detail)
        yield


def version_statuses() -> dict[str, Any]:
    """What the templates need to label any version, and its button for activating it."""
    history = activation_history()
    earlier_ids = rollback_ids(history)
    return {
        "active": active_version(),
        "rollout": open_rollout(),
        "opened_as": what_is_in_use(),
        "were_active": set(history),
        "earlier_ids": earlier_ids,
        "previous": find_version(earlier_ids[-1]) if earlier_ids else None,
        "replaced": find_version(history[-2]) if len(history) > 1 else None,
    }


@policy_page()
def versions(request: PageRequest) -> HttpResponseBase:
    listing = Paginator(PolicyVersion.objects.defer("text").order_by("-pk"), 30).get_page(
        request.GET.get("page")
    )
    load = expected_load(Preview.objects.filter(created_at__gte=clock.now() - timedelta(days=7)))
    return render(request, "policy/versions.html", version_statuses() | {"listing": listing, "load": load})


@policy_page()
def version(request: PageRequest, pk: int) -> HttpResponseBase:
    shown, context = find_version(pk), version_statuses()
    other = context["replaced"] if shown == context["active"] else context["active"]
    context |= {
        "version": shown,
        "other": other,
        "hunks": diff_hunks(other.text, shown.text) if other else [],
        "replays": shown.replays.order_by("-pk")[:5],
        "replay_form": ReplayForm(),
        "shadow_form": ShadowForm(),
    }
    return render(request, "policy/version.html", context)


def changes_from_active(text: str) -> dict[str, Any]:
    active = active_version()
    try:
        policy = parse_from_browser(text)
    except PolicyError as error:
        return {"active": active, "error": error}
    has_new_judge = not same_judge(policy.judge, active.policy.judge)
    return {"active": active, "hunks": diff_hunks(active.text, text), "has_new_judge": has_new_judge}


def editor_page(request: PageRequest, base: PolicyVersion, text: str, form: DraftForm) -> HttpResponseBase:
    keys = [
        (key.path, "" if key.default in (None, "") else json.dumps(key.default), key.help) for key in KEYS
    ]
    context = {"form": form, "text": text, "base": base, "keys": keys} | changes_from_active(text)
    return render(request, "policy/edit.html", context, status=422 if form.is_bound else 200)


def save_draft(request: PageRequest, text: str, note: str) -> HttpResponseBase:
    parse_from_browser(text)
    draft = store_version(text=text, actor=actor_of(request.user), note=note)
    messages.success(
        request, f"Saved as {draft.label}. It judges nothing until you roll it out or activate it."
    )
    return redirect("policy-version", draft.pk)


@policy_page("GET", "POST")
def edit(request: PageRequest, pk: int) -> HttpResponseBase:
    base = find_version(pk)
    if request.method != "POST":
        return editor_page(request, base, base.text, DraftForm())
    form = DraftForm(request.POST)
    is_valid = form.is_valid()
    text = form.cleaned_data.get("text", request.POST.get("text", ""))
    changes = changes_from_active(text)
    if request.htmx:
        return render(request, "policy/edit.html#review", changes)
    if not is_valid or "error" in changes:
        return editor_page(request, base, text, form)
    return save_draft(request, text, form.cleaned_data["note"])


@policy_page("POST")
def try_judge(request: PageRequest, pk: int) -> HttpResponseBase:
    chosen = find_version(pk)
    if failure := trial_failure(chosen.policy):
        messages.error(request, f"The judge of {chosen.label} failed a trial: {failure}")
    else:
        messages.success(request, f"The judge of {chosen.label} works.")
    return redirect("policy-version", pk)


@policy_page("POST")
def activate(request: PageRequest, pk: int) -> HttpResponseBase:
    chosen = find_version(pk)
    try:
        require_working_judge(chosen)
        with unless_stale(request):
            ended = activate_version(version=chosen, actor=actor_of(request.user))
    except Conflict as refusal:
        messages.error(request, str(refusal))
        return redirect("policy-version", pk)
    messages.success(
        request, f"{chosen.label} is active. Open cases keep the version that they started with."
    )
    if ended:
        messages.warning(request, f"The {ended.stage} of {ended.version.label} has ended.")
    return redirect("policy")
