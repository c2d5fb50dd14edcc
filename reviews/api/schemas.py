"""JSON Schemas for the OpenAPI document. They describe; `gate.request` is what parses."""

from typing import Any

from gate import request as shape
from gate.decision.verdicts import VERDICTS
from gate.request.field_types import Schema as Schema
from gate.request.field_types import field_schemas, object_schema
from reviews import states

strict = object_schema

FLAG: Schema = {"type": "boolean"}
TEXT: Schema = {"type": "string"}
TIME: Schema = {"type": "string", "format": "date-time"}
CYCLE: Schema = {"type": "integer", "minimum": 1, "description": "The cycle that this answers."}


def text(limit: int, description: str = "") -> Schema:
    return {"type": "string", "minLength": 1, "maxLength": limit} | (
        {"description": description} if description else {}
    )


def one_of(*choices: str) -> Schema:
    return {"type": "string", "enum": list(choices)}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}


def reply(properties: dict[str, Schema], *optional: str) -> Schema:
    """A body that the gate sends: later releases may add fields."""
    return {
        "type": "object",
        "properties": properties,
        "required": [k for k in properties if k not in optional],
    }


_PASSAGE_FIELDS = field_schemas(shape.PASSAGE_FIELDS) | {
    "origin": TEXT | {"description": "`precedent:ID`, on a passage that a reviewer kept."}
}
PASSAGE = reply(_PASSAGE_FIELDS, *(name for name in _PASSAGE_FIELDS if name not in ("evidence_id", "text")))
PASSAGES = shape.REQUEST_FIELDS["evidence"].schema

REQUEST = strict(field_schemas(shape.REQUEST_FIELDS), *shape.REQUIRED_FIELDS) | {
    "example": {
        "request_id": "hr-0042",
        "route_reason": "uncertainty_high",
        "permission_to_answer": True,
        "user_query": "How many days of parental leave do employees get?",
        "evidence": [{"text": "Employees get 90 days of paid parental leave.", "source": "handbook.pdf"}],
    }
}

NOTE = text(shape.MAX_NOTE_CHARS, "For colleagues. Applications never see it.")
FINDINGS: dict[str, Schema] = {
    "verdicts": {"type": "object", "additionalProperties": one_of(*VERDICTS)},
    "quotes": {"type": "object", "additionalProperties": TEXT},
    "evidence": PASSAGES,
    "keep_evidence": FLAG | {"description": "The added passages join later requests for this question."},
    "same_as": list_of({"type": "integer"})
    | {"description": "Precedents on another wording of this question."},
    "note": NOTE,
}

VERDICT = reply(
    {
        "evidence_id": TEXT,
        "verdict": one_of(*VERDICTS),
        "reason": TEXT,
        "quote": or_null(TEXT),
        "signals": {"type": "object", "additionalProperties": or_null({"type": "number"})},
    }
)
CASE = reply(
    {
        "request_id": TEXT,
        "trace_id": {"type": "string", "format": "uuid"},
        "judgment": one_of(*states.STATE_OF_JUDGMENT),
        "state": one_of(*states.OPEN_STATES, *states.CLOSED_STATES),
        "reason_code": TEXT,
        "rationale": TEXT,
        "user_message": TEXT | {"description": "Safe to show the asker."},
        "confidence_level": one_of("low", "medium", "high"),
        "next_step": or_null(TEXT),
        "guidance": list_of(reply({"action": TEXT, "description": TEXT})),
        "evidence": list_of(VERDICT),
        "cycle": {"type": "integer"},
        "policy_version": TEXT,
        "created_at": TIME,
        "expires_at": or_null(TIME),
        "closed_at": or_null(TIME),
        "terminal_reason": or_null(one_of(*states.TERMINAL_REASONS)),
        "fail_class": or_null(TEXT),
        "fail_reason": or_null(TEXT),
        "precedents": list_of({"type": "integer"}) | {"description": "The ids of the precedents it used."},
        "queue": TEXT,
        "reviewer_reply": or_null(TEXT) | {"description": "A person's words to the asker, with a decline."},
        "answer": TEXT | {"description": "Only on an ALLOW whose answer passed its check."},
    },
    "answer",
)
TRACE = reply({"events": list_of(reply({"event": TEXT, "timestamp": TIME, "data": {"type": "object"}}))})
PROBLEM = reply(
    {"type": TEXT, "title": TEXT, "status": {"type": "integer"}, "code": TEXT, "detail": TEXT, "field": TEXT}
    | {"case": {"type": "object", "description": "The stored case, when the same request was sent twice."}},
    "field",
    "case",
)

_REFUSALS = {
    400: "The body is not JSON.",
    401: "The key is missing, unknown or revoked.",
    403: "The key is of the wrong kind, or its holder lacks the role.",
    404: "The caller has no such case.",
    409: "The request_id is taken, or the case's state, cycle or deadline does not allow this.",
    413: "The body is larger than 2 MB.",
    422: "A field is wrong. `field` names it, and nothing was stored.",
    429: "The key is over its rate limit. See Retry-After.",
    503: "The judge is busy or the database is unavailable. See Retry-After.",
}


def documented(result: Schema, *, body: Schema | None = None, status: int = 200) -> dict[str, Any]:
    """Keyword arguments for a route's decorator."""
    problem = {"application/problem+json": {"schema": PROBLEM}}
    responses: dict[int, Any] = {
        code: {"description": why, "content": problem} for code, why in _REFUSALS.items()
    }
    responses[status] = {"content": {"application/json": {"schema": result}}}
    sent = (
        {"requestBody": {"required": True, "content": {"application/json": {"schema": body}}}} if body else {}
    )
    return {"response": {status: None}, "openapi_extra": {"responses": responses, **sent}}
