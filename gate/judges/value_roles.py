"""What an amount is an amount of: "8 weeks' notice" is not the length of the leave."""

import re

from gate.judges.question import Question
from gate.text.values import Value, find_values

_LEAD_TIME = re.compile(r"['’]?s?(?: \w+)? (?:notice|before|prior|ahead|in advance)\b", re.IGNORECASE)
_ASKS_FOR_LEAD_TIME = re.compile(
    r"\b(?:notice|notify|before|prior|ahead|advance|early|soon|when|deadline|window|due|cancel\w*|have to)\b",
    re.IGNORECASE,
)
_ASKS_FOR_INTERVAL = re.compile(
    r"\b(?:often|every|frequen\w+|interval|between|cycle|when|period|expir\w+|valid|lasts?|term|rate|limit)\b",
    re.IGNORECASE,
)
_PERIOD = re.compile(
    r"(?:\b(?:per|an?|each|every) |/)(hour|day|week|month|year|annum)\b"
    r"|\b(hour|dai|week|month|year|annual)ly\b|\b(annual|one)(?:(?<=annual)\b|[ -](?:time|off)\b)",
    re.IGNORECASE,
)
_SAME_PERIOD = {"dai": "day", "annum": "year", "annual": "year"}


def unasked_role(question: Question, line: str) -> str | None:
    """What the line gives, if every amount in it that could answer is of something else."""
    if "duration" not in question.expects:
        return None
    roles = [_unasked_role(question.ask, line, v) for v in find_values(line) if v.kind in question.expects]
    return roles[0] if roles and all(roles) else None


def _unasked_role(ask: str, line: str, value: Value) -> str | None:
    if value.kind != "duration":
        return None
    is_a_span = line[: value.start].endswith("for ")  # "kept for 14 days before it is removed"
    if _LEAD_TIME.match(line, value.end) and not is_a_span and not _ASKS_FOR_LEAD_TIME.search(ask):
        return "a time of notice"
    if line[: value.start].lower().endswith("every ") and not _ASKS_FOR_INTERVAL.search(ask):
        return "how often"
    return None


def differ_in_period(first: str, second: str) -> bool:
    """$20 a month and $200 a year may both be right."""
    a, b = (
        {_SAME_PERIOD.get(word, word) for found in _PERIOD.findall(text.lower()) for word in found if word}
        for text in (first, second)
    )
    return bool(a and b) and a.isdisjoint(b)
