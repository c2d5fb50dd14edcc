from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect

from reviews.access import (
    ADMINS,
    EVERYONE,
    actor_of,
    own_queues,
    private_queues,
    queue_names,
    require_whole_workspace,
)
from reviews.accounts.keys import new_form_token
from reviews.accounts.people import add_person, change_person, set_password
from reviews.db import write_transaction
from reviews.models import Application, Person, Role
from reviews.queue.members import set_queues
from reviews.web.admin.applications import key_from_form
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page
from reviews.web.stale_forms import STALE, fingerprint, is_stale


def _new_password(label: str) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, max_length=200, widget=widget)


def _queue_choices(memberships: list[str]) -> list[tuple[str, str]]:
    """A private queue that the policy has dropped is listed too, since its cases are still for members."""
    active, private = queue_names(), private_queues()
    choices = []
    for name in dict.fromkeys([*active, *sorted(private), *memberships]):
        remarks = ["private"] * (name in private) + ["not in the active policy"] * (name not in active)
        choices.append((name, f"{name} ({', '.join(remarks)})" if remarks else name))
    return choices


class NewPersonForm(forms.Form):
    name = forms.CharField(label="Username", max_length=150, widget=forms.TextInput({"autocomplete": "off"}))
    role = forms.ChoiceField(label="Role", choices=Role.choices)
    password = _new_password("Password")


class PersonForm(forms.Form):
    role = forms.ChoiceField(label="Role", choices=Role.choices)
    email = forms.EmailField(
        label="Email", required=False, max_length=254, help_text="For notices and reminders."
    )
    is_active = forms.BooleanField(label="Active", required=False)
    is_limited = forms.BooleanField(label="Limit to the applications ticked below", required=False)
    applications = forms.ModelMultipleChoiceField(
        Application.objects.order_by("name"),
        label="Applications",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    queues = forms.MultipleChoiceField(label="Member of", required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, person: Person, typed: QueryDict | None = None) -> None:
        current = {name: getattr(person, name) for name in ("role", "email", "is_active", "is_limited")}
        current["applications"] = sorted(person.applications.values_list("pk", flat=True))
        current["queues"] = own_queues(person)
        super().__init__(typed, initial=current)
        self.fields["queues"].choices = _queue_choices(current["queues"])  # type: ignore[attr-defined]
        self.fingerprint = fingerprint(current)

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
    everyone = Person.objects.prefetch_related("applications", "memberships").order_by(
        "-is_active", "username"
    )
    return render_forms(request, "admin/people.html", {"form": form, "people": everyone})


def _save(person: Person, form: PersonForm, actor: str) -> None:
    typed = dict(form.cleaned_data)
    typed["applications"] = list(typed["applications"]) if typed.pop("is_limited") else None
    queues = typed.pop("queues")
    change_person(person=person, actor=actor, **typed)
    set_queues(person=person, queues=queues, actor=actor)


@page(ADMINS, "GET", "POST")
def person(request: PageRequest, pk: int) -> HttpResponseBase:
    require_whole_workspace(request.user)
    subject, actor = get_object_or_404(Person, pk=pk), actor_of(request.user)
    action = request.POST.get("action")
    form, created = PersonForm(subject), dict[str, object]()
    password_form = PasswordForm(request.POST if action == "password" else None)
    if action == "key" and subject.is_active:
        created = key_from_form(request, "queue", subject)
    if action == "save":
        with write_transaction():
            subject = Person.objects.select_for_update().get(pk=pk)
            form = PersonForm(subject, request.POST)
            if is_stale(request, form.fingerprint):
                messages.warning(request, STALE)
                return redirect("person", pk)
            if form.is_valid():
                with errors_on(form):
                    _save(subject, form, actor)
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
        "form_token": new_form_token(),
        "keys": subject.keys.order_by("-created_at"),
    }
    return render_forms(request, "admin/person.html", context | created)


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
