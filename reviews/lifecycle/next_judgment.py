"""Turns a drafted observation into a held case's next judgment, and commits it."""

from dataclasses import dataclass, replace
from datetime import datetime

from gate.decision import events
from gate.decision.admission import without_forbidden_text
from gate.decision.decide import Decision
from gate.decision.trace import judgment_events
from reviews import clock
from reviews.judging import Judged
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.draft import Draft
from reviews.lifecycle.guards import require_cycle, require_state
from reviews.lifecycle.judgment import index_judgments, judgment_fields, reversed_verdicts
from reviews.lifecycle.second_review import Agreement, find_agreement
from reviews.models import Case, Person
from reviews.states import State


@dataclass(frozen=True)
class Rejudged:
    """A draft's judgment, ready to commit."""

    change: Change
    judged: Judged
    agreement: Agreement


def _observation_events(
    draft: Draft, agreement: Agreement, decision: Decision, *, by_person: bool
) -> list[events.Payload]:
    record, observation = draft.record, draft.observation
    added = without_forbidden_text(draft.request, draft.facts.now).evidence[len(record.request.evidence) :]
    observed = events.Observed(
        cycle=observation.cycle,
        added=[passage.evidence_id for passage in added],
        restarts_review=agreement.restarts,
        agreed=agreement.agreed,
        precedents=tuple(n for n in decision.precedent_ids if n not in record.precedent_ids),
        withdrawn=tuple(sorted(decision.facts.withdrawn - record.facts.withdrawn)),
        judge_of_policy=draft.judge_of_policy,
        evidence=tuple(passage.to_dict() for passage in added),
        request_evidence=observation.request_evidence,
    )
    if not by_person:
        return [observed]
    reading = events.FindingsPending(
        findings=observation.findings.to_dict(),
        remember=observation.remember,
        keep_evidence=observation.keep_evidence,
        note=observation.note,
    )
    return [observed, reading] if agreement.pending else [replace(observed, **reading.data, **reading.words)]


def judge_draft(
    draft: Draft, case: Case, now: datetime, *, actor: str, person: Person | None = None
) -> Rejudged:
    """`case` is the locked row. Raises `Conflict` if it has moved on since the draft was made."""
    require_state(case, now, State.HELD)
    require_cycle(case, draft.observation.cycle)
    draft = replace(draft, facts=replace(draft.facts, now=now))
    agreement = find_agreement(draft, person)
    decision = draft.decide_with(agreement.findings, awaiting_second_review=agreement.awaiting)
    recorded = _observation_events(draft, agreement, decision, by_person=bool(person))
    recorded += judgment_events(decision, case.cycle + 1, draft.judge_ms, draft.record.precedent_ids)
    fields = judgment_fields(case, decision, by_person=bool(person)) | agreement.readers
    if person:
        fields |= {"reviewed": True, "judge_reversed": bool(reversed_verdicts(decision))}
        fields |= {"claimed_by_id": None, "claim_expires_at": None}
    judged = Judged(draft.request, decision, draft.judge_ms)
    return Rejudged(Change(case, actor, now, recorded, fields), judged, agreement)


def commit_judgments(*judgments: Rejudged) -> None:
    commit(*(each.change for each in judgments))
    index_judgments([(each.change.case, each.judged) for each in judgments])


def commit_observation(draft: Draft, *, actor: str) -> Case:
    """For an observation that no person made."""
    with locked(draft.record.case) as case:
        commit_judgments(judge_draft(draft, case, clock.now(), actor=actor))
    return case
