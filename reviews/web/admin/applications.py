from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef, Prefetch
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from gate.errors import InvalidInput
from reviews.access import ADMINS, actor_of, require_whole_workspace, visible_applications
from reviews.accounts.applications import remove_application, rename_application
from reviews.accounts.key_settings import limit_key, revoke_key
from reviews.accounts.keys import (
    KeyAlreadyCreated,
    create_key,
    ensure_application,
    find_application,
    new_form_token,
)
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.models import ApiKey, Application, Case, Person
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page
from reviews.web.stale_forms import STALE, is_stale


class NewKeyForm(forms.Form):
    name = forms.CharField(
        label="Application",
        max_length=80,
        help_text="Pick one, or type a new name to add it.",
        widget=forms.TextInput({"list": "application-names", "autocomplete": "off"}),
    )
    label = forms.CharField(
        label="Key's label", max_length=80, required=False, help_text="Such as production."
    )


class LimitForm(forms.Form):
    requests_per_minute = forms.IntegerField(min_value=1, max_value=10**6, required=False)


def key_from_form(request: PageRequest, name: str, holder: Application | Person) -> dict[str, object]:
    """What the page shows of the new key. For a form that is sent again, that is a warning instead."""
    token = request.POST.get("form_token", "")
    try:
        secret = create_key(name=name, holder=holder, actor=actor_of(request.user), form_token=token)
    except KeyAlreadyCreated as refusal:
        messages.warning(request, str(refusal))
        return {}
    return {"new_key": secret, "new_key_holder": str(holder)}


@page(ADMINS, "GET", "POST")
def applications(request: PageRequest) -> HttpResponseBase:
    visible = visible_applications(request.user)
    form, created = NewKeyForm(request.POST or None), dict[str, object]()
    if form.is_valid():
        name = form.cleaned_data["name"]
        if find_application(name) not in list(visible.all()):
            require_whole_workspace(request.user)
        with errors_on(form):
            holder = ensure_application(name=name, actor=actor_of(request.user))
            created = key_from_form(request, form.cleaned_data["label"] or holder.name, holder)
            form = NewKeyForm()
    listed = visible.annotate(has_cases=Exists(Case.objects.filter(application=OuterRef("pk"))))
    context = {
        "form": form,
        "form_token": new_form_token(),
        "applications": listed.prefetch_related(Prefetch("keys", ApiKey.objects.order_by("-created_at"))),
    }
    return render_forms(request, "admin/applications.html", context | created)


@page(ADMINS, "POST")
def change_application(request: PageRequest, pk: int) -> HttpResponseBase:
    require_whole_workspace(request.user)
    actor = actor_of(request.user)
    try:
        with write_transaction():
            application = get_object_or_404(Application.objects.select_for_update(), pk=pk)
            if is_stale(request, application.name):
                raise Conflict("stale", STALE)
            if request.POST.get("action") == "remove":
                remove_application(application=application, actor=actor)
                messages.success(request, f"Removed {application.name}.")
            else:
                rename_application(application=application, name=request.POST.get("name", ""), actor=actor)
                messages.success(request, f"Renamed {application.name}.")
    except Conflict as refusal:
        messages.warning(request, str(refusal))
    except InvalidInput as error:
        messages.warning(request, f"It was not renamed: {error.problem}.")
    return redirect("applications")


@page(ADMINS, "POST")
def change_key(request: PageRequest, pk: int) -> HttpResponseBase:
    keys, actor = ApiKey.objects.select_for_update(), actor_of(request.user)
    if request.user.is_limited:
        keys = keys.filter(application__in=visible_applications(request.user))
    with write_transaction():
        key, form = get_object_or_404(keys, pk=pk), LimitForm(request.POST)
        if request.POST.get("action") == "revoke":
            revoke_key(key=key, actor=actor)
            messages.success(request, f"The key {key.prefix}… is revoked.")
        elif not form.is_valid():
            raise InvalidInput("Requests a minute", "must be a whole number from 1, or empty for no limit")
        elif key.revoked_at or is_stale(request, str(key.requests_per_minute or "")):
            messages.warning(request, STALE)
        else:
            limit_key(key=key, actor=actor, **form.cleaned_data)
            messages.success(request, f"The limit of the key {key.prefix}… is saved.")
    return redirect("person", key.person_id) if key.person_id else redirect("applications")
