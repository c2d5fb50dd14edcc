"""The events in a thing's life, each of which has a date of its own: announced is not released."""

import re

_MILESTONES = tuple(
    re.compile(rf"\b(?:{forms})\b", re.IGNORECASE)
    for forms in (
        r"releas\w+|launch\w*|premier\w+|debut\w*|open(?:s|ed|ing)?|air(?:s|ed)?|arriv\w+|return\w*"
        r"|publish\w*|c[oa]m\w+ out|on sale|available|ship\w*|hits?|introduc\w+|complet\w+",
        r"announc\w+|unveil\w*|reveal\w*|renew\w+|teas\w+|propos\w+",
        r"construction|filming|production",
        r"end(?:s|ed)?|clos(?:e|es|ed)|cancel\w*|discontinu\w+|finale|demolish\w*|conclud\w+",
    )
)


def other_milestone(question: str, line: str) -> tuple[str, str] | None:
    """The event that was asked about and the one that the line tells of, if it tells only of another."""
    asked = [found for milestone in _MILESTONES if (found := milestone.search(question))]
    if not asked or any(found.re.search(line) for found in asked):
        return None
    told = next(filter(None, (milestone.search(line) for milestone in _MILESTONES)), None)
    return (asked[0][0].lower(), told[0].lower()) if told else None
