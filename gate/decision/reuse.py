"""Which precedents count for a judgment, and how the passages that reviewers kept join a request."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from gate.decision.facts import Facts, PrecedentMatch
from gate.policy import Policy
from gate.request import Passage, Request


def _origin(precedent_id: int) -> str:
    return f"precedent:{precedent_id}"


def kept_passage(precedent_id: int, passage: Passage, request: Request) -> Passage:
    """A precedent's passage as it joins `request`: marked with its origin, under an id that is free."""
    taken = {other.evidence_id for other in request.evidence}
    evidence_id = f"P{precedent_id}"
    while evidence_id in taken:
        evidence_id += "+"
    return replace(passage, evidence_id=evidence_id, origin=_origin(precedent_id))


def is_kept_by(passage: Passage, precedent: PrecedentMatch) -> bool:
    return passage.origin == _origin(precedent.id)


def is_in_force(precedent: PrecedentMatch, policy: Policy, now: datetime) -> bool:
    reuse = policy.precedents.reuse
    return (
        (reuse == "similar" or (reuse == "same" and not precedent.similar))
        and now < precedent.expires_at
        and precedent.reviewers >= policy.review.reviewers
    )


def with_precedents_in_force(request: Request, policy: Policy, facts: Facts) -> Facts:
    """The facts without precedents that have ended. A kept passage is withdrawn when its precedent ends."""
    in_force = tuple(item for item in facts.precedents if is_in_force(item, policy, facts.now))
    orphans = {
        passage.evidence_id
        for passage in request.evidence
        if passage.origin and not any(is_kept_by(passage, item) for item in in_force)
    }
    if in_force == facts.precedents and not orphans:
        return facts
    return replace(facts, precedents=in_force, withdrawn=facts.withdrawn | orphans)


def without_kept_passages(request: Request) -> Request:
    if not any(passage.origin for passage in request.evidence):
        return request
    return replace(request, evidence=tuple(passage for passage in request.evidence if not passage.origin))


def precedents_by_passage(facts: Facts) -> Mapping[str, list[PrecedentMatch]]:
    """The precedents that give each passage a verdict, oldest first."""
    found: dict[str, list[PrecedentMatch]] = {}
    for item in sorted(facts.usable_precedents, key=lambda item: item.id):
        if item.evidence_id and item.verdict:
            found.setdefault(item.evidence_id, []).append(item)
    return found
