"""The whole form: its sections, and the policy text that they give."""

from typing import Any

from tomlkit.exceptions import TOMLKitError

from gate.errors import InvalidInput
from gate.policy import Policy, parse_policy
from reviews.policies.editing import PolicyText, layout_error
from reviews.web.policy.settings.fields import NEW_CALENDAR, FormSection
from reviews.web.policy.settings.general import GeneralSection, MessagesSection
from reviews.web.policy.settings.lists import CalendarSection, QueueSection, ReplySection


class SettingsForm:
    def __init__(self, policy: Policy, data: Any = None) -> None:
        self._text = text = PolicyText(policy.text)
        queues = [queue["name"] for queue in text.get(("queues",)) or ()]
        self.general = GeneralSection(data, policy, text)
        self.messages = MessagesSection(data, text)
        self.calendars = [CalendarSection(data, text, *each) for each in enumerate([*policy.calendars, None])]
        self.queues = [QueueSection(data, text, *each) for each in enumerate([*queues, None])]
        self.replies = [ReplySection(data, text, *each) for each in enumerate([*policy.replies, None])]
        self.sections: list[FormSection] = [
            self.general,
            *self.calendars,
            *self.queues,
            self.messages,
            *self.replies,
        ]
        self.error = ""  # one that belongs to no field

    def edited_text(self) -> str | None:
        """The policy with the form's changes. None if there are errors, which the fields then show."""
        if any(section.errors for section in self.sections) or not self._calendars_exist():
            return None
        try:
            for section in self.sections:
                section.write(self._text, self.calendars[-1].added_name)
            # Errors name a queue by its position, so check before any queue is moved or removed.
            parse_policy(self._text.written())
            return self._with_queues_arranged()
        except TOMLKitError:
            self._show(layout_error())
        except InvalidInput as error:
            self._show(error)
        return None

    def _calendars_exist(self) -> bool:
        removed = {section.item_name for section in self.calendars if section.cleaned_data.get("remove")}
        for section in (self.general, *self.queues):
            chosen = None if section.cleaned_data.get("remove") else section.cleaned_data["calendar"]
            if chosen in removed:
                section.add_error("calendar", "These office hours are being removed. Choose others.")
            elif chosen == NEW_CALENDAR and not self.calendars[-1].added_name:
                section.add_error("calendar", "Give the new office hours a name, under “Add office hours”.")
        return not any(section.errors for section in self.sections)

    def _with_queues_arranged(self) -> str:
        for section in reversed(self.queues):
            if section.cleaned_data.get("remove"):
                self._text.set(("queues", section.index), None)
        text = PolicyText(self._text.written())
        for section in reversed(self.queues):
            names = [queue["name"] for queue in text.get(("queues",)) or ()]
            if (
                section.cleaned_data.get("first")
                and (name := section.item_name or section.added_name) in names
            ):
                text.move_first("queues", names.index(name))
        return text.written()

    def _show(self, error: InvalidInput) -> None:
        for section in self.sections:
            if field := section.field_for(error.field):
                section.add_error(field, f"This {error.problem}.")
                return
        self.error = f"{error.field} {error.problem}".strip()
