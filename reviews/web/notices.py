"""Each reviewer's choice of notices."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponseBase, QueryDict
from django.shortcuts import redirect
from django.urls import path

from reviews.access import REVIEWERS, actor_of, own_queues
from reviews.accounts.people import set_email
from reviews.models import Person
from reviews.models.notices import Reminder
from reviews.notices.sending import send_test_reminder
from reviews.notices.subscriptions import choose_notices, own_notices
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page
from reviews.web.webhooks.reminders import MINUTES_IN_A_WEEK
from reviews.webhooks.addresses import MAX_URL_CHARS

_STORED = ("on_new_case", "on_deadline", "on_escalation", "minutes_before", "minutes_between", "url")


class NoticesForm(forms.Form):
    on_new_case = forms.BooleanField(label="A new case arrives in my queues", required=False)
    on_deadline = forms.BooleanField(label="A case in my queues is near its deadline", required=False)
    on_escalation = forms.BooleanField(label="A case has waited so long that it is escalated", required=False)
    minutes_before = forms.IntegerField(
        label="Minutes before the deadline",
        help_text="Counted in office hours.",
        min_value=1,
        max_value=MINUTES_IN_A_WEEK,
    )
    minutes_between = forms.IntegerField(
        label="Minutes between messages, at least",
        help_text="What happens in between comes in one message.",
        min_value=1,
        max_value=MINUTES_IN_A_WEEK,
    )
    email = forms.EmailField(label="Email address", required=False, max_length=254)
    url = forms.CharField(
        label="Or a chat webhook",
        help_text="A Slack-compatible incoming webhook's address. With one, you get no email.",
        max_length=MAX_URL_CHARS,
        required=False,
        widget=forms.URLInput({"autocomplete": "off"}),
    )

    def __init__(self, person: Person, chosen: Reminder, typed: QueryDict | None) -> None:
        current = {name: getattr(chosen, name) for name in _STORED}
        super().__init__(typed, initial=current | {"email": person.email})
        if hasattr(person, "outside_identity"):
            self.fields["email"].disabled = True
            self.fields["email"].help_text = "It comes from single sign-on, or from an admin."


@page(REVIEWERS, "GET", "POST")
def notices(request: PageRequest) -> HttpResponseBase:
    person, chosen = request.user, own_notices(request.user)
    form = NoticesForm(person, chosen, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            set_email(person=person, email=form.cleaned_data["email"], actor=actor_of(person))
            chosen = choose_notices(person=person, **{name: form.cleaned_data[name] for name in _STORED})
            if request.POST.get("action") != "test":
                messages.success(request, "Your notices are saved.")
            elif problem := send_test_reminder(chosen):
                messages.error(request, f"Your notices are saved, but the test did not arrive. {problem}")
            else:
                messages.success(request, "Your notices are saved, and a test was sent.")
            return redirect("notices")
    context = {
        "form": form,
        "chosen": chosen,
        "queues": own_queues(person),
        "has_mail_server": bool(settings.EMAIL_HOST),
    }
    return render_forms(request, "notices.html", context)


urlpatterns = [path("notices/", notices, name="notices")]
