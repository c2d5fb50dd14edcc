"""An observation: the only way that a held case is judged again."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from django.core.cache.backends.locmem import LocMemCache

from gate.decision.admission import without_forbidden_text
from gate.decision.decide import Decision, decide
from gate.decision.facts import Facts
from gate.decision.trace import TraceEvent, judgment_events
from gate.decision.verdicts import judges_verdict
from gate.errors import InvalidInput
from gate.judging.gather import gather_facts
from gate.request import Passage, Request
from gate.request.observation import (
    Observation,
    parse_observation,
    read_cycle,
    reopened_by_new_passages,
    with_findings,
)
from gate.text.caches import on_erasure
from reviews import clock
from reviews.access import REVIEWERS, actor_of, require_role
from reviews.db import release_connection
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.guards import require_cycle, require_not_claimed_by_another, require_state
from reviews.lifecycle.judgment import judgment_fields, record_source_findings
from reviews.lifecycle.second_review import Standing, require_new_reader, weigh_findings
from reviews.models import Application, Case, Person
from reviews.quality.sampling import draw_spot_check
from reviews.states import State

MAX_APPLICATION_OBSERVATIONS = 20

# A reader's draft is previewed at every keystroke, and the judge should read its added passages once.
_drafted_readings = LocMemCache("drafted-readings", {"TIMEOUT": 900})
on_erasure(_drafted_readings.clear)


@dataclass(frozen=True)
class Draft:
    """An observation that the judge has read, and that is not yet committed."""

    record: Record
    observation: Observation
    request: Request
    facts: Facts
    judge_ms: float


def _read(record: Record, request: Request, earlier: Facts) -> Facts:
    policy = record.policy
    release_connection()
    return gather_facts(request, policy, None, earlier.now, earlier=earlier)


def _read_added(record: Record, request: Request, earlier: Facts, added: Sequence[Passage]) -> Facts:
    key = sha256(repr((record.case.trace_id, record.case.cycle, added)).encode()).hexdigest()
    facts: Facts | None = _drafted_readings.get(key)
    if not facts:
        facts = _read(record, request, earlier)
        if not facts.failure:
            _drafted_readings.set(key, facts)
    return replace(facts, now=earlier.now, findings=reopened_by_new_passages(facts.findings))


def draft_observation(record: Record, observation: Observation, *, read_again: bool = False) -> Draft:
    """The judge runs only when there is something new for it to read."""
    request = replace(record.request, evidence=record.request.evidence + observation.evidence)
    facts = replace(record.facts, now=clock.now(), evidence_request=None, awaiting_second_review=False)
    started = time.perf_counter()
    if observation.evidence:
        facts = _read_added(record, request, facts, observation.evidence)
    elif read_again:
        facts = _read(record, request, facts)
    return Draft(record, observation, request, facts, round((time.perf_counter() - started) * 1000, 2))


def _parse(case: Case, data: object, *, by_person: bool) -> tuple[Record, Observation]:
    cycle = read_cycle(data, by_person=by_person)
    require_state(case, clock.now(), State.HELD)
    require_cycle(case, cycle)
    record = load_record(case)
    return record, parse_observation(data, record.request, record.policy, clock.now(), by_person=by_person)


def _decide(draft: Draft, standing: Standing) -> Decision:
    facts = with_findings(draft.request, draft.record.policy, draft.facts, standing.findings)
    observation = draft.observation
    # A note alone does not cancel a colleague's request for evidence.
    outstanding = (
        None if observation.evidence or observation.findings else draft.record.facts.evidence_request
    )
    wanted = observation.request_evidence or outstanding
    facts = replace(facts, evidence_request=wanted, awaiting_second_review=standing.awaiting)
    return decide(draft.request, draft.record.policy, facts)


def _observation_events(draft: Draft, standing: Standing, *, by_person: bool) -> list[TraceEvent]:
    observation = draft.observation
    stored = without_forbidden_text(draft.request, draft.facts.now).evidence[
        len(draft.record.request.evidence) :
    ]
    data = {
        "cycle": observation.cycle,
        "added": [passage.evidence_id for passage in stored],
        "restarts_review": standing.restarts,
        "agreed": standing.agreed,
    }
    words = {"evidence": [p.to_dict() for p in stored], "request_evidence": observation.request_evidence}
    words = {key: value for key, value in words.items() if value}
    findings = {"findings": observation.findings.to_dict()} if by_person else {}
    note = {"note": observation.note} if observation.note else {}
    if standing.pending:
        return [TraceEvent("OBSERVATION", data, words), TraceEvent("FINDINGS_PENDING", findings, note)]
    return [TraceEvent("OBSERVATION", data | findings, words | note)]


def _reverses_judge(draft: Draft, decision: Decision) -> bool:
    """Whether a person accepted what the judge was sure did not answer, or the other way round."""
    for item in decision.evidence:
        verdict, reason = judges_verdict(item.reading, draft.record.policy.thresholds)
        if item.by_person and reason != "uncertain" and (verdict == "ACCEPT") != (item.verdict == "ACCEPT"):
            return True
    return False


def commit_observation(draft: Draft, *, actor: str, person: Person | None = None) -> Record:
    with locked(draft.record.case) as case:
        now = clock.now()
        require_state(case, now, State.HELD)
        require_cycle(case, draft.observation.cycle)
        if person:
            require_not_claimed_by_another(case, person, now)
        draft = replace(draft, facts=replace(draft.facts, now=now))
        standing = weigh_findings(draft.record, draft.request, draft.facts, draft.observation, person)
        decision = _decide(draft, standing)
        events = _observation_events(draft, standing, by_person=bool(person))
        events += judgment_events(decision, case.cycle + 1, draft.judge_ms)
        fields = judgment_fields(case, decision) | standing.readers
        if person:
            fields |= {"reviewed": True, "judge_reversed": _reverses_judge(draft, decision)}
            fields |= {"claimed_by_id": None, "claim_expires_at": None}
        commit(Change(case, actor, now, events, fields))
        record_source_findings(case, draft.request, draft.record.policy, decision)
        draw_spot_check(case, draft.request)
    return load_record(case)


def add_evidence(*, case: Case, application: Application, data: object) -> Record:
    """An application's observation: `{"cycle", "evidence"}`."""
    record, observation = _parse(case, data, by_person=False)
    actor = actor_of(application)
    if sum(entry.actor == actor for entry in record.named("OBSERVATION")) >= MAX_APPLICATION_OBSERVATIONS:
        raise InvalidInput("evidence", f"can be added at most {MAX_APPLICATION_OBSERVATIONS} times to a case")
    return commit_observation(draft_observation(record, observation), actor=actor)


def draft_review(*, case: Case, person: Person, data: object) -> Draft:
    """A person's observation, checked and read by the judge. It writes nothing."""
    require_role(person, REVIEWERS)
    record, observation = _parse(case, data, by_person=True)
    require_not_claimed_by_another(case, person, clock.now())
    require_new_reader(record, person)
    return draft_observation(record, observation)


def commit_review(draft: Draft, person: Person) -> Record:
    return commit_observation(draft, actor=actor_of(person), person=person)


def review_case(*, case: Case, person: Person, data: object) -> Record:
    """`data` has `cycle`, and any of verdicts, quotes, evidence, settle, request_evidence and note."""
    return commit_review(draft_review(case=case, person=person, data=data), person)


def decide_alone(draft: Draft) -> Decision:
    """What the gate would say if this draft's findings counted. It reveals no pending reading."""
    return _decide(draft, Standing(draft.facts.findings | draft.observation.findings))
