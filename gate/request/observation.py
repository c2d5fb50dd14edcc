"""An observation: what an application or a person adds to a held case before the gate judges again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import combinations
from typing import Any

from gate.decision.admission import exclusion
from gate.decision.facts import Facts, Findings
from gate.decision.readings import Disagreement, Span
from gate.decision.rules.evidence import STATEMENTS
from gate.decision.verdicts import VERDICTS, PassageVerdict, assign_verdicts, judges_verdict
from gate.errors import InvalidInput
from gate.fields import read_choice, read_count, read_mapping, read_names, read_text
from gate.judges.conflicts import compare_quotes
from gate.policy import Policy, reasons
from gate.request import MAX_NOTE_CHARS, MAX_PASSAGE_CHARS, Passage, Request, parse_passages

_APPLICATION_FIELDS = ("cycle", "evidence")
_PERSON_FIELDS = (*_APPLICATION_FIELDS, "verdicts", "quotes", "settle", "request_evidence", "note")


@dataclass(frozen=True, slots=True)
class Observation:
    cycle: int
    evidence: tuple[Passage, ...] = ()
    findings: Findings = field(default_factory=Findings)
    request_evidence: str | None = None
    note: str = ""


def read_cycle(data: object, *, by_person: bool) -> int:
    given = read_mapping(data, "", _PERSON_FIELDS if by_person else _APPLICATION_FIELDS)
    return read_count(given.get("cycle"), "cycle", 0, 10**6)


def _locate(quote: object, passage: Passage, name: str) -> Span:
    """Find a picked quote. Browsers and editors change white space, so that may differ."""
    words = read_text(quote, name, MAX_PASSAGE_CHARS, blank=False).split()
    match = re.search(r"\s+".join(map(re.escape, words)), passage.text)
    if not match:
        raise InvalidInput(name, f"is not in the text of {passage.evidence_id}")
    return match.span()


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


def _read_findings(given: dict[str, Any], request: Request, policy: Policy, now: datetime) -> Findings:
    passages = {passage.evidence_id: passage for passage in request.evidence}
    verdicts, quotes = {}, {}
    for evidence_id, verdict in read_mapping(given.get("verdicts", {}), "verdicts", passages).items():
        name = f"verdicts.{evidence_id}"
        verdicts[evidence_id] = read_choice(verdict, name, VERDICTS)
        if verdict != "REJECT" and (excluded := exclusion(passages[evidence_id], request.role, now)):
            raise InvalidInput(name, f"can only be REJECT, because the passage is {excluded}")
    for evidence_id, quote in read_mapping(given.get("quotes", {}), "quotes", passages).items():
        name = f"quotes.{evidence_id}"
        if excluded := exclusion(passages[evidence_id], request.role, now):
            raise InvalidInput(name, f"can't be quoted, because the passage is {excluded}")
        quotes[evidence_id] = _locate(quote, passages[evidence_id], name)
    return Findings(verdicts, quotes, _read_settled(given.get("settle", []), policy))


def _read_wanted(value: object) -> str | None:
    if isinstance(value, bool):
        return "Add more passages that answer the question." if value else None
    return None if value == "" else read_text(value, "request_evidence", MAX_NOTE_CHARS, blank=False)


def parse_observation(
    data: object, request: Request, policy: Policy, now: datetime, *, by_person: bool
) -> Observation:
    """Read an observation on `request`. An application may only add passages."""
    cycle = read_cycle(data, by_person=by_person)
    given = read_mapping(data, "", _PERSON_FIELDS)
    added = parse_passages(given.get("evidence", []), existing=request.evidence)
    if not by_person and not added:
        raise InvalidInput("evidence", "needs at least one passage")
    return Observation(
        cycle=cycle,
        evidence=added,
        findings=_read_findings(given, replace(request, evidence=request.evidence + added), policy, now),
        request_evidence=_read_wanted(given.get("request_evidence", False)),
        note=read_text(given.get("note", ""), "note", MAX_NOTE_CHARS).strip(),
    )


def reopened_by_new_passages(findings: Findings) -> Findings:
    """Nobody has seen the new passage, so all that was settled about the passages is open again."""
    return replace(findings, settled=findings.settled & {reasons.POSSIBLE_DECISION_REQUEST})


def _differing_in_one_number(standing: Sequence[PassageVerdict]) -> Iterator[Disagreement]:
    """The one conflict that is plain in any language, for quotes that the judge could not read."""
    unread = [item for item in standing if item.reading.signals.answer_confidence is None]
    parts = {item.evidence_id: re.split(r"(\d+)", " ".join(item.words(item.span).split())) for item in unread}
    for (first, ours), (second, theirs) in combinations(parts.items(), 2):
        if ours[::2] == theirs[::2] and sum(a != b for a, b in zip(ours, theirs, strict=True)) == 1:
            yield Disagreement(first, second, 1.0)


def with_findings(request: Request, policy: Policy, facts: Facts, findings: Findings) -> Facts:
    """Put people's findings among the facts, and compare the quotes that they accepted or picked."""
    facts = replace(facts, findings=findings, quote_disagreements=())
    verdicts = assign_verdicts(request, policy.thresholds, facts)
    standing = [item for item in verdicts if item.reason in ("answers", "uncertain") and item.span]
    changed = {
        item.evidence_id
        for item in standing
        if item.verdict == "ACCEPT"
        and (
            item.span != item.reading.quote or judges_verdict(item.reading, policy.thresholds)[0] != "ACCEPT"
        )
    }
    if not changed or len(standing) < 2:
        return facts
    readings = [
        item.reading
        if item.span == item.reading.quote
        else replace(item.reading, quote=item.span, value=None)
        for item in standing
    ]
    pairs = compare_quotes(request.question, [item.passage for item in standing], readings)
    pairs += tuple(_differing_in_one_number(standing))
    return replace(facts, quote_disagreements=tuple(p for p in pairs if {p.first, p.second} & changed))
