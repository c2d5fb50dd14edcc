"""Whether a statement affirms or denies."""

import re

# "No later than" and its kin set a limit; they deny nothing.
_LIMITS = re.compile(
    r"\b(?:no|not)\s+(?:be\s+)?(?:only|just|exceed\w*|(?:more|less|later|earlier|fewer|longer|sooner)\s+than)\b"
    r"|\bor not\b|\bno\s?\.\s?\d|\bno matter\b|\b(?:at|for) no (?:\w+ )?(?:cost|charge)\b",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\b(?:not|no|never|none|nobody|nothing|neither|cannot|prohibit(?:s|ed)?|forbid(?:s|den)?|banned|barred"
    r"|disallowed|ineligible|unable|unavailable|unsupported|excluded|non-?(?:refund|return|transferr?)able)\b"
    r"|n['’]t\b",
    re.IGNORECASE,
)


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
