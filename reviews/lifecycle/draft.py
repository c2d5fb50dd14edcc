"""An observation that is read and weighed, but not yet committed. Drafting writes nothing."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from django.core.cache.backends.locmem import LocMemCache

from gate.decision.decide import Decision, decide
from gate.decision.facts import Facts, Findings
from gate.decision.observation import Observation, parse_observation, read_cycle, reopened_by_new_passages
from gate.decision.rules.weighing import Weighing, weigh
from gate.judging.gather import gather
from gate.judging.quotes import with_findings
from gate.policy import Policy
from gate.request import Request
from gate.text.caches import on_erasure
from reviews import clock
from reviews.db import release_connection
from reviews.judging import milliseconds_since, with_precedents, with_similar_precedents
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.guards import require_cycle, require_state
from reviews.models import Case, PolicyVersion
from reviews.states import State

# A reviewer's draft is previewed at every keystroke, and the judge should read its added passages once.
_read_drafts = LocMemCache("drafted-readings", {"TIMEOUT": 900})
on_erasure(_read_drafts.clear)


@dataclass(frozen=True)
class Draft:
    """`facts` leaves out pending readings, so a draft can't reveal one to the second reviewer."""

    record: Record
    observation: Observation
    request: Request  # with the observation's passages
    facts: Facts  # without the observation's findings
    judge_ms: float
    judge_of_policy: str = ""  # a later policy version whose judge read in place of the case's own

    def weigh_with(self, findings: Findings) -> Weighing:
        """The passages as they stand if `findings` are added to those that the case already has."""
        policy = self.record.policy
        facts = with_findings(self.request, policy, self.facts, self.facts.findings | findings)
        return weigh(self.request, policy, facts)

    def decide_with(self, findings: Findings, *, awaiting_second_review: bool = False) -> Decision:
        """The judgment if `findings` are all that count."""
        observation, policy = self.observation, self.record.policy
        # A note alone does not cancel a colleague's request for evidence.
        outstanding = (
            None if observation.evidence or observation.findings else self.record.facts.evidence_request
        )
        facts = replace(
            with_findings(self.request, policy, self.facts, findings),
            evidence_request=observation.request_evidence or outstanding,
            awaiting_second_review=awaiting_second_review,
        )
        return decide(self.request, policy, facts)

    @cached_property
    def decision(self) -> Decision:
        """What the gate would say if this draft's findings counted."""
        return self.decide_with(self.facts.findings | self.observation.findings)

    @property
    def changes_nothing(self) -> bool:
        observation = self.observation
        stated = observation.findings or observation.evidence or observation.request_evidence
        return not stated and self.decision.judgment == "HOLD"


def read_observation(case: Case, data: object, *, by_person: bool) -> tuple[Record, Observation]:
    """Raises `Conflict` unless the case is held at the cycle that `data` names."""
    cycle, now = read_cycle(data, by_person=by_person), clock.now()
    require_state(case, now, State.HELD)
    require_cycle(case, cycle)
    record = load_record(case)
    return record, parse_observation(
        data, record.request, record.policy, now, by_person=by_person, withdrawn=record.facts.withdrawn
    )


def _read(request: Request, policy: Policy, facts: Facts) -> Facts:
    release_connection()
    return gather(request, policy, None, facts)[0]


def _read_added(record: Record, request: Request, facts: Facts) -> Facts:
    added = request.evidence[len(record.request.evidence) :]
    identity = (record.case.trace_id, record.case.cycle, added, sorted(facts.withdrawn))
    key = sha256(repr(identity).encode()).hexdigest()
    read: Facts | None = _read_drafts.get(key)
    if not read:
        read = _read(request, record.policy, facts)
        if not read.failure:
            _read_drafts.set(key, read)
    return replace(read, now=facts.now, precedents=facts.precedents)


def _draft(
    record: Record, observation: Observation, *, join_kept: bool, reader: PolicyVersion | None
) -> Draft:
    application, policy = record.case.application, record.policy
    request = replace(record.request, evidence=record.request.evidence + observation.evidence)
    facts = replace(record.facts, now=clock.now(), evidence_request=None, awaiting_second_review=False)
    request, facts = with_precedents(application, request, policy, facts, join_kept=join_kept)
    if added := request.evidence[len(record.request.evidence) :]:
        observation = replace(observation, evidence=added)
        facts = replace(facts, findings=reopened_by_new_passages(facts.findings))
    started, judge_of_policy = time.perf_counter(), ""
    if reader and reader.policy.judge != policy.judge:
        judge_of_policy = reader.label
        unread = replace(facts, screening=None, reading=None)
        facts = _read(request, replace(policy, judge=reader.policy.judge), unread)
    elif reader:
        facts = _read(request, policy, facts)
    elif added:
        facts = _read_added(record, request, facts)
    judge_ms = milliseconds_since(started)
    facts = with_similar_precedents(application, request, policy, facts)
    return Draft(record, observation, request, facts, judge_ms, judge_of_policy)


def draft_observation(record: Record, observation: Observation) -> Draft:
    """The judge runs only if the observation adds passages."""
    return _draft(record, observation, join_kept=False, reader=None)


def draft_rejudgment(record: Record, reader: PolicyVersion | None = None) -> Draft:
    """The case with what is on record now. With `reader`, that version's judge reads all of it again."""
    return _draft(record, Observation(record.case.cycle), join_kept=True, reader=reader)
