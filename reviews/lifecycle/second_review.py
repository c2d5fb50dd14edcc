"""With `review.reviewers = 2`, a person's findings count only once a second person's agree."""

from dataclasses import dataclass, field, replace
from typing import Any

from gate.decision import events
from gate.decision.decide import Decision, decide
from gate.decision.facts import Findings
from gate.judging.quotes import with_findings
from reviews.access import actor_of
from reviews.errors import Conflict, Forbidden
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.draft import Draft
from reviews.models import Case, Person

_NO_READERS = {"first_reader_id": None, "second_reader_id": None}


@dataclass(frozen=True)
class Agreement:
    """Which findings count after an observation, and whether the case waits for another reviewer."""

    findings: Findings  # those that the gate judges with
    pending: bool = False  # this person's findings wait for another's
    restarts: bool = True  # earlier pending readings are used up or out of date
    awaiting: bool = False  # the case waits for another person
    agreed: bool = False  # enough people have now read every passage
    readers: dict[str, Any] = field(default_factory=_NO_READERS.copy)  # the case's new columns


def require_new_reader(record: Record, person: Person) -> None:
    if any(entry.actor == actor_of(person) for entry in record.pending):
        raise Conflict("same_reviewer", "You have already read this case. It needs a different person.")
    if record.case.second_reader_id and not person.is_admin:
        raise Forbidden("needs_admin", "Two readings of this case differ, so an admin reads it next.")


def require_may_read(case: Case, person: Person) -> None:
    """`require_new_reader`, without loading the events of a case that nobody has read."""
    if case.first_reader_id:
        require_new_reader(load_record(case), person)


def _decide(draft: Draft, findings: Findings) -> Decision:
    """The judgment on these findings alone, leaving aside any request for evidence."""
    policy = draft.record.policy
    return decide(draft.request, policy, with_findings(draft.request, policy, draft.facts, findings))


def _accepted(decision: Decision) -> set[str]:
    return {item.evidence_id for item in decision.accepted}


def _not_ruled_out(decision: Decision) -> set[str]:
    return {item.evidence_id for item in decision.evidence if item.reason in ("answers", "uncertain")}


def _allows_on_one_persons_passage(draft: Draft) -> bool:
    decision = _decide(draft, draft.facts.findings)
    unconfirmed: set[str] = set()
    for entry in draft.record.of(events.Observed):
        if entry.payload.agreed:
            unconfirmed.clear()
        elif entry.is_by_person:
            unconfirmed.update(entry.payload.added)
    return decision.judgment == "ALLOW" and bool(_accepted(decision) & unconfirmed)


def _shared_findings(ours: Findings, theirs: Findings) -> Findings:
    """Where two verdicts differ the passage is deferred, so that the judge's own ACCEPT can't count again."""
    verdicts = {
        key: verdict if verdict == theirs.verdicts[key] else "DEFER"
        for key, verdict in ours.verdicts.items()
        if key in theirs.verdicts
    }
    return replace(ours, verdicts=verdicts, settled=ours.settled & theirs.settled)


def _earlier_findings(draft: Draft) -> list[Findings]:
    return [
        draft.facts.findings | Findings.from_dict(entry.payload.findings) for entry in draft.record.pending
    ]


def third_reading_decides(draft: Draft) -> bool:
    """A third reader may stop the case alone. Whatever leads towards an ALLOW needs an earlier reader too."""
    ours, others = draft.facts.findings | draft.observation.findings, _earlier_findings(draft)
    decision, earlier = _decide(draft, ours), [_decide(draft, theirs) for theirs in others]
    if decision.judgment == "STOP":
        return True
    if _accepted(decision).difference(*map(_accepted, earlier)):
        return False
    if decision.judgment == "ALLOW":
        return any(theirs.judgment == "ALLOW" for theirs in earlier)
    return not ours.settled.difference(*(theirs.settled for theirs in others))


def _readings_agree(draft: Draft, ours: Decision, theirs: Decision) -> bool:
    """They lead to the same reason code on the same accepted passages, and don't take opposite sides."""
    if (ours.reason_code, _accepted(ours)) != (theirs.reason_code, _accepted(theirs)):
        return False
    only_ours, only_theirs = (
        _not_ruled_out(ours) - _not_ruled_out(theirs),
        _not_ruled_out(theirs) - _not_ruled_out(ours),
    )
    if ours.judgment != "HOLD":
        # Once the case is decided, it matters only which side of a conflict each of them left standing.
        disputed = {
            item.evidence_id for side in draft.weigh_with(Findings()).suspected_conflict() for item in side
        }
        only_ours, only_theirs = only_ours & disputed, only_theirs & disputed
    return not (only_ours and only_theirs)


def _agreed_findings(draft: Draft, ours: Findings) -> Findings | None:
    decision = _decide(draft, ours)
    for theirs in _earlier_findings(draft):
        if _readings_agree(draft, decision, _decide(draft, theirs)):
            # A case that stays held goes on only with what both found.
            shared = _shared_findings(ours, theirs)
            stays_held = decision.judgment == _decide(draft, shared).judgment == "HOLD"
            return shared if stays_held else ours
    return None


def _without_a_reader(draft: Draft) -> Agreement:
    """For an observation by no person. Pending readings stay, unless the hold ends or the passages change."""
    record, confirmed = draft.record, draft.facts.findings
    awaiting = _allows_on_one_persons_passage(draft)
    has_changed = (
        draft.observation.evidence
        or draft.facts.withdrawn != record.facts.withdrawn
        or draft.facts.reading != record.facts.reading
    )
    if record.pending and not has_changed and (awaiting or _decide(draft, confirmed).judgment == "HOLD"):
        return Agreement(confirmed, restarts=False, awaiting=True, readers={})
    return Agreement(confirmed, awaiting=awaiting)


def find_agreement(draft: Draft, person: Person | None) -> Agreement:
    record, observation, confirmed = draft.record, draft.observation, draft.facts.findings
    ours = confirmed | observation.findings
    if record.policy.review.reviewers == 1:
        return Agreement(ours, agreed=bool(person))
    if not person:
        return _without_a_reader(draft)
    # Whoever read before a passage was added has not read the case as it now is.
    earlier = [] if observation.evidence else record.pending
    only_asks = observation.request_evidence and not (observation.findings or observation.evidence)
    if earlier and only_asks:
        return Agreement(confirmed, restarts=False, awaiting=True, readers={})
    awaiting = _allows_on_one_persons_passage(draft)
    if only_asks or not (earlier or observation.findings or observation.evidence or awaiting):
        return Agreement(confirmed, awaiting=awaiting)
    if not earlier:
        readers: dict[str, Any] = _NO_READERS | {"first_reader_id": person.pk}
        return Agreement(confirmed, pending=True, awaiting=True, readers=readers)
    if (agreed := _agreed_findings(draft, ours)) is not None:
        return Agreement(agreed, agreed=True)
    if len(earlier) > 1 and third_reading_decides(draft):
        return Agreement(ours, agreed=True)
    readers = {"second_reader_id": person.pk}
    return Agreement(confirmed, pending=True, restarts=False, awaiting=True, readers=readers)
