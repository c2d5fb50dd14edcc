"""Whether a statement affirms or denies."""

import re

from gate.text.lexicon import any_phrase

_LIMITS = re.compile(any_phrase("limits"), re.IGNORECASE)
_DENIAL = re.compile(rf"\b{any_phrase('denials')}\b|n['’]t\b", re.IGNORECASE)


def denials(text: str) -> list[tuple[int, int]]:
    """Where the text denies or forbids something."""
    without_limits = _LIMITS.sub(lambda limit: " " * len(limit[0]), text)
    return [found.span() for found in _DENIAL.finditer(without_limits)]


def is_negated(text: str) -> bool:
    """True for "may not" and "is prohibited"; false for "is not prohibited" and "no later than"."""
    found = denials(text)
    if len(found) == 2 and text[found[0][1] : found[1][0]].strip() in ("", "be", "longer"):
        return False
    return bool(found)
