"""What the gate would say to a reviewer's draft, and which doubts the draft leaves open."""

from dataclasses import dataclass, replace
from functools import cached_property

from gate.decision.decide import Decision
from gate.decision.events import FindingsPending
from gate.decision.facts import Findings
from gate.decision.observation import parse_observation
from gate.decision.rules.evidence import STATEMENTS, open_doubts, reading_gap
from gate.decision.rules.weighing import Weighing
from gate.policy import reasons
from gate.text.phrases import join_names
from reviews import clock
from reviews.ledger.record import Entry, Record, entries_of
from reviews.ledger.views import entries_for_person
from reviews.lifecycle.draft import Draft, draft_observation
from reviews.lifecycle.second_review import third_reading_decides
from reviews.models import Person

_STATEMENTS = {
    reasons.POSSIBLE_DECISION_REQUEST: "I checked: it asks for information, not for a decision",
    reasons.POSSIBLE_CONFLICT: "I checked: the passages agree",
}


@dataclass(frozen=True, slots=True)
class Doubt:
    code: str
    statement: str  # what a person vouches for by settling it
    found: str  # why it is open; empty when it is not
    is_ticked: bool
    is_why_held: bool

    @property
    def detail(self) -> str:
        return "" if self.is_why_held else self.found


@dataclass(frozen=True)
class DraftResult:
    """Pending readings are no part of the facts, so the preview can't give one away."""

    draft: Draft

    @cached_property
    def untouched(self) -> Weighing:
        """With the reader's passages and quotes, but before their verdicts."""
        return self.draft.weigh_with(Findings(quotes=self.draft.observation.findings.quotes))

    @cached_property
    def decision(self) -> Decision:
        return self.draft.decision

    @cached_property
    def doubts(self) -> list[Doubt]:
        """Every doubt that this policy lets a person settle, open or not."""
        findings = self.draft.observation.findings
        weighing = self.draft.weigh_with(replace(findings, settled=frozenset()))
        found = {doubt.code: doubt.found for doubt in open_doubts(weighing)}
        if reading_gap(weighing):
            unstated = STATEMENTS - weighing.settled
            found |= dict.fromkeys(unstated, "The judge could not check this.")
        statements = _STATEMENTS | {
            rule.reason.code: f"I checked this: {rule.reason.label}"
            for rule in weighing.policy.rules
            if rule.reason.code.startswith("REVIEW.")
        }
        why_held = self.draft.record.judgments[-1].payload.rationale
        ticked = findings.settled.intersection(found)
        return [
            Doubt(code, statement, found.get(code, ""), code in ticked, found.get(code) == why_held)
            for code, statement in statements.items()
        ]

    @cached_property
    def still_needed(self) -> list[str]:
        """What this reviewer could yet do about a draft that leaves the case waiting for a reading."""
        code = self.decision.reason_code
        if not (code.startswith("REVIEW.") or code == reasons.JUDGE_UNAVAILABLE):
            return []
        steps = []
        weighing = self.draft.weigh_with(self.draft.observation.findings)
        open_codes = {doubt.code for doubt in open_doubts(weighing)}
        if reasons.LOW_CONFIDENCE in open_codes:
            unsure = [item.evidence_id for item in weighing.having("uncertain")]
            steps.append(f"Accept or reject {join_names(unsure)}.")
        for doubt in self.doubts:
            if not doubt.found or doubt.is_ticked:
                continue
            tick = f"“{doubt.statement}”"
            sides = weighing.suspected_conflict() if doubt.code == reasons.POSSIBLE_CONFLICT else ()
            if not sides:
                steps.append(f"Tick {tick} if it is true.")
                continue
            rivals = [item for side in sides for item in side]
            unread = [item.evidence_id for item in rivals if not item.by_person]
            wrong = join_names(unread) if 0 < len(unread) < len(rivals) else "the side that is wrong"
            steps.append(f"Reject {wrong}, or tick {tick}.")
        return steps

    @property
    def is_third_reading(self) -> bool:
        return bool(self.draft.record.case.second_reader_id) and not self.draft.observation.evidence

    @property
    def third_reading_decides(self) -> bool:
        """For the third reader alone, who sees the other readings."""
        return third_reading_decides(self.draft)

    @property
    def changes_nothing(self) -> bool:
        return self.draft.changes_nothing


def result_of(record: Record, findings: object) -> DraftResult:
    """For showing only: it checks neither the case's state nor who is asking."""
    observation = parse_observation(
        findings, record.request, record.policy, clock.now(), by_person=True, withdrawn=record.facts.withdrawn
    )
    return DraftResult(draft_observation(record, observation))


def visible_readings(record: Record, person: Person) -> list[Entry[FindingsPending]]:
    """The pending readings that this person may see: their own, or all of them for a third reader."""
    pending = {entry.seq for entry in record.pending}
    return [e for e in entries_of(entries_for_person(record, person), FindingsPending) if e.seq in pending]
