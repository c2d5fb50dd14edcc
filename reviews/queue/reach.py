"""Says what submitting a review would do beyond its own case."""

from datetime import timedelta

from gate.policy import Policy
from gate.text.phrases import count_of
from reviews.lifecycle.draft import Draft
from reviews.lifecycle.observe import proposed_precedents
from reviews.models import Person
from reviews.precedents.reach import count_waiting_copies

_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}


def _in_words(length: timedelta) -> str:
    for unit, size in _UNITS.items():
        if not length % size:
            return count_of(length // size, unit)
    return count_of(int(length.total_seconds()), "second")


def describe_reach(draft: Draft, person: Person, policy: Policy) -> str:
    """`policy` is the active one, which gives new precedents their lifetime."""
    if policy.precedents.reuse == "off" or draft.changes_nothing:
        return ""
    new = proposed_precedents(draft, person)
    if not new:
        return "Counts for this case only."
    waiting = count_waiting_copies(draft.record.case, new, person)
    # A review that leaves its own case held does not settle the copies either.
    verb = "applies to" if draft.decision.judgment == "HOLD" else "settles"
    copies = f"{count_of(waiting, 'waiting case')}, and " if waiting else ""
    reach = f"{verb} {copies}this question for {_in_words(policy.precedents.lifetime)}."
    return f"If both agree, it also {reach}" if draft.record.policy.review.reviewers > 1 else f"Also {reach}"
