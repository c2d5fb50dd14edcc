"""A new request: judge it outside any transaction, then commit once."""

import time
from dataclasses import replace
from hashlib import sha256

from django.db import IntegrityError

from gate.decision.decide import Decision, decide
from gate.decision.trace import judgment_events, opening_events
from gate.judging.gather import gather_facts
from gate.policy import Policy
from gate.request import Request
from gate.text.terms import content_terms
from reviews import clock
from reviews.access import actor_of
from reviews.db import release_connection, write_transaction
from reviews.errors import Conflict
from reviews.ledger.chain import canonical_json, digest_words
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit
from reviews.lifecycle.judgment import hold_deadline, judgment_fields, record_source_findings
from reviews.models import Application, Case, CaseText, Person, Workspace
from reviews.policies.versions import version_for
from reviews.quality.sampling import draw_spot_check
from reviews.rows import find_row, insert_rows
from reviews.search import fold
from reviews.states import State


class DuplicateRequest(Conflict):
    """`same` is the stored case if the request is the very same, so a caller that lost a reply can go on."""

    def __init__(self, same: Record | None, *, erased: bool = False) -> None:
        detail = "with the same request" if same else "for a different request. Use a new request_id"
        detail = "for a case whose text has been erased" if erased else detail
        super().__init__("duplicate_request", f"This request_id was already used, {detail}.")
        self.same = same


def _digest(case: Case, request: Request) -> str:
    return digest_words(str(case.trace_id), canonical_json(request.to_dict()))


def _refuse_duplicate(application: Application, request: Request) -> None:
    case = find_row(Case, application_id=application.pk, request_id=request.request_id)
    if case:
        same = CaseText.objects.filter(case=case, request_digest=_digest(case, request)).exists()
        raise DuplicateRequest(load_record(case) if same else None, erased=bool(case.erased_at))


def _within_capacity(request: Request, policy: Policy, decision: Decision) -> Decision:
    limit = policy.review.max_open
    if decision.judgment != "HOLD" or limit is None:
        return decision
    Workspace.objects.select_for_update().get()  # two intakes must not both take the last place
    held = Case.objects.filter(state=State.HELD, due_at__gt=decision.facts.now)
    if held[: limit + 1].count() < limit:
        return decision
    return decide(request, policy, replace(decision.facts, queue_full=True))


def _case_text(case: Case, request: Request) -> CaseText:
    terms = " ".join(sorted(set(content_terms(request.question)))) or fold(request.question)
    return CaseText(
        case=case,
        user_query=request.user_query,
        search_text=fold(f"{request.request_id} {request.user_query} {request.standalone_query or ''}"),
        question_key=sha256(terms.encode()).hexdigest()[:16],
        request_digest=_digest(case, request),
    )


def submit_request(*, application: Application, request: Request, by: Person | None = None) -> Record:
    """`by` is the person who typed or uploaded the request on the application's behalf."""
    _refuse_duplicate(application, request)
    version = version_for(application, request.request_id)
    policy = version.policy
    policy.check_context(request)
    release_connection()
    started = time.perf_counter()
    facts = gather_facts(request, policy, None, clock.now())
    judge_ms = round((time.perf_counter() - started) * 1000, 2)
    now = clock.now()
    decision = decide(request, policy, replace(facts, now=now))
    case = Case(
        application=application,
        request_id=request.request_id,
        policy_version=version,
        route_reason=request.route_reason,
        intent_hint=request.intent_hint or "",
        judge_ms=judge_ms,
        created_at=now,
        expires_at=hold_deadline(policy, request, now),
    )
    text = _case_text(case, request)
    try:
        with write_transaction():
            decision = _within_capacity(request, policy, decision)
            case.first_judgment, case.first_reason_code = decision.judgment, decision.reason_code
            events = opening_events(request, decision) + judgment_events(decision, 1, judge_ms)
            events[0].data["application"] = application.name
            entries = commit(
                Change(case, actor_of(by or application), now, events, judgment_fields(case, decision))
            )
            insert_rows([text])
            record_source_findings(case, request, policy, decision)
            draw_spot_check(case, request)
    except IntegrityError:
        _refuse_duplicate(application, request)
        raise
    return Record(case, entries)
