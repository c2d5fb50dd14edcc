"""A section for each calendar, queue and saved reply, and a blank one of each for adding another."""

from collections.abc import Collection
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.utils.timezone import get_current_timezone_name

from gate.policy.calendars import WEEKDAYS
from gate.policy.messages import MAX_REPLY_CHARS
from gate.policy.queues import MAX_QUEUE_NAME_CHARS
from reviews.policies.editing import KeyPath, PolicyText
from reviews.web.policy.settings.fields import (
    DurationField,
    FormSection,
    ListField,
    ParagraphField,
    calendar_choices,
    is_within,
)

_DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# The conditions that the form can write: the field, its label, the test, and the condition's other keys.
_ROUTES: dict[str, tuple[str, str, dict[str, bool]]] = {
    "user_query": ("The question contains", "contains", {}),
    "source": ("The source of any passage contains", "contains", {"any": True}),
    "application": ("The application is", "one_of", {}),
    "intent_hint": ("The topic is", "one_of", {}),
}
_AS_WRITTEN = "as-written"


@cache
def _zones() -> frozenset[str]:
    return frozenset(zone for zone in available_timezones() if "/" in zone or zone == "UTC")


def _as_list(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


class ItemSection(FormSection):
    """`item_name` is None in the blank section, which adds an item once it is given a name."""

    name = forms.CharField(
        required=False, max_length=MAX_QUEUE_NAME_CHARS, help_text="A short name, to choose it by."
    )

    def __init__(
        self, data: Any, item_name: str | None, initial: dict[str, Any], prefix: str, taken: Collection[str]
    ) -> None:
        super().__init__(data, initial=initial, prefix=prefix)
        self.item_name, self._taken = item_name, taken
        del self.fields["remove" if item_name is None else "name"]

    @property
    def added_name(self) -> str | None:
        return self.cleaned_data.get("name") or None

    def clean(self) -> dict[str, Any]:
        if self.item_name is None and self.changed_data and not self.added_name:
            self.add_error("name", "Give it a name.")
        elif self.added_name in self._taken:
            self.add_error("name", "There is one of this name already.")
        return self.cleaned_data


class CalendarSection(ItemSection):
    zone = forms.ChoiceField(label="Time zone", help_text="The hours follow its clock changes.")
    holidays = ListField(
        required=False, help_text="Dates on which you are closed, such as 2027-12-25, 2027-12-26."
    )
    remove = forms.BooleanField(label="Remove these office hours", required=False)

    def __init__(self, data: Any, text: PolicyText, index: int, name: str | None) -> None:
        usual = {"zone": get_current_timezone_name(), "hours": dict.fromkeys(WEEKDAYS[:5], "09:00-17:00")}
        table: dict[str, Any] = usual if name is None else text.get(("calendars", name))
        initial: dict[str, Any] = {day: _as_list(table["hours"].get(day)) for day in WEEKDAYS}
        initial |= {"zone": table.get("zone", "UTC"), "holidays": _as_list(table.get("holidays"))}
        super().__init__(data, name, initial, f"calendar{index}", text.get(("calendars",)) or ())
        self.set_choices("zone", [(zone, zone) for zone in sorted({*_zones(), initial["zone"]})])
        for day, label in zip(WEEKDAYS, _DAY_NAMES, strict=True):
            self.fields[day] = ListField(
                label=label, required=False, widget=forms.TextInput({"placeholder": "Closed"})
            )

    @property
    def days(self) -> list[forms.BoundField]:
        return [self[day] for day in WEEKDAYS]

    def write(self, text: PolicyText, new_calendar: str | None) -> None:
        if not (name := self.item_name or self.added_name):
            return
        table, values = ("calendars", name), self.cleaned_data
        paths: dict[str, KeyPath] = {key: (*table, key) for key in ("zone", "holidays")}
        self.paths = paths | {day: (*table, "hours", day) for day in WEEKDAYS}
        hours = {
            day: shifts[0] if len(shifts) == 1 else shifts for day in WEEKDAYS if (shifts := values[day])
        }
        if values.get("remove"):
            text.set(table, None)
        elif self.item_name is None:
            text.set((*table, "zone"), values["zone"])
            text.set((*table, "hours"), hours)
            text.set((*table, "holidays"), values["holidays"] or None)
        else:
            for field, value in self.changes():
                if field in self.paths:
                    text.set(self.paths[field], hours.get(field) if field in WEEKDAYS else value or None)

    def field_for(self, key: str) -> str | None:
        is_about_the_week = bool(self.paths) and is_within(key, self.paths["mon"][:-1])
        return super().field_for(key) or ("mon" if is_about_the_week else None)


def _route_of(when: Any) -> tuple[str, list[str]]:
    """The form's choice and values for a queue's conditions, if they are of a kind that it can write."""
    conditions = [when] if isinstance(when, dict) else when
    if len(conditions) == 1 and (field := conditions[0]["field"]) in _ROUTES:
        _, test, other_keys = _ROUTES[field]
        condition = {"one_of" if key == "equals" else key: value for key, value in conditions[0].items()}
        values = _as_list(condition.pop(test, None))
        if values and condition == {"field": field, **other_keys} and not any("," in v for v in values):
            return field, values
    return _AS_WRITTEN, []


class QueueSection(ItemSection):
    route = forms.ChoiceField(
        label="It takes a case when", help_text="A case goes to the first queue that takes it."
    )
    values = ListField(
        label="Any of", required=False, help_text="Separate them with commas. Capitals don't matter."
    )
    timeout = DurationField(
        label="Its cases wait for",
        required=False,
        may_be_manual=True,
        help_text="Leave it blank for the usual time.",
    )
    calendar = forms.ChoiceField(
        label="That time counts", required=False, help_text="For a team with other hours."
    )
    escalate_after = DurationField(
        label="Escalate after", required=False, help_text="Its members and the admins are then told, once."
    )
    private = forms.BooleanField(label="Private: only its members and admins see its cases", required=False)
    first = forms.BooleanField(label="Put it first", required=False)
    remove = forms.BooleanField(label="Remove this queue", required=False)

    def __init__(self, data: Any, text: PolicyText, index: int, name: str | None) -> None:
        table = {} if name is None else text.get(("queues", index))
        route, values = ("user_query", []) if name is None else _route_of(table.get("when", []))
        initial = {"calendar": "", "private": False, **table, "route": route, "values": values}
        taken = [queue["name"] for queue in text.get(("queues",)) or ()]
        super().__init__(data, name, initial, f"queue{index}", taken)
        self.index = index
        if not index:
            del self.fields["first"]
        routes = [(field, label) for field, (label, _, _) in _ROUTES.items()]
        as_written = (
            "Its conditions in the text editor are met" if table.get("when") else "No earlier queue took it"
        )
        self.set_choices("route", [(_AS_WRITTEN, as_written)] * (route == _AS_WRITTEN) + routes)
        self.set_choices(
            "calendar", calendar_choices(list(text.get(("calendars",)) or ()), "As for other cases")
        )
        self.paths = {
            key: ("queues", index, key) for key in ("timeout", "calendar", "private", "escalate_after")
        }

    def clean(self) -> dict[str, Any]:
        values = super().clean()
        is_kept = (self.item_name or self.added_name) and not values.get("remove")
        if is_kept and values.get("route") in _ROUTES and not values.get("values"):
            self.add_error("values", "Say what to look for.")
        if values.get("route") == _AS_WRITTEN and values.get("values"):
            self.add_error("route", "Choose where to look for these words.")
        return values

    def write(self, text: PolicyText, new_calendar: str | None) -> None:
        values = self.cleaned_data
        if self.added_name:
            text.append_table("queues", {"name": self.added_name})
        elif self.item_name is None:
            return
        if values["route"] in _ROUTES and {"route", "values"} & dict(self.changes()).keys():
            _, test, other_keys = _ROUTES[values["route"]]
            condition = {"field": values["route"], test: values["values"], **other_keys}
            text.set(("queues", self.index, "when"), [condition])
        super().write(text, new_calendar)
        if values.get("remove"):
            text.set(self.paths["calendar"], None)  # its calendar may be removed along with it

    def field_for(self, key: str) -> str | None:
        if self.item_name is None and is_within(key, ("queues", self.index, "name")):
            return "name"
        return "values" if is_within(key, ("queues", self.index, "when")) else super().field_for(key)


class ReplySection(ItemSection):
    text = ParagraphField(label="Reply", required=False, max_length=MAX_REPLY_CHARS)
    remove = forms.BooleanField(label="Remove this reply", required=False)

    def __init__(self, data: Any, text: PolicyText, index: int, name: str | None) -> None:
        replies = text.get(("replies",)) or {}
        super().__init__(data, name, {"text": replies.get(name, "").strip()}, f"reply{index}", replies)

    def clean(self) -> dict[str, Any]:
        values = super().clean()
        if (self.item_name or self.added_name) and values.get("text") == "" and not values.get("remove"):
            self.add_error("text", "Write the reply.")
        return values

    def write(self, text: PolicyText, new_calendar: str | None) -> None:
        if (title := self.item_name or self.added_name) and self.changed_data:
            text.set(
                ("replies", title), None if self.cleaned_data.get("remove") else self.cleaned_data["text"]
            )
