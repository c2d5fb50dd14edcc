"""What the review page says about the action that led to it."""

from dataclasses import dataclass

from gate.errors import InvalidInput

# For each dialog: the name that an operation gives a field, then the form's name and label for it.
_FIELDS = {
    "": {"note": ("note", "Note")},
    "add": {"text": ("text", "Text"), "source": ("source", "Source"), "metadata": ("metadata", "Metadata")},
    "ask": {"request_evidence": ("wanted", "What to look for")},
    "decline": {"note": ("decline_note", "Reason"), "reply": ("reply", "Reply to the asker")},
    "close": {"note": ("close_note", "Reason")},
    "comment": {"note": ("comment", "Comment")},
    "hand": {"to": ("to", "Colleague"), "note": ("hand_note", "Message")},
    "move": {"queue": ("to_queue", "Queue"), "note": ("move_note", "Reason")},
}


@dataclass(frozen=True)
class Remarks:
    problem: str = ""
    dialog: str = ""  # the one to open again, with the problem in it
    field: str = ""  # the form field that the problem is shown beside
    is_unfinished: bool = False  # the page offers to submit all the same
    last: str = ""  # what became of the previous case
    focus: int = 0  # the number of the passage to stay on


def remarks_on(error: InvalidInput, dialog: str, *, is_unfinished: bool = False) -> Remarks:
    """Name a field by its label on the page, and not by its path, such as `evidence[0].text`."""
    for part in error.field.split("."):
        if part in _FIELDS[dialog]:
            name, label = _FIELDS[dialog][part]
            return Remarks(f"{label} {error.problem}.", dialog, name)
    if error.field == "note":  # the page's own note, which a dialog's action sends along
        return remarks_on(error, "")
    subject = "quote" if error.field.startswith("quotes.") else error.field
    return Remarks(f"The {subject} {error.problem.rstrip('.')}.", dialog, is_unfinished=is_unfinished)
