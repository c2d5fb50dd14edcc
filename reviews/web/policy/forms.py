import re
from datetime import timedelta

from django import forms

from reviews.policies.replay_jobs import MAX_SAMPLE
from reviews.policies.rollout import DEFAULT_MIN_SAMPLES, DEFAULT_WINDOW, MAX_CANARY_SHARE
from reviews.policies.versions import MAX_NOTE_CHARS

_WINDOW_MINUTES = {
    5: "5 minutes",
    15: "15 minutes",
    60: "1 hour",
    360: "6 hours",
    1440: "1 day",
    10080: "7 days",
}


class DraftForm(forms.Form):
    text = forms.CharField(strip=False, required=False)
    note = forms.CharField(
        max_length=MAX_NOTE_CHARS,
        required=False,
        widget=forms.TextInput({"placeholder": "What changes, and why", "dir": "auto"}),
    )

    def clean_text(self) -> str:
        return re.sub(r"\r\n?", "\n", self.cleaned_data["text"])


class ReplayForm(forms.Form):
    days = forms.TypedChoiceField(
        label="Period",
        choices=[("", "All time"), (1, "Last 24 hours"), (7, "Last 7 days"), (30, "Last 30 days")],
        coerce=int,
        required=False,
    )


class SampleForm(forms.Form):
    size = forms.IntegerField(label="Sample size", min_value=1, max_value=MAX_SAMPLE, initial=100)


class ShadowForm(forms.Form):
    window = forms.TypedChoiceField(
        label="Each run lasts",
        choices=list(_WINDOW_MINUTES.items()),
        coerce=lambda minutes: timedelta(minutes=int(minutes)),
        initial=DEFAULT_WINDOW // timedelta(minutes=1),
    )
    min_samples = forms.IntegerField(
        label="Fewest requests in a run", min_value=10, max_value=10**6, initial=DEFAULT_MIN_SAMPLES
    )


class CanaryForm(forms.Form):
    percent = forms.FloatField(
        label="Share of requests, %", min_value=0.1, max_value=MAX_CANARY_SHARE * 100, initial=10
    )


class CalibrationForm(forms.Form):
    risk = forms.FloatField(label="Wrong ALLOWs, %", min_value=0.1, max_value=50, initial=2)
    confidence = forms.FloatField(label="Confidence, %", min_value=80, max_value=99.9, initial=95)
