"""What an application sends after consuming: its answer to be checked, or a receipt."""

from django.http import HttpRequest, JsonResponse
from ninja import Router

from gate.answers.contract import MAX_PROSE_CHARS, SCHEMA_NAMES, published_schema
from gate.errors import FAIL_CLASSES
from gate.request import MAX_NAME_CHARS
from reviews.api import schemas
from reviews.api.calls import json_body, own_case
from reviews.api.schemas import documented
from reviews.errors import NotFound
from reviews.ledger.views import case_reply
from reviews.lifecycle.answer import submit_answer
from reviews.lifecycle.receipt import MAX_RECEIPT_CHARS, record_receipt

router = Router(tags=["answers"])

_ANSWER = {
    "anyOf": [
        {key: value for key, value in published_schema("answer-contract.v1").items() if key[0] != "$"},
        schemas.strict({"text": schemas.text(MAX_PROSE_CHARS, "Prose, which is split into claims.")}, "text"),
        schemas.strict({"fail_reason": schemas.one_of(*FAIL_CLASSES)}, "fail_reason"),
    ]
}
_RECEIPT = schemas.strict(
    {"text": schemas.text(MAX_RECEIPT_CHARS), "model": {"type": "string", "maxLength": MAX_NAME_CHARS}},
    "text",
)
_schema_docs = documented({"type": "object"})
_schema_docs["openapi_extra"]["description"] = f"A JSON Schema: {' or '.join(SCHEMA_NAMES)}. Needs no key."


@router.post("/requests/{request_id}/answer", **documented(schemas.CASE, body=_ANSWER))
def answer(request: HttpRequest, request_id: str) -> JsonResponse:
    """Have an answer checked, once. A failure, even of the schema, is a 200 with STOP.ANSWER_REJECTED."""
    case = own_case(request, request_id)
    record = submit_answer(case=case, application=case.application, data=json_body(request))
    return JsonResponse(case_reply(record))


@router.post("/requests/{request_id}/receipt", **documented(schemas.CASE, body=_RECEIPT))
def receipt(request: HttpRequest, request_id: str) -> JsonResponse:
    """Record what the application finally said, marked unverified. It never becomes `answer`."""
    case = own_case(request, request_id)
    record = record_receipt(case=case, application=case.application, data=json_body(request))
    return JsonResponse(case_reply(record))


@router.get("/schemas/{name}.json", auth=None, **_schema_docs)
def json_schema(request: HttpRequest, name: str) -> JsonResponse:
    if name not in SCHEMA_NAMES:
        raise NotFound("schema")
    return JsonResponse(published_schema(name), json_dumps_params={"indent": 2})
