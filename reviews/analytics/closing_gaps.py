"""The three ways to close a gap. The first two record findings, which become precedents."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gate.decision.precedents import text_key
from gate.decision.readings import Span
from gate.errors import InvalidInput
from gate.request import Passage, Request
from reviews import clock
from reviews.access import REVIEWERS, require_role
from reviews.db import write_transaction
from reviews.ledger.record import Record
from reviews.lifecycle.findings import record_findings, request_for_findings
from reviews.models import Case, Person
from reviews.models.analytics import OutOfScope


@dataclass(frozen=True)
class CandidatePassage:
    """A passage that was retrieved for one of a gap's questions."""

    key: str
    passage: Passage
    request: Request
    span: Span | None
    answer_confidence: float


@dataclass
class Closing:
    """What became of each question."""

    covered: int = 0
    recorded_only: int = 0  # it waits for a second reviewer, or the policy reuses no findings
    skipped: int = 0

    def count(self, precedent_ids: Sequence[int]) -> None:
        self.covered += bool(precedent_ids)
        self.recorded_only += not precedent_ids


def candidates(records: Sequence[Record]) -> list[CandidatePassage]:
    """Each distinct passage that may be accepted, the likeliest first."""
    found: dict[str, CandidatePassage] = {}
    for record in records:
        request = request_for_findings(record)
        judged = {verdict.evidence_id: verdict for verdict in record.verdicts}
        for passage in request.evidence:
            verdict, key = judged.get(passage.evidence_id), text_key(passage.text)
            if passage.text.strip() and not (verdict and verdict.reason in ("invalid", "forbidden")):
                span, confidence = (
                    (verdict.span, verdict.signals["answer_confidence"]) if verdict else (None, 0)
                )
                found.setdefault(key, CandidatePassage(key, passage, request, span, confidence or 0))
    return sorted(found.values(), key=lambda candidate: -candidate.answer_confidence)


def _kept(passage: Mapping[str, Any]) -> dict[str, Any]:
    name = f"added-{secrets.token_hex(3)}"
    return {
        "evidence": [{**passage, "evidence_id": name}],
        "verdicts": {name: "ACCEPT"},
        "keep_evidence": True,
    }


def accept_passage(*, records: Sequence[Record], candidate: CandidatePassage, person: Person) -> Closing:
    """A question that did not retrieve the passage gets a kept copy, but never across roles or contexts."""
    closing, origin = Closing(), candidate.request
    with write_transaction():
        for record in records:
            request = request_for_findings(record)
            if own := [p.evidence_id for p in request.evidence if text_key(p.text) == candidate.key]:
                findings: dict[str, Any] = {"verdicts": {own[0]: "ACCEPT"}}
            elif (request.role, request.fields["context_stub"]) == (
                origin.role,
                origin.fields["context_stub"],
            ):
                findings = _kept({k: v for k, v in candidate.passage.to_dict().items() if k != "origin"})
            else:
                closing.skipped += 1
                continue
            closing.count(record_findings(case=record.case, person=person, data=findings))
    return closing


def write_passage(*, cases: Sequence[Case], text: str, source: str, person: Person) -> Closing:
    if not text.strip():
        raise InvalidInput("text", "is required")
    closing, findings = Closing(), _kept({"text": text, "source": source or None})
    with write_transaction():
        for case in cases:
            closing.count(record_findings(case=case, person=person, data=findings))
    return closing


def mark_out_of_scope(*, cases: Sequence[Case], person: Person) -> None:
    """This only takes the questions off the list. The gate judges them as before."""
    require_role(person, REVIEWERS)
    who = {"marked_by": person, "marked_at": clock.now()}
    marks = (
        OutOfScope(text_id=case.pk, application_id=case.application_id, question_key=case.question_key, **who)
        for case in cases
    )
    with write_transaction():
        OutOfScope.objects.bulk_create(marks, ignore_conflicts=True)


def restore_to_scope(*, cases: Sequence[Case], person: Person) -> None:
    require_role(person, REVIEWERS)
    with write_transaction():
        for case in cases:
            OutOfScope.objects.filter(
                application=case.application_id, question_key=case.question_key
            ).delete()
