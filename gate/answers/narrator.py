"""Renders an answer. It is handed verified sentences only, and adds nothing but citations and fixed words."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from gate.answers.packet import citation
from gate.answers.result import Check
from gate.request import Passage


def narrate(checks: Sequence[Check], passages: Sequence[Passage]) -> str:
    """The summary, the claims with numbered citations, any verified uncertainty, and the sources."""
    claims = _verified(checks, "claim")
    sources = _cited(claims, passages)
    said = {claim.verified_text for claim in claims}
    summary = _paragraph([check for check in _verified(checks, "summary") if check.verified_text not in said])
    blocks = [
        summary,
        "\n".join(_claim_lines(claims, sources)),
        _paragraph(_verified(checks, "uncertainty")),
        "\n".join(["Sources:", *_source_lines(sources)]),
    ]
    return "\n\n".join(block for block in blocks if block)


def narrate_fallback(checks: Sequence[Check], passages: Sequence[Passage]) -> str:
    """The supported claims alone. The first stands in for the summary, which may lean on a withheld one."""
    claims = _verified(checks, "claim")
    sources = _cited(claims, passages)
    withheld = sum(check.part == "claim" and check.status == "unsupported" for check in checks)
    note = f"{withheld} claim{' was' if withheld == 1 else 's were'} withheld as unsupported."
    if not withheld:
        note += " The summary was replaced."
    blocks = [
        ["[answer.summary]", claims[0].verified_text, note],
        ["[answer.claims]", *(f"- {_claim_line(claim, sources)}" for claim in claims)],
        ["[answer.sources]", *_source_lines(sources)],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks)


def _verified(checks: Sequence[Check], part: str) -> list[Check]:
    return [check for check in checks if check.part == part and check.status == "supported"]


def _paragraph(checks: Sequence[Check]) -> str:
    return " ".join(check.verified_text for check in checks)


def _cited(claims: Sequence[Check], passages: Sequence[Passage]) -> list[Passage]:
    """In the packet's order, so the order of a claim's `evidenceIds` changes nothing."""
    ids = {evidence_id for claim in claims for evidence_id in claim.evidence_ids}
    return [passage for passage in passages if passage.evidence_id in ids]


def _claim_lines(claims: Sequence[Check], sources: Sequence[Passage]) -> Iterator[str]:
    """The items of a list follow one copy of their lead-in."""
    for lead_in, group in groupby(claims, key=lambda claim: claim.lead_in):
        lines = [_claim_line(claim, sources) for claim in group]
        yield from [lead_in, *(f"-{line.removeprefix(lead_in)}" for line in lines)] if lead_in else lines


def _claim_line(claim: Check, sources: Sequence[Passage]) -> str:
    marks = "".join(
        f"[{n}]" for n, source in enumerate(sources, 1) if source.evidence_id in claim.evidence_ids
    )
    return f"{claim.verified_text} {marks}"


def _source_lines(sources: Sequence[Passage]) -> list[str]:
    return [f"[{number}] {citation(source)}" for number, source in enumerate(sources, 1)]
