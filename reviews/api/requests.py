"""An application's routes."""

from django.http import HttpRequest, JsonResponse
from ninja import Router

from gate.fields import read_mapping
from gate.request import MAX_NOTE_CHARS, parse_request
from reviews.api import schemas
from reviews.api.calls import calling_application, json_body, own_case
from reviews.api.schemas import documented
from reviews.api.waiting import MAX_WAIT_SECONDS, read_wait, wait_while_held
from reviews.ledger.record import load_record
from reviews.ledger.views import case_reply, trace_for_application
from reviews.lifecycle.close import withdraw_case
from reviews.lifecycle.consume import ACTIONS, consume_allow
from reviews.lifecycle.feedback import RATINGS, record_feedback
from reviews.lifecycle.observe import add_evidence
from reviews.lifecycle.submit import submit_request
from reviews.states import State

router = Router(tags=["requests"])

_OBSERVATION = schemas.strict({"cycle": schemas.CYCLE, "evidence": schemas.PASSAGES}, "cycle", "evidence")
_FEEDBACK = schemas.strict(
    {"rating": schemas.one_of(*RATINGS), "comment": {"type": "string", "maxLength": MAX_NOTE_CHARS}}, "rating"
)
_CONSUMED = schemas.reply(
    {
        "case": schemas.CASE,
        "evidence": schemas.list_of(schemas.PASSAGE),
        "proof_packet": schemas.or_null({"type": "object"}),
    }
)
_read_docs = documented(schemas.CASE)
_read_docs["openapi_extra"]["parameters"] = [
    {
        "name": "wait",
        "in": "query",
        "schema": {"type": "number", "minimum": 0},
        "description": f"Seconds to wait for the case to leave HELD, {MAX_WAIT_SECONDS} at most.",
    }
]
_consume_docs = documented(_CONSUMED, body=schemas.strict({"action": schemas.one_of(*ACTIONS)}, "action"))
_consume_docs["openapi_extra"]["parameters"] = [
    {
        "name": "Idempotency-Key",
        "in": "header",
        "schema": {"type": "string", "maxLength": 255},
        "description": "A retry with the same key gets the same 200.",
    }
]


@router.post("/requests", **documented(schemas.CASE, body=schemas.REQUEST, status=201))
def submit(request: HttpRequest) -> JsonResponse:
    """Judge a request. Every judgment, STOP included, is a 201."""
    application = calling_application(request)
    record = submit_request(application=application, request=parse_request(json_body(request)))
    return JsonResponse(
        case_reply(record), status=201, headers={"Location": f"{request.path}/{record.case.request_id}"}
    )


@router.get("/requests/{request_id}", **_read_docs)
def read(request: HttpRequest, request_id: str) -> JsonResponse:
    """The case as it stands."""
    seconds = read_wait(request.GET.get("wait", "0"))
    case = own_case(request, request_id)
    if seconds and case.state == State.HELD:
        wait_while_held(case, seconds)
        case = own_case(request, request_id)
    return JsonResponse(case_reply(load_record(case)))


@router.get("/requests/{request_id}/trace", **documented(schemas.TRACE))
def trace(request: HttpRequest, request_id: str) -> JsonResponse:
    """The case's events, without people's names, notes or pending findings."""
    record = load_record(own_case(request, request_id))
    return JsonResponse({"events": trace_for_application(record)})


@router.post("/requests/{request_id}/observations", **documented(schemas.CASE, body=_OBSERVATION))
def observe(request: HttpRequest, request_id: str) -> JsonResponse:
    """Add passages to a held case, which the gate then judges again."""
    case = own_case(request, request_id)
    return JsonResponse(
        case_reply(add_evidence(case=case, application=case.application, data=json_body(request)))
    )


@router.post("/requests/{request_id}/consume", **_consume_docs)
def consume(request: HttpRequest, request_id: str) -> JsonResponse:
    """Spend an ALLOW. Only a 200 from here authorises anything."""
    case = own_case(request, request_id)
    key = request.headers.get("Idempotency-Key", "")
    spent = consume_allow(
        case=case, application=case.application, data=json_body(request), idempotency_key=key
    )
    evidence = [passage.to_dict() for passage in spent.evidence]
    return JsonResponse(
        {"case": case_reply(spent.record), "evidence": evidence, "proof_packet": spent.proof_packet}
    )


@router.post("/requests/{request_id}/withdraw", **documented(schemas.CASE))
def withdraw(request: HttpRequest, request_id: str) -> JsonResponse:
    """Close an open case of the caller's own."""
    case = own_case(request, request_id)
    read_mapping(json_body(request, optional=True), "", ())
    return JsonResponse(case_reply(withdraw_case(case=case, application=case.application)))


@router.post("/requests/{request_id}/feedback", **documented(schemas.CASE, body=_FEEDBACK))
def feedback(request: HttpRequest, request_id: str) -> JsonResponse:
    """Rate a case, in any state. A bad rating puts it first among the spot checks."""
    case = own_case(request, request_id)
    record = record_feedback(case=case, application=case.application, data=json_body(request))
    return JsonResponse(case_reply(record))
