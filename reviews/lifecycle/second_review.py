"""With `review.reviewers = 2`, a person's findings count for nothing until another's agree."""

from dataclasses import dataclass, field, replace
from typing import Any

from gate.decision.decide import decide
from gate.decision.facts import Facts, Findings
from gate.policy.reasons import judgment_of
from gate.request import Request
from gate.request.observation import Observation, with_findings
from reviews.access import actor_of
from reviews.errors import Conflict, Forbidden
from reviews.ledger.record import Record, load_record
from reviews.models import Case, Person

_NO_READERS = {"first_reader_id": None, "second_reader_id": None}


@dataclass(frozen=True)
class Standing:
    """What an observation's findings count for."""

    findings: Findings  # those that the gate judges with
    pending: bool = False  # this person's wait for another's
    restarts: bool = True  # earlier pending readings are spent or stale
    awaiting: bool = False
    agreed: bool = False  # enough people have now read every passage
    readers: dict[str, Any] = field(default_factory=_NO_READERS.copy)


def require_new_reader(record: Record, person: Person) -> None:
    if any(entry.actor == actor_of(person) for entry in record.pending):
        raise Conflict("same_reviewer", "You have already read this case. It needs a different person.")
    if record.case.second_reader_id and not person.is_admin:
        raise Forbidden("needs_admin", "Two readings of this case differ, so an admin reads it next.")


def require_may_read(case: Case, person: Person) -> None:
    """`require_new_reader`, without loading the events of a case that nobody has read."""
    if case.first_reader_id:
        require_new_reader(load_record(case), person)


def _outcome(record: Record, request: Request, facts: Facts, findings: Findings) -> tuple[str, set[str]]:
    decision = decide(request, record.policy, with_findings(request, record.policy, facts, findings))
    return decision.reason_code, {item.evidence_id for item in decision.accepted}


def _allows_on_one_persons_passage(record: Record, request: Request, facts: Facts) -> bool:
    code, accepted = _outcome(record, request, facts, facts.findings)
    unconfirmed: set[str] = set()
    for entry in record.named("OBSERVATION"):
        if entry.data["agreed"]:
            unconfirmed.clear()
        elif entry.actor.startswith("person:"):
            unconfirmed.update(entry.data["added"])
    return code.startswith("ALLOW.") and bool(accepted & unconfirmed)


def _common(ours: Findings, theirs: Findings) -> Findings:
    """Rejecting and deferring differ, but both overrule the judge's ACCEPT, which must not come back."""
    verdicts = {
        key: verdict if verdict == theirs.verdicts[key] else "DEFER"
        for key, verdict in ours.verdicts.items()
        if key in theirs.verdicts
    }
    return replace(ours, verdicts=verdicts, settled=ours.settled & theirs.settled)


def _earlier_findings(record: Record, facts: Facts) -> list[Findings]:
    return [facts.findings | Findings.from_dict(entry.data["findings"]) for entry in record.pending]


def third_reading_decides(record: Record, request: Request, facts: Facts, findings: Findings) -> bool:
    """A third reader may stop the case alone. Whatever leads towards an ALLOW needs an earlier reader too."""
    ours, others = facts.findings | findings, _earlier_findings(record, facts)
    code, accepted = _outcome(record, request, facts, ours)
    outcomes = [_outcome(record, request, facts, theirs) for theirs in others]
    if code.startswith("STOP."):
        return True
    if accepted.difference(*(theirs for _, theirs in outcomes)):
        return False
    if code.startswith("ALLOW."):
        return any(theirs == code for theirs, _ in outcomes)
    return not ours.settled.difference(*(theirs.settled for theirs in others))


def _agreed_findings(record: Record, request: Request, facts: Facts, ours: Findings) -> Findings | None:
    """Two readings agree when they lead to the same reason code, on the same accepted passages."""
    outcome = _outcome(record, request, facts, ours)
    for theirs in _earlier_findings(record, facts):
        if _outcome(record, request, facts, theirs) == outcome:
            # A case that stays held goes on only with what both found.
            shared = _common(ours, theirs)
            stays_held = all(
                judgment_of(code) == "HOLD" for code, _ in (outcome, _outcome(record, request, facts, shared))
            )
            return shared if stays_held else ours
    return None


def weigh_findings(
    record: Record, request: Request, facts: Facts, observation: Observation, person: Person | None
) -> Standing:
    confirmed = facts.findings
    ours = confirmed | observation.findings
    if record.policy.review.reviewers == 1:
        return Standing(ours, agreed=bool(person))
    # Whoever read before a passage was added has not read the case as it now is.
    earlier = [] if observation.evidence or not person else record.pending
    only_asks = observation.request_evidence and not (observation.findings or observation.evidence)
    if earlier and only_asks:
        return Standing(confirmed, restarts=False, awaiting=True, readers={})
    awaiting = _allows_on_one_persons_passage(record, request, facts)
    if not person or only_asks or not (earlier or observation.findings or observation.evidence or awaiting):
        return Standing(confirmed, awaiting=awaiting)
    if not earlier:
        return Standing(
            confirmed, pending=True, awaiting=True, readers=_NO_READERS | {"first_reader_id": person.pk}
        )
    if (agreed := _agreed_findings(record, request, facts, ours)) is not None:
        return Standing(agreed, agreed=True)
    if len(earlier) > 1 and third_reading_decides(record, request, facts, observation.findings):
        return Standing(ours, agreed=True)
    return Standing(
        confirmed, pending=True, restarts=False, awaiting=True, readers={"second_reader_id": person.pk}
    )
