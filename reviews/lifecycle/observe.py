"""Observations on a held case: an application's passages, and a person's review, which makes precedents."""

from gate.decision import events
from gate.decision.facts import Findings
from gate.decision.new_precedents import NewPrecedent, agreed_precedents, precedents_of_review
from gate.decision.rules.weighing import Weighing
from gate.errors import InvalidInput
from reviews import clock
from reviews.access import REVIEWERS, actor_of, require_role
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import locked
from reviews.lifecycle.draft import Draft, draft_observation, read_observation
from reviews.lifecycle.guards import require_not_claimed_by_another
from reviews.lifecycle.next_judgment import commit_judgments, commit_observation, judge_draft
from reviews.lifecycle.second_review import require_new_reader
from reviews.models import Application, Case, Person
from reviews.policies.versions import version_for
from reviews.precedents.store import store_precedents

MAX_APPLICATION_OBSERVATIONS = 20


def add_evidence(*, case: Case, application: Application, data: object) -> Record:
    """An application's observation: `{"cycle", "evidence"}`."""
    record, observation = read_observation(case, data, by_person=False)
    actor = actor_of(application)
    earlier = sum(entry.actor == actor for entry in record.of(events.Observed))
    if earlier >= MAX_APPLICATION_OBSERVATIONS:
        raise InvalidInput("evidence", f"can be added at most {MAX_APPLICATION_OBSERVATIONS} times to a case")
    return load_record(commit_observation(draft_observation(record, observation), actor=actor))


def _added_by_people(draft: Draft) -> set[str]:
    observations = draft.record.of(events.Observed)
    earlier = {name for entry in observations if entry.is_by_person for name in entry.payload.added}
    return earlier | {passage.evidence_id for passage in draft.observation.evidence}


def _is_to_be_remembered(draft: Draft) -> bool:
    """A review that asks for more evidence is not finished."""
    return draft.observation.remember and not draft.observation.request_evidence


def proposed_precedents(draft: Draft, person: Person) -> list[NewPrecedent]:
    """What this draft would leave behind if it counted. It reveals no pending reading."""
    weighing, observation = draft.decision.weighing, draft.observation
    if not weighing or not _is_to_be_remembered(draft):
        return []
    keep = _added_by_people(draft) if observation.keep_evidence else set()
    return precedents_of_review(actor_of(person), weighing, observation.findings, keep)


def _agreed_precedents(draft: Draft, person: Person, weighing: Weighing) -> list[NewPrecedent]:
    observation = draft.observation
    earlier = [entry for entry in draft.record.pending if entry.payload.remember]
    is_kept = observation.keep_evidence or any(entry.payload.keep_evidence for entry in earlier)
    keep = _added_by_people(draft) if is_kept else set()
    theirs = [
        item
        for entry in earlier
        for item in precedents_of_review(
            entry.actor, weighing, Findings.from_dict(entry.payload.findings), keep
        )
    ]
    ours = precedents_of_review(actor_of(person), weighing, observation.findings, keep)
    return agreed_precedents(ours, theirs, draft.record.policy.review.reviewers)


def draft_review(*, case: Case, person: Person, data: object) -> Draft:
    """A person's observation, checked and read by the judge. It writes nothing."""
    require_role(person, REVIEWERS)
    record, observation = read_observation(case, data, by_person=True)
    require_not_claimed_by_another(case, person, clock.now())
    require_new_reader(record, person)
    return draft_observation(record, observation)


def commit_review(draft: Draft, person: Person) -> Record:
    with locked(draft.record.case) as case:
        now = clock.now()
        rejudged = judge_draft(draft, case, now, actor=actor_of(person), person=person)
        require_not_claimed_by_another(case, person, now)
        commit_judgments(rejudged)
        weighing = rejudged.judged.decision.weighing
        if weighing and rejudged.agreement.agreed and _is_to_be_remembered(draft):
            policy = version_for(case.application, case.request_id).policy
            if policy.precedents.reuse != "off" and (new := _agreed_precedents(draft, person, weighing)):
                same_as = draft.observation.same_as
                store_precedents(
                    case=case, request=draft.request, policy=policy, new=new, same_as=same_as, now=now
                )
    return load_record(case)


def review_case(*, case: Case, person: Person, data: object) -> Record:
    return commit_review(draft_review(case=case, person=person, data=data), person)
