"""A reviewer's routes. They call the same operations as the pages."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Router

from gate.decision.admission import without_forbidden_text
from gate.fields import format_time, read_mapping
from gate.policy.messages import MAX_REPLY_CHARS
from gate.policy.queues import MAX_QUEUE_NAME_CHARS
from gate.request import MAX_NOTE_CHARS
from reviews import clock
from reviews.access import REVIEWERS, case_for_person, require_role
from reviews.api import schemas
from reviews.api.calls import calling_person, json_body
from reviews.api.schemas import documented
from reviews.ledger.record import Record, load_record
from reviews.ledger.views import case_reply
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.move import move_case
from reviews.lifecycle.observe import review_case
from reviews.models import Case, Person
from reviews.queue.claims import release_case
from reviews.queue.draft_result import result_of, visible_readings
from reviews.queue.next_case import claim_next

router = Router(tags=["queue"])

_WITH_NOTE = schemas.strict({"note": schemas.NOTE}, "note")
_QUEUE = schemas.text(MAX_QUEUE_NAME_CHARS, "The name of a queue in the policy.")
_MOVE = schemas.strict({"queue": _QUEUE, "note": schemas.NOTE}, "queue", "note")
_REPLY = schemas.text(MAX_REPLY_CHARS, "The reviewer's own words to the asker. It becomes `reviewer_reply`.")
_DECLINE = schemas.strict({"note": schemas.NOTE, "reply": _REPLY}, "note")
_OBSERVATION = schemas.strict(
    {
        "cycle": schemas.CYCLE,
        **schemas.FINDINGS,
        "settle": schemas.list_of(schemas.TEXT) | {"description": "Reason codes from `open_doubts`."},
        "request_evidence": {
            "anyOf": [schemas.text(MAX_NOTE_CHARS), schemas.FLAG],
            "description": "What the application should add, or `true` for a general request.",
        },
        "remember": schemas.FLAG | {"description": "`false` makes no precedents from this review."},
    },
    "cycle",
)
_ASKED = ("user_query", "standalone_query", "route_reason", "intent_hint", "requester", "context_stub")
_REQUEST: schemas.Schema = schemas.REQUEST
_CLAIMED = schemas.reply(
    schemas.CASE["properties"]
    | {name: schemas.or_null(_REQUEST["properties"][name]) for name in _ASKED}
    | {
        "history": _REQUEST["properties"]["history"],
        "application": schemas.TEXT,
        "evidence": schemas.list_of({"allOf": [schemas.VERDICT, schemas.PASSAGE]}),
        "open_doubts": schemas.list_of(schemas.TEXT),
        "readings": schemas.list_of({"type": "object"}) | {"description": "Empty but for a third reader."},
        "claim_expires_at": schemas.TIME,
    },
    "answer",
)
_next_docs = documented(_CLAIMED, body=schemas.strict({"queue": _QUEUE}))
_next_docs["openapi_extra"]["requestBody"]["required"] = False
_next_docs["openapi_extra"]["responses"][204] = {"description": "No case is free for this person."}
_release_docs = documented(schemas.CASE, body=schemas.strict({"note": schemas.NOTE}))
_release_docs["openapi_extra"]["requestBody"]["required"] = False


def _reviewer(request: HttpRequest) -> Person:
    person = calling_person(request)
    require_role(person, REVIEWERS)
    return person


def _target(request: HttpRequest, trace_id: str) -> tuple[Case, Person]:
    person = _reviewer(request)
    return case_for_person(person, trace_id), person


def _fields(request: HttpRequest, *names: str) -> dict[str, Any]:
    """The body's fields, with None for those that it leaves out."""
    return dict.fromkeys(names) | read_mapping(json_body(request, optional=True), "", names)


def _claimed_reply(record: Record, person: Person) -> dict[str, Any]:
    case, reply = record.case, case_reply(record)
    asked = without_forbidden_text(record.request, clock.now())
    passages = {passage.evidence_id: passage.to_dict() for passage in asked.evidence}
    result = result_of(record, {"cycle": case.cycle})
    return reply | {
        **{name: asked.values()[name] for name in _ASKED},
        "history": asked.fields["history"] or [],
        "application": case.application.name,
        "evidence": [passages[item.evidence_id] | item.to_dict() for item in result.untouched.verdicts],
        "open_doubts": [doubt.code for doubt in result.doubts if doubt.found],
        "readings": [
            {"actor": entry.actor, "note": entry.payload.note or None, **entry.payload.findings}
            for entry in visible_readings(record, person)
        ],
        "claim_expires_at": case.claim_expires_at and format_time(case.claim_expires_at),
    }


@router.post("/queue/next", **_next_docs)
def next_case(request: HttpRequest) -> HttpResponse:
    """Claim the most urgent free case of the caller's queues, or of the one named, for 30 minutes."""
    person = _reviewer(request)
    case = claim_next(person=person, **_fields(request, "queue"))
    return JsonResponse(_claimed_reply(load_record(case), person)) if case else HttpResponse(status=204)


@router.post("/queue/{trace_id}/observations", **documented(schemas.CASE, body=_OBSERVATION))
def review(request: HttpRequest, trace_id: str) -> JsonResponse:
    """Give findings on a held case, which the gate then judges again."""
    case, person = _target(request, trace_id)
    return JsonResponse(case_reply(review_case(case=case, person=person, data=json_body(request))))


@router.post("/queue/{trace_id}/decline", **documented(schemas.CASE, body=_DECLINE))
def decline(request: HttpRequest, trace_id: str) -> JsonResponse:
    """Stop a held case, with an optional reply to the asker."""
    case, person = _target(request, trace_id)
    return JsonResponse(
        case_reply(decline_case(case=case, person=person, **_fields(request, "note", "reply")))
    )


@router.post("/queue/{trace_id}/move", **documented(schemas.CASE, body=_MOVE))
def move(request: HttpRequest, trace_id: str) -> JsonResponse:
    """Move a held case to another queue. Its deadline stays."""
    case, person = _target(request, trace_id)
    return JsonResponse(case_reply(move_case(case=case, person=person, **_fields(request, "queue", "note"))))


@router.post("/queue/{trace_id}/release", **_release_docs)
def release(request: HttpRequest, trace_id: str) -> JsonResponse:
    """Return a claimed case to the queue."""
    case, person = _target(request, trace_id)
    return JsonResponse(
        case_reply(load_record(release_case(case=case, person=person, **_fields(request, "note"))))
    )


@router.post("/queue/{trace_id}/close", **documented(schemas.CASE, body=_WITH_NOTE))
def close(request: HttpRequest, trace_id: str) -> JsonResponse:
    """Close any open case. For admins."""
    case, person = _target(request, trace_id)
    return JsonResponse(case_reply(close_case(case=case, person=person, **_fields(request, "note"))))
