"""Form fields for a policy's values, and the base of the form's sections."""

import re
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, cast

from django import forms

from gate.text.phrases import count_of
from reviews.policies.editing import KeyPath, PolicyText

NEW_CALENDAR = "+"
_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day"}
_DURATION = re.compile(r"([0-9]{1,9}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)")


class DurationField(forms.CharField):
    """Shows "8h" as "8 hours", and takes either."""

    def __init__(self, *, may_be_manual: bool = False, **options: Any) -> None:
        super().__init__(**options)
        self.may_be_manual = may_be_manual

    def prepare_value(self, value: Any) -> Any:
        if match := re.fullmatch(r"([0-9]{1,9})([smhd])", value or ""):
            return count_of(int(match[1]), _UNITS[match[2]]).replace(",", "")
        return "no limit" if value == "manual" else value

    def to_python(self, value: Any) -> str | None:
        text = " ".join((super().to_python(value) or "").lower().split())
        if self.may_be_manual and text in ("no limit", "manual"):
            return "manual"
        if match := _DURATION.fullmatch(text):
            return f"{int(match[1])}{match[2][0]}"
        if text:
            ending = '"3 days" or "no limit"' if self.may_be_manual else 'or "3 days"'
            raise forms.ValidationError(
                f'Write a whole number and a unit, such as "30 minutes", "8 hours", {ending}.'
            )
        return None


class ListField(forms.CharField):
    """A list of texts, written with commas between them."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [item.strip() for item in re.split(r"[,\n]", super().to_python(value) or "") if item.strip()]


class ParagraphField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": 2, "dir": "auto"}), **options)

    def to_python(self, value: Any) -> str:
        return re.sub(r"\r\n?", "\n", super().to_python(value) or "")


class FormSection(forms.Form):
    """A part of the form. Only fields that the person changed are written, so the diff stays small."""

    # The key that each field stands for, where it stands for just one.
    paths: Mapping[str, KeyPath] = MappingProxyType({})

    def set_choices(self, name: str, choices: Sequence[tuple[Any, str]]) -> None:
        cast("forms.ChoiceField", self.fields[name]).choices = choices

    def changes(self) -> Iterator[tuple[str, Any]]:
        for name in self.changed_data:
            if self.cleaned_data[name] != self.initial.get(name):
                yield name, self.cleaned_data[name]

    def write(self, text: PolicyText, new_calendar: str | None) -> None:
        for name, value in self.changes():
            if name in self.paths:
                chosen = new_calendar if name == "calendar" and value == NEW_CALENDAR else value
                text.set(self.paths[name], None if chosen in ("", []) else chosen)

    def field_for(self, key: str) -> str | None:
        """The field that a policy error about this key belongs beside."""
        return next((name for name, path in self.paths.items() if is_within(key, path)), None)


def is_within(key: str, path: KeyPath) -> bool:
    dotted = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]
    return key == dotted or key.startswith((f"{dotted}.", f"{dotted}["))


def calendar_choices(names: list[str], default: str) -> list[tuple[str, str]]:
    named = [(name, f"The office hours of “{name}”") for name in names]
    return [("", default), *named, (NEW_CALENDAR, "The office hours that I am adding")]
