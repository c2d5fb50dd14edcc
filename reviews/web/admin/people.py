from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from reviews.access import ADMINS, EVERYONE, actor_of, require_whole_workspace
from reviews.accounts.keys import create_key
from reviews.accounts.people import add_person, change_person, set_password
from reviews.models import Application, Person, Role
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page


def _new_password(label: str) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, max_length=200, widget=widget)


class NewPersonForm(forms.Form):
    name = forms.CharField(label="Username", max_length=150, widget=forms.TextInput({"autocomplete": "off"}))
    role = forms.ChoiceField(label="Role", choices=Role.choices)
    password = _new_password("Password")


class PersonForm(forms.Form):
    role = forms.ChoiceField(label="Role", choices=Role.choices)
    email = forms.EmailField(
        label="Email", required=False, max_length=254, help_text="For deadline reminders."
    )
    is_active = forms.BooleanField(label="Can sign in and use their keys", required=False)
    is_limited = forms.BooleanField(label="Limit to the applications ticked below", required=False)
    applications = forms.ModelMultipleChoiceField(
        Application.objects.order_by("name"),
        label="Applications",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("applications") and not self.cleaned_data["is_limited"]:
            raise forms.ValidationError(
                "Applications are ticked but the limit is off. Turn it on, or untick them."
            )
        return self.cleaned_data


class PasswordForm(forms.Form):
    password = _new_password("New password")


class OwnPasswordForm(PasswordForm):
    field_order = ["current", "password"]
    current = forms.CharField(
        label="Current password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


@page(ADMINS, "GET", "POST")
def people(request: PageRequest) -> HttpResponseBase:
    require_whole_workspace(request.user)
    form = NewPersonForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            added = add_person(**form.cleaned_data, actor=actor_of(request.user))
            messages.success(request, f"Added {added.username}.")
            return redirect("person", added.pk)
    everyone = Person.objects.prefetch_related("applications").order_by("-is_active", "username")
    return render_forms(request, "admin/people.html", {"form": form, "people": everyone})


@page(ADMINS, "GET", "POST")
def person(request: PageRequest, pk: int) -> HttpResponseBase:
    require_whole_workspace(request.user)
    subject, actor = get_object_or_404(Person, pk=pk), actor_of(request.user)
    action = request.POST.get("action")
    current = {name: getattr(subject, name) for name in ("role", "email", "is_active", "is_limited")}
    current["applications"] = subject.applications.all()
    form = PersonForm(request.POST if action == "save" else None, initial=current)
    password_form = PasswordForm(request.POST if action == "password" else None)
    if form.is_valid():
        with errors_on(form):
            typed = dict(form.cleaned_data)
            typed["applications"] = list(typed["applications"]) if typed.pop("is_limited") else None
            change_person(person=subject, actor=actor, **typed)
            messages.success(request, f"Saved {subject.username}.")
            return redirect("home" if subject == request.user else "people")
    if password_form.is_valid():
        with errors_on(password_form):
            set_password(person=subject, actor=actor, **password_form.cleaned_data)
            messages.success(
                request, f"{subject.username} has a new password, and was signed out everywhere."
            )
            return redirect("person", pk)
    context = {
        "person": subject,
        "form": form,
        "password_form": password_form,
        "new_key": create_key(name="queue", holder=subject, actor=actor) if action == "key" else None,
        "keys": subject.keys.order_by("-created_at"),
    }
    return render_forms(request, "admin/person.html", context)


@page(EVERYONE, "GET", "POST")
def account(request: PageRequest) -> HttpResponseBase:
    form = OwnPasswordForm(request.POST or None)
    if form.is_valid() and not request.user.check_password(form.cleaned_data["current"]):
        form.add_error("current", "That is not your current password.")
    if form.is_valid():
        with errors_on(form):
            set_password(
                person=request.user, password=form.cleaned_data["password"], actor=actor_of(request.user)
            )
            update_session_auth_hash(request, request.user)
            messages.success(request, "Your password is changed.")
            return redirect("account")
    return render_forms(request, "admin/account.html", {"form": form})
