"""A new request: judge it outside any transaction, then commit once."""

from dataclasses import replace

from django.db import IntegrityError

from gate.decision.decide import decide
from gate.decision.precedents import question_key
from gate.decision.trace import judgment_events, opening_events
from gate.errors import JudgeBusy
from gate.policy import Policy
from gate.request import Request
from reviews.access import actor_of
from reviews.db import write_transaction
from reviews.db.rows import find_row, insert_rows
from reviews.errors import Conflict, PrecedentEnded
from reviews.judging import Judged, judge_new_request
from reviews.ledger.chain import canonical_json, digest_words
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit
from reviews.lifecycle.judgment import index_judgments, judgment_fields
from reviews.models import Application, Case, CaseText, Person, PolicyVersion, Workspace
from reviews.policies.versions import version_for
from reviews.search import fold
from reviews.states import State

_ATTEMPTS = 3  # a request is judged again if a precedent that it used ends before it is stored


class DuplicateRequest(Conflict):
    """`same` is the stored case if the request is the very same, so a caller that lost a reply can go on."""

    def __init__(self, same: Record | None, *, erased: bool = False) -> None:
        detail = "with the same request" if same else "for a different request. Use a new request_id"
        detail = "for a case whose text has been erased" if erased else detail
        super().__init__("duplicate_request", f"This request_id was already used, {detail}.")
        self.same = same


def request_digest(case: Case, request: Request) -> str:
    return digest_words(str(case.trace_id), canonical_json(request.to_dict()))


def _refuse_duplicate(application: Application, request: Request) -> None:
    case = find_row(Case, application_id=application.pk, request_id=request.request_id)
    if case:
        same = CaseText.objects.filter(case=case, request_digest=request_digest(case, request)).exists()
        raise DuplicateRequest(load_record(case) if same else None, erased=bool(case.erased_at))


def _within_capacity(judged: Judged, policy: Policy) -> Judged:
    limit, decision = policy.review.max_open, judged.decision
    if decision.judgment != "HOLD" or limit is None:
        return judged
    Workspace.objects.select_for_update().get()  # two intakes must not both take the last place
    held = Case.objects.filter(state=State.HELD, due_at__gt=decision.facts.now)
    if held[: limit + 1].count() < limit:
        return judged
    return replace(judged, decision=decide(judged.request, policy, replace(decision.facts, queue_full=True)))


def _case_text(case: Case, request: Request) -> CaseText:
    standalone = request.fields["standalone_query"] or ""
    return CaseText(
        case=case,
        user_query=request.user_query,
        search_text=fold(f"{request.request_id} {request.user_query} {standalone}"),
        request_digest=request_digest(case, request),
    )


def _store(
    application: Application, request: Request, version: PolicyVersion, judged: Judged, actor: str
) -> Record:
    """`request` is the caller's own, so kept passages change neither its queue nor its digest."""
    policy, now = version.policy, judged.decision.facts.now
    queue = policy.queue_for(request, application.name)
    case = Case(
        application=application,
        request_id=request.request_id,
        policy_version=version,
        route_reason=request.route_reason,
        intent_hint=request.fields["intent_hint"] or "",
        queue=queue.name,
        question_key=question_key(request),
        judge_ms=judged.judge_ms,
        created_at=now,
    )
    text = _case_text(case, request)
    with write_transaction():
        judged = _within_capacity(judged, policy)
        decision = judged.decision
        case.first_judgment, case.first_reason_code = decision.judgment, decision.reason_code
        if decision.judgment == "HOLD":
            case.expires_at = policy.hold_deadline(queue, request.route_reason, now)
            case.escalate_at = queue.escalation_time(now)
        recorded = opening_events(judged.request, decision, queue.name)
        recorded += judgment_events(decision, 1, judged.judge_ms)
        entries = commit(Change(case, actor, now, recorded, judgment_fields(case, decision)))
        insert_rows([text])
        index_judgments([(case, judged)])
    return Record(case, entries)


def submit_request(*, application: Application, request: Request, by: Person | None = None) -> Record:
    """`by` is the person who typed or uploaded the request on the application's behalf."""
    _refuse_duplicate(application, request)
    version = version_for(application, request.request_id)
    version.policy.check_context(request)
    for _ in range(_ATTEMPTS):
        judged = judge_new_request(application, request, version.policy)
        try:
            return _store(application, request, version, judged, actor_of(by or application))
        except PrecedentEnded:
            continue
        except IntegrityError:
            _refuse_duplicate(application, request)
            raise
    raise JudgeBusy
