"""Trying the gate on live traffic."""

from django.http import HttpRequest, JsonResponse
from ninja import Router

from gate.fields import format_time
from gate.request import parse_request
from reviews.api import schemas
from reviews.api.calls import calling_application, json_body
from reviews.lifecycle.preview import record_preview

router = Router(tags=["previews"])

_AS_IN_A_CASE = ("rationale", "confidence_level", "evidence", "policy_version")
_PREVIEW = schemas.reply(
    {
        "request_id": schemas.TEXT,
        "preview_id": {"type": "string", "format": "uuid"},
        "would_reason_code": schemas.TEXT | {"description": "What a real request would have got."},
        **{name: schemas.CASE["properties"][name] for name in _AS_IN_A_CASE},
        "created_at": schemas.TIME,
    }
)


@router.post("/previews", **schemas.documented(_PREVIEW, body=schemas.REQUEST, status=201))
def preview(request: HttpRequest) -> JsonResponse:
    """Record what the gate would say. A preview has no judgment, never queues and can't be consumed."""
    application = calling_application(request)
    stored, decision = record_preview(application=application, request=parse_request(json_body(request)))
    stated = decision.to_dict()
    reply = {
        "request_id": stored.request_id,
        "preview_id": str(stored.preview_id),
        "would_reason_code": stored.reason_code,
        **{name: stated[name] for name in _AS_IN_A_CASE},
        "created_at": format_time(stored.created_at),
    }
    return JsonResponse(reply, status=201)
