"""What a row's label expects of the gate."""

import re
from collections.abc import Sequence

from gate.errors import InvalidInput
from gate.files.cells import to_choice

ANSWERABLE, UNANSWERABLE = "answerable", "unanswerable"
CONFLICTING, CONSISTENT = "conflicting", "consistent"
DECISION_REQUEST, INFORMATIONAL = "decision_request", "informational"

Label = tuple[str, ...]
"""One of the names above, or the judgments and reason codes that would be right."""

_NAMES = (ANSWERABLE, UNANSWERABLE, CONFLICTING, CONSISTENT, DECISION_REQUEST, INFORMATIONAL)
_OTHER_SPELLINGS = {"support_question": INFORMATIONAL}
_OUTCOME = re.compile(r"ALLOW|STOP|HOLD|REVIEW|(?:ALLOW|STOP|HOLD|REVIEW)\.[A-Z0-9_]+")


def read_label(items: Sequence[object] | None) -> Label:
    given = [str(item).strip() for item in items or ()]
    name = to_choice(given[0]) if len(given) == 1 else ""
    if (name := _OTHER_SPELLINGS.get(name, name)) in _NAMES:
        return (name,)
    if given and all(_OUTCOME.fullmatch(item.upper()) for item in given):
        return tuple(item.upper() for item in given)
    choices = f"one of {', '.join(_NAMES)}, or the judgments or reason codes that would be right"
    raise InvalidInput("label", f"must be {choices}" if given else f"is required: {choices}")


def lists_outcomes(label: Label) -> bool:
    return label[0] not in _NAMES


def is_answerable(label: Label) -> bool | None:
    """None where the label does not say whether the request should get through."""
    if not lists_outcomes(label):
        return {ANSWERABLE: True, UNANSWERABLE: False}.get(label[0])
    allows = {item.startswith("ALLOW") for item in label}
    return allows.pop() if len(allows) == 1 else None
