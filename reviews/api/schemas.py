"""JSON Schemas for the OpenAPI document. They describe; `gate.request` is what parses."""

from typing import Any

from gate import request as shape
from gate.decision.verdicts import VERDICTS
from reviews import states

Schema = dict[str, Any]

FLAG: Schema = {"type": "boolean"}
TEXT: Schema = {"type": "string"}
TIME: Schema = {"type": "string", "format": "date-time"}
CYCLE: Schema = {"type": "integer", "minimum": 1, "description": "The cycle that this answers."}
_SMALL_OBJECT: Schema = {"type": "object", "description": "At most 16 KB and 8 levels deep."}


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


def strict(properties: dict[str, Schema], *required: str) -> Schema:
    """A body that callers send: an unknown field is refused."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def reply(properties: dict[str, Schema], *optional: str) -> Schema:
    """A body that the gate sends: later releases may add fields."""
    return {
        "type": "object",
        "properties": properties,
        "required": [k for k in properties if k not in optional],
    }


_NAME = text(shape.MAX_NAME_CHARS)
_PASSAGE_TEXT: Schema = {"type": "string", "maxLength": shape.MAX_PASSAGE_CHARS}
_PASSAGE_FIELDS: dict[str, Schema] = {
    "evidence_id": _NAME | {"description": "E1, E2, … if left out."},
    "text": _PASSAGE_TEXT,
    "source": {"type": "string", "maxLength": 2000},
    "confidence": {"type": "number", "description": "The retriever's score: shown, never grounds for ALLOW."},
    "status": one_of("final", "draft"),
    "superseded": FLAG,
    "allows_answer": FLAG,
    "allowed_roles": list_of(_NAME),
    "permission_expires": TIME,
    "metadata": _SMALL_OBJECT,
}
_ALIASES = {
    alias: _PASSAGE_FIELDS[name] | {"description": f"Another name for `{name}`."}
    for alias, name in shape.PASSAGE_ALIASES.items()
}
PASSAGE = reply(_PASSAGE_FIELDS, *(name for name in _PASSAGE_FIELDS if name not in ("evidence_id", "text")))
PASSAGES = list_of({"anyOf": [_PASSAGE_TEXT, strict(_PASSAGE_FIELDS | _ALIASES)]}) | {
    "maxItems": shape.MAX_PASSAGES
}

REQUEST = strict(
    {
        "request_id": _NAME | {"pattern": f"^{shape.REQUEST_ID_PATTERN}$"},
        "user_query": text(shape.MAX_QUERY_CHARS, "The question as it was typed."),
        "route_reason": one_of(*shape.ROUTE_REASONS),
        "evidence": PASSAGES,
        "standalone_query": text(shape.MAX_QUERY_CHARS, "The self-contained form of a follow-up."),
        "conversation_id": _NAME,
        "permission_to_answer": FLAG | {"description": "Permission needs `true`."},
        "requester": strict({"id": _NAME, "role": _NAME}),
        "is_decision_request": FLAG | {"description": "`true` stops. `false` does not switch detection off."},
        "context_stub": _SMALL_OBJECT,
        "on_hold": one_of("hold", "stop") | {"description": "`stop` is for a caller that can't wait."},
        "intent_hint": {"type": "string", "maxLength": shape.MAX_NAME_CHARS},
        "adapter_suggestion": {"description": "Recorded, and never changes the outcome."},
    },
    "request_id",
    "user_query",
    "route_reason",
) | {
    "example": {
        "request_id": "hr-0042",
        "route_reason": "uncertainty_high",
        "permission_to_answer": True,
        "user_query": "How many days of parental leave do employees get?",
        "evidence": [{"text": "Employees get 90 days of paid parental leave.", "source": "handbook.pdf"}],
    }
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
