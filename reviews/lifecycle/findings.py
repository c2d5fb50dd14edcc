"""A person's findings on a case that is not held. They make precedents, and change nothing in the case."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime

from gate.decision import events
from gate.decision.admission import admitted, without_forbidden_text
from gate.decision.facts import Findings
from gate.decision.new_precedents import NewPrecedent, agreed_precedents, precedents_on_passages
from gate.decision.observation import FINDINGS_FIELDS, Observation, parse_observation
from gate.errors import InvalidInput
from gate.fields import read_mapping
from gate.request import Passage, Request, restore_passage
from reviews import clock
from reviews.access import REVIEWERS, actor_of, require_role
from reviews.errors import Conflict
from reviews.ledger.record import Entry, Record, load_record
from reviews.lifecycle.commit import Change, commit, locked
from reviews.models import Case, Person
from reviews.policies.versions import version_for
from reviews.precedents.lookup import find_withdrawn
from reviews.precedents.store import store_precedents
from reviews.quality.disputes import note_findings
from reviews.states import State


def _with_passages(request: Request, added: Sequence[Passage]) -> Request:
    return replace(request, evidence=(*request.evidence, *added))


def _passages_of(entry: Entry[events.LaterFindings]) -> list[Passage]:
    return [restore_passage(item) for item in entry.payload.evidence]


def request_for_findings(record: Record) -> Request:
    """The case's request, with any passages that a first reviewer added and a second has yet to read."""
    added = [passages for entry in record.pending_findings if (passages := _passages_of(entry))]
    return _with_passages(record.request, added[-1] if added else ())


def _precedents(
    actor: str, case: Case, request: Request, findings: Findings, keep: Collection[str], now: datetime
) -> list[NewPrecedent]:
    withdrawn = find_withdrawn(application_id=case.application_id, passages=request.evidence)
    return precedents_on_passages(actor, admitted(request, now, withdrawn), findings, keep)


def _pending_precedents(record: Record, now: datetime) -> list[NewPrecedent]:
    pending = []
    for entry in record.pending_findings:
        stated = entry.payload.staff
        request, findings = (
            _with_passages(record.request, _passages_of(entry)),
            Findings.from_dict(stated["findings"]),
        )
        pending += _precedents(entry.actor, record.case, request, findings, stated["keep"], now)
    return pending


def _read(record: Record, data: object, now: datetime) -> tuple[Request, Observation]:
    given = read_mapping(data, "", FINDINGS_FIELDS)
    # A person's own passages take the ids that follow the case's, so they can't be mixed with a colleague's.
    request = record.request if given.get("evidence") else request_for_findings(record)
    withdrawn = find_withdrawn(application_id=record.case.application_id, passages=request.evidence)
    observation = parse_observation(
        given | {"cycle": record.case.cycle}, request, record.policy, now, by_person=True, withdrawn=withdrawn
    )
    if not observation.findings.verdicts and not (observation.evidence and observation.keep_evidence):
        raise InvalidInput("verdicts", "must give a passage a verdict, unless a passage is added and kept")
    return _with_passages(request, observation.evidence), observation


def record_findings(*, case: Case, person: Person, data: object) -> list[int]:
    """Returns the new precedents' ids. There are none with reuse off, or until a second person agrees."""
    require_role(person, REVIEWERS)
    actor, policy = actor_of(person), version_for(case.application, case.request_id).policy
    with locked(case) as case:
        if case.state == State.HELD:
            raise Conflict("wrong_state", "The case is held, so its findings go in an observation.")
        now, record = clock.now(), load_record(case)
        request, observation = _read(record, data, now)
        keep = [passage.evidence_id for passage in observation.evidence if observation.keep_evidence]
        ours = _precedents(actor, case, request, observation.findings, keep, now)
        new = agreed_precedents(ours, _pending_precedents(record, now), policy.review.reviewers)
        note_findings(case, person, ours, is_pending=bool(ours) and not new)
        made = []
        if new and policy.precedents.reuse != "off":
            same_as = observation.same_as
            made = store_precedents(
                case=case, request=request, policy=policy, new=new, same_as=same_as, now=now
            )
        added = without_forbidden_text(request, now).evidence[len(record.request.evidence) :]
        event = events.LaterFindings(
            precedents=made,
            pending=bool(ours) and not new,
            staff={"findings": observation.findings.to_dict(), "keep": keep},
            evidence=tuple(passage.to_dict() for passage in added),
            note=observation.note,
        )
        commit(Change(case, actor, now, [event]))
    return made
