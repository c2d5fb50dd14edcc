from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect

from reviews.access import ADMINS, REVIEWERS, actor_of, visible_applications
from reviews.models import Person
from reviews.notices import subscriptions
from reviews.notices.sending import send_test_reminder
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page
from reviews.webhooks.addresses import MAX_URL_CHARS

MINUTES_IN_A_WEEK = 7 * 24 * 60


class ReminderForm(forms.Form):
    url = forms.CharField(
        label="Or post to a channel",
        help_text="A Slack-compatible incoming webhook's address. It hears nothing of private queues.",
        max_length=MAX_URL_CHARS,
        required=False,
        widget=forms.URLInput(),
    )
    minutes_before = forms.IntegerField(
        label="Minutes before the deadline",
        help_text="Counted in office hours.",
        initial=60,
        min_value=1,
        max_value=MINUTES_IN_A_WEEK,
    )
    minutes_between = forms.IntegerField(
        label="Minutes between messages, at least", initial=15, min_value=1, max_value=MINUTES_IN_A_WEEK
    )

    def __init__(self, admin: Person, *args: Any) -> None:
        super().__init__(*args)
        people = Person.objects.filter(is_active=True, role__in=REVIEWERS).order_by("username")
        self.fields["person"] = forms.ModelChoiceField(
            people.filter(pk=admin.pk) if admin.is_limited else people,
            label="Email a person",
            help_text="They hear only of cases that they may see.",
            empty_label="Nobody",
            required=False,
        )
        self.fields["application"] = forms.ModelChoiceField(
            visible_applications(admin),
            label="About the holds of",
            empty_label=None if admin.is_limited else "Every application",
            required=admin.is_limited,
        )
        self.order_fields(["person", "url", "application"])


@page(ADMINS, "GET", "POST")
def overview(request: PageRequest) -> HttpResponseBase:
    form = ReminderForm(request.user, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            subscriptions.add_reminder(actor=actor_of(request.user), **form.cleaned_data)
            messages.success(request, "The reminder is added.")
            return redirect("reminders")
    context = {
        "form": form,
        "reminders": subscriptions.visible_reminders(request.user),
        "has_mail_server": bool(settings.EMAIL_HOST),
        "has_site_url": bool(settings.SITE_URL),
    }
    return render_forms(request, "webhooks/reminders.html", context)


@page(ADMINS, "POST")
def act(request: PageRequest, pk: int) -> HttpResponseBase:
    reminder = subscriptions.reminder_for_person(request.user, pk)
    if request.POST.get("action") == "remove":
        subscriptions.remove_reminder(reminder=reminder, actor=actor_of(request.user))
        messages.success(request, "The reminder is removed.")
    elif problem := send_test_reminder(reminder):
        messages.error(request, f"The test did not reach {reminder.recipient}. {problem}")
    else:
        messages.success(request, f"A test was sent to {reminder.recipient}.")
    return redirect("reminders")
