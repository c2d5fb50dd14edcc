from django import forms
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from gate.errors import InvalidInput
from reviews.access import ADMINS, actor_of, require_whole_workspace, visible_applications
from reviews.accounts.key_settings import limit_key, revoke_key
from reviews.accounts.keys import create_key, ensure_application
from reviews.models import ApiKey
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page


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


@page(ADMINS, "GET", "POST")
def applications(request: PageRequest) -> HttpResponseBase:
    visible, actor = visible_applications(request.user), actor_of(request.user)
    form, new_key = NewKeyForm(request.POST or None), None
    if form.is_valid():
        name = form.cleaned_data["name"]
        if not visible.filter(name=name).exists():
            require_whole_workspace(request.user)
        with errors_on(form):
            holder = ensure_application(name=name, actor=actor)
            new_key = create_key(name=form.cleaned_data["label"] or name, holder=holder, actor=actor)
            form = NewKeyForm()
    listed = visible.prefetch_related(Prefetch("keys", ApiKey.objects.order_by("-created_at")))
    return render_forms(
        request, "admin/applications.html", {"form": form, "applications": listed, "new_key": new_key}
    )


@page(ADMINS, "POST")
def change_key(request: PageRequest, pk: int) -> HttpResponseBase:
    keys = ApiKey.objects.all()
    if request.user.is_limited:
        keys = keys.filter(application__in=visible_applications(request.user))
    key, actor = get_object_or_404(keys, pk=pk), actor_of(request.user)
    if request.POST.get("action") == "revoke":
        revoke_key(key=key, actor=actor)
        messages.success(request, f"The key {key.prefix}… is revoked.")
    else:
        form = LimitForm(request.POST)
        if not form.is_valid():
            raise InvalidInput("Requests a minute", "must be a whole number from 1, or empty for no limit")
        limit_key(key=key, actor=actor, **form.cleaned_data)
        messages.success(request, f"The limit of the key {key.prefix}… is saved.")
    return redirect("person", key.person_id) if key.person_id else redirect("applications")
