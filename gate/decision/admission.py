"""Which passages may be read at all, from their own permission and status fields."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from gate.fields import is_blank
from gate.policy import reasons
from gate.request import Passage, Request


def prohibition(passage: Passage, role: str | None, now: datetime) -> str | None:
    """The code of rule 2 that this passage trips, if any."""
    if passage.allows_answer is False:
        return reasons.PERMISSION_MISSING
    if passage.permission_expires and passage.permission_expires <= now:
        return reasons.PERMISSION_EXPIRED
    if passage.allowed_roles is not None and role not in passage.allowed_roles:
        return reasons.SCOPE_VIOLATED
    return None


def is_outdated(passage: Passage) -> bool:
    return passage.status == "draft" or bool(passage.superseded)


def exclusion(
    passage: Passage, role: str | None, now: datetime, withdrawn: Collection[str] = ()
) -> str | None:
    """`forbidden` or `invalid` for a passage that no judge reads and nobody can accept."""
    if prohibition(passage, role, now):
        return "forbidden"
    is_invalid = is_outdated(passage) or is_blank(passage.text) or passage.evidence_id in withdrawn
    return "invalid" if is_invalid else None


def admitted(request: Request, now: datetime, withdrawn: Collection[str] = ()) -> list[Passage]:
    role = request.role
    return [passage for passage in request.evidence if not exclusion(passage, role, now, withdrawn)]


def without_forbidden_text(request: Request, now: datetime) -> Request:
    """The request as it may be stored or shown. Its judgment is the same, now and at any later time."""
    evidence = tuple(
        replace(p, text="") if prohibition(p, request.role, now) else p for p in request.evidence
    )
    return replace(request, evidence=evidence)
