"""The sections that every policy has: deadlines, strictness, precedents and messages."""

from typing import Any

from django import forms

from gate.policy import Policy, reasons
from gate.policy.durations import format_duration
from gate.policy.messages import ENDING_MESSAGES, MAX_MESSAGE_CHARS, flatten_codes
from reviews.policies.editing import KeyPath, PolicyText
from reviews.policies.thresholds import STRICTNESS
from reviews.web.policy.settings.fields import DurationField, FormSection, ParagraphField, calendar_choices

_GENERAL_PATHS: dict[str, KeyPath] = {
    "hold_timeout": ("hold", "timeout"),
    "calendar": ("hold", "calendar"),
    "allow_timeout": ("allow", "timeout"),
    "accept": ("thresholds", "accept"),
    "reviewers": ("review", "reviewers"),
    "spot_checks": ("review", "spot_check_share"),
    "reuse": ("precedents", "reuse"),
    "lifetime": ("precedents", "lifetime"),
    "contact": ("hold", "contact"),
}


class GeneralSection(FormSection):
    paths = _GENERAL_PATHS

    hold_timeout = DurationField(
        label="A held case waits for",
        may_be_manual=True,
        help_text='If nobody reviews it in this time, it expires unanswered. Write "8 hours", or "no limit".',
    )
    calendar = forms.ChoiceField(
        label="That time counts",
        required=False,
        help_text="With office hours, the clock stops while you are closed. A day means 24 open hours.",
    )
    allow_timeout = DurationField(
        label="An ALLOW can be used for", help_text="The application must answer the asker within this time."
    )
    accept = forms.TypedChoiceField(label="Strictness", coerce=float, widget=forms.RadioSelect)
    reviewers = forms.TypedChoiceField(
        label="A review takes",
        choices=[(1, "One person"), (2, "Two people who agree")],
        coerce=int,
        help_text="The second person does not see what the first found.",
    )
    spot_checks = forms.FloatField(
        label="Spot checks, %",
        min_value=0,
        max_value=100,
        help_text="The share of the gate's own judgments that people check afterwards.",
    )
    reuse = forms.ChoiceField(
        label="Reuse what a reviewer found",
        choices=[
            ("off", "Never"),
            ("same", "For the same question"),
            ("similar", "For similar questions too"),
        ],
        help_text="Only for the very same passage. “Similar” saves more reviews, and can match wrongly.",
    )
    lifetime = DurationField(label="Reuse it for", help_text="After this time, a person looks again.")
    contact = forms.CharField(
        label="Contact",
        max_length=200,
        required=False,
        help_text="Whom the asker can turn to. Write {contact} in a message to show it.",
    )

    def __init__(self, data: Any, policy: Policy, text: PolicyText) -> None:
        initial = {
            "hold_timeout": text.get(("hold", "timeout")),
            "calendar": policy.hold.calendar or "",
            "allow_timeout": format_duration(policy.allow.timeout),
            "accept": policy.thresholds.accept,
            "reviewers": policy.review.reviewers,
            "spot_checks": round(policy.review.spot_check_share * 100, 10),
            "reuse": policy.precedents.reuse,
            "lifetime": format_duration(policy.precedents.lifetime),
            "contact": text.get(("hold", "contact")) or "",
        }
        super().__init__(data, initial=initial)
        self.levels = {policy.thresholds.accept: "Your own"} | {
            accept: name for name, accept in STRICTNESS.items() if accept >= policy.thresholds.uncertain
        }
        self.set_choices("accept", sorted(self.levels.items()))
        self.set_choices("calendar", calendar_choices(list(policy.calendars), "Every hour, day and night"))

    def write(self, text: PolicyText, new_calendar: str | None) -> None:
        super().write(text, new_calendar)
        if (percent := dict(self.changes()).get("spot_checks")) is not None:
            text.set(self.paths["spot_checks"], round(percent / 100, 10))


# Each field, its label, and the reason codes or the ending that it words.
_MESSAGES: dict[str, tuple[str, tuple[str, ...]]] = {
    "review": (
        "While a person checks the question",
        (
            reasons.LOW_CONFIDENCE,
            reasons.POSSIBLE_CONFLICT,
            reasons.POSSIBLE_DECISION_REQUEST,
            reasons.UNSUPPORTED_LANGUAGE,
            reasons.SECOND_REVIEW,
        ),
    ),
    "gathering": (
        "While more evidence is sought",
        (reasons.INSUFFICIENT_EVIDENCE, reasons.EVIDENCE_REQUESTED),
    ),
    "unanswered": ("When no document answers it", (reasons.NO_ACCEPTABLE_EVIDENCE, reasons.EVIDENCE_MISSING)),
    "conflict": ("When the documents disagree", (reasons.CONFLICTING_EVIDENCE,)),
    "decision": ("When it asks for a decision", (reasons.DECISION_BLOCKED,)),
    "person": ("When it asks for a person", (reasons.PERSON_REQUESTED,)),
    "greeting": ("When it is only a greeting", (reasons.NOT_A_QUESTION,)),
    "declined": ("When a reviewer declines it", (reasons.REVIEWER_DECLINED,)),
    "expired": ("When it expires", ("expired",)),
    "withdrawn": ("When the application withdraws it", ("withdrawn",)),
    "closed": ("When an admin closes it", ("closed",)),
}


def _message_path(text: PolicyText, key: str) -> KeyPath:
    """A code may be written with quotes or without, and TOML reads the second as a nested table."""
    nested = ("messages", *key.split("."))
    return nested if text.get(nested) is not None else ("messages", key)


class MessagesSection(FormSection):
    def __init__(self, data: Any, text: PolicyText) -> None:
        wordings: dict[str, Any] = {code: reason.user_message for code, reason in reasons.REASONS.items()}
        wordings.update(ENDING_MESSAGES.items())
        wordings.update(flatten_codes(text.get(("messages",)) or {}))
        initial = {name: wordings[keys[0]].strip() for name, (_, keys) in _MESSAGES.items()}
        super().__init__(data, initial=initial, prefix="message")
        for name, (label, keys) in _MESSAGES.items():
            differ = len({wordings[key] for key in keys}) > 1
            self.fields[name] = ParagraphField(
                label=label,
                required=False,
                max_length=MAX_MESSAGE_CHARS,
                help_text="The file words this differently for each reason. A change here replaces them all."
                if differ
                else "",
            )

    def write(self, text: PolicyText, new_calendar: str | None) -> None:
        for name, wording in self.changes():
            for key in _MESSAGES[name][1]:
                text.set(_message_path(text, key), wording or None)
