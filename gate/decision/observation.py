"""An observation: what an application or a person adds to a held case before the gate judges again."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from gate.decision.admission import exclusion
from gate.decision.facts import Findings
from gate.decision.readings import Span
from gate.decision.rules.evidence import STATEMENTS
from gate.decision.verdicts import VERDICTS
from gate.errors import InvalidInput
from gate.fields import read_choice, read_count, read_flag, read_list, read_mapping, read_names, read_text
from gate.policy import Policy, reasons
from gate.request import MAX_NOTE_CHARS, MAX_PASSAGE_CHARS, MAX_PASSAGES, Passage, Request, parse_passages

_APPLICATION_FIELDS = ("cycle", "evidence")
FINDINGS_FIELDS = ("verdicts", "quotes", "evidence", "keep_evidence", "same_as", "note")
_PERSON_FIELDS = (*FINDINGS_FIELDS, "cycle", "settle", "request_evidence", "remember")


@dataclass(frozen=True, slots=True)
class Observation:
    cycle: int
    evidence: tuple[Passage, ...] = ()
    findings: Findings = field(default_factory=Findings)
    request_evidence: str | None = None
    note: str = ""
    remember: bool = True  # whether its findings become precedents
    keep_evidence: bool = False  # whether the passages that reviewers added join later requests
    same_as: tuple[int, ...] = ()  # precedents on another wording of this question


def read_cycle(data: object, *, by_person: bool) -> int:
    given = read_mapping(data, "", _PERSON_FIELDS if by_person else _APPLICATION_FIELDS)
    return read_count(given.get("cycle"), "cycle", 0, 10**6)


def locate_quote(quote: str, text: str) -> Span | None:
    """Where a quote stands in a text. Browsers and editors change white space, so that may differ."""
    match = re.search(r"\s+".join(map(re.escape, quote.split())), text)
    return match.span() if match and match[0] else None


def _read_settled(value: object, policy: Policy) -> frozenset[str]:
    own = [rule.reason.code for rule in policy.rules if rule.reason.code.startswith("REVIEW.")]
    codes = read_names(value, "settle")
    for i, code in enumerate(codes):
        if code == reasons.LOW_CONFIDENCE:
            raise InvalidInput(
                f"settle[{i}]", "is settled by verdicts: accept or reject the uncertain passages"
            )
        if code not in (reasons.JUDGE_UNAVAILABLE, reasons.UNSUPPORTED_LANGUAGE):
            read_choice(code, f"settle[{i}]", [*sorted(STATEMENTS), *own])
        elif not set(codes) >= STATEMENTS:
            raise InvalidInput(
                f"settle[{i}]", f"is settled by stating both {' and '.join(sorted(STATEMENTS))}"
            )
    return frozenset(codes) & {*STATEMENTS, *own}


def _read_findings(
    given: dict[str, Any], request: Request, policy: Policy, now: datetime, withdrawn: Collection[str]
) -> Findings:
    passages = {passage.evidence_id: passage for passage in request.evidence}
    excluded = {name: exclusion(passage, request.role, now, withdrawn) for name, passage in passages.items()}
    verdicts, quotes = {}, {}
    for evidence_id, verdict in read_mapping(given.get("verdicts", {}), "verdicts", passages).items():
        name = f"verdicts.{evidence_id}"
        verdicts[evidence_id] = read_choice(verdict, name, VERDICTS)
        if verdict != "REJECT" and excluded[evidence_id]:
            raise InvalidInput(name, f"can only be REJECT, because the passage is {excluded[evidence_id]}")
    for evidence_id, quote in read_mapping(given.get("quotes", {}), "quotes", passages).items():
        name = f"quotes.{evidence_id}"
        if excluded[evidence_id]:
            raise InvalidInput(name, f"can't be quoted, because the passage is {excluded[evidence_id]}")
        span = locate_quote(
            read_text(quote, name, MAX_PASSAGE_CHARS, blank=False), passages[evidence_id].text
        )
        if not span:
            raise InvalidInput(name, f"is not in the text of {evidence_id}")
        quotes[evidence_id] = span
    return Findings(verdicts, quotes, _read_settled(given.get("settle", []), policy))


def _read_wanted(value: object) -> str | None:
    if isinstance(value, bool):
        return "Add more passages that answer the question." if value else None
    return None if value == "" else read_text(value, "request_evidence", MAX_NOTE_CHARS, blank=False)


def _read_precedent_ids(value: object, name: str) -> tuple[int, ...]:
    ids = read_list(value, name, MAX_PASSAGES)
    return tuple(read_count(item, f"{name}[{i}]", 1, 2**63 - 1) for i, item in enumerate(ids))


def parse_observation(
    data: object,
    request: Request,
    policy: Policy,
    now: datetime,
    *,
    by_person: bool,
    withdrawn: Collection[str] = (),
) -> Observation:
    """Read an observation on `request`. An application may only add passages."""
    cycle = read_cycle(data, by_person=by_person)
    given = read_mapping(data, "", _PERSON_FIELDS)
    added = parse_passages(given.get("evidence", []), existing=request.evidence)
    if not by_person and not added:
        raise InvalidInput("evidence", "needs at least one passage")
    extended = replace(request, evidence=request.evidence + added)
    return Observation(
        cycle=cycle,
        evidence=added,
        findings=_read_findings(given, extended, policy, now, withdrawn),
        request_evidence=_read_wanted(given.get("request_evidence", False)),
        note=read_text(given.get("note", ""), "note", MAX_NOTE_CHARS).strip(),
        remember=read_flag(given.get("remember", True), "remember"),
        keep_evidence=read_flag(given.get("keep_evidence", False), "keep_evidence"),
        same_as=_read_precedent_ids(given.get("same_as", []), "same_as"),
    )


def reopened_by_new_passages(findings: Findings) -> Findings:
    """Nobody has seen the new passage, so every doubt that was settled about the passages is open again."""
    return replace(findings, settled=findings.settled & {reasons.POSSIBLE_DECISION_REQUEST})
