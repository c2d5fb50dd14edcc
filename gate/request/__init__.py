"""The request and its passages. Parsing, storage, the API schema and file columns follow these fields."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, Literal, TypedDict, Unpack, cast

from gate.errors import InvalidInput
from gate.fields import child, read_list, read_mapping, read_text
from gate.request.field_types import (
    ANY,
    FLAG,
    NAME,
    NAMES,
    NUMBER,
    OBJECT,
    TIME,
    FieldType,
    blank_as_absent,
    choice,
    declared_fields,
    dump_fields,
    field_schemas,
    object_schema,
    read_fields,
    read_name,
    required_fields,
    restore_fields,
    text,
)
from gate.request.field_types import MAX_NAME_CHARS as MAX_NAME_CHARS

MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_QUERY_CHARS = 8_000
MAX_PASSAGES = 100
MAX_PASSAGE_CHARS = 50_000
MAX_NOTE_CHARS = 4_000
KEPT_TURNS = 20

ROUTE_REASONS = ("boundary_risk", "uncertainty_high", "policy_overlap", "operator_force", "experiment_only")
PASSAGE_ALIASES = {
    "chunk_id": "evidence_id",
    "id": "evidence_id",
    "relevance_score": "confidence",
    "score": "confidence",
    "page_content": "text",
}
REQUEST_ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._:@-]{0,199}"


@dataclass(frozen=True, slots=True)
class Passage:
    evidence_id: Annotated[str, NAME.described("E1, E2, … if left out.")]
    text: Annotated[str, text(MAX_PASSAGE_CHARS)]
    source: Annotated[str | None, text(2_000)] = None
    confidence: Annotated[
        float | None, NUMBER.described("The retriever's score: shown, never grounds for ALLOW.")
    ] = None
    status: Annotated[str | None, choice("final", "draft")] = None
    superseded: Annotated[bool | None, FLAG] = None
    allows_answer: Annotated[bool | None, FLAG] = None
    allowed_roles: Annotated[tuple[str, ...] | None, NAMES] = None
    permission_expires: Annotated[datetime | None, TIME] = None
    metadata: Annotated[Mapping[str, Any] | None, OBJECT] = None
    # "precedent:ID" on a passage that a reviewer kept. It has no field type, so no caller can send it.
    origin: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return dump_fields(self)


@dataclass(frozen=True, slots=True)
class Turn:
    """One message of the chat that came before the question."""

    role: Annotated[str, choice("user", "assistant")]
    content: Annotated[str, text(MAX_PASSAGE_CHARS)]


def _parse_passage(value: object, field: str) -> dict[str, Any]:
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, Mapping):
        raise InvalidInput(field, "must be text or an object with text")
    return read_fields(Passage, value, field, ("text",), PASSAGE_ALIASES)


def parse_passages(
    value: object, field: str = "evidence", existing: Sequence[Passage] = ()
) -> tuple[Passage, ...]:
    """Parse passages that follow `existing`. One without an id is named for its place: E1, E2, …"""
    items = read_list(value, field, MAX_PASSAGES)
    if items and len(existing) + len(items) > MAX_PASSAGES:
        raise InvalidInput(field, f"would bring the case past its limit of {MAX_PASSAGES} passages")
    parsed = [_parse_passage(item, f"{field}[{i}]") for i, item in enumerate(items)]
    taken = {passage.evidence_id for passage in existing}
    for i, item in enumerate(parsed):
        if "evidence_id" in item:
            if item["evidence_id"] in taken:
                raise InvalidInput(f"{field}[{i}].evidence_id", f"repeats {item['evidence_id']}")
            taken.add(item["evidence_id"])
    for number, item in enumerate(parsed, len(existing) + 1):
        if "evidence_id" not in item:
            while f"E{number}" in taken:
                number += 1
            item["evidence_id"] = f"E{number}"
            taken.add(item["evidence_id"])
    return tuple(Passage(**item) for item in parsed)


def restore_passage(data: Mapping[str, Any]) -> Passage:
    """The inverse of `Passage.to_dict`."""
    return Passage(**restore_fields(Passage, data))


def _read_history(value: object, field: str) -> tuple[Turn, ...]:
    turns = [
        Turn(**read_fields(Turn, item, f"{field}[{i}]", required_fields(Turn), {}))
        for i, item in enumerate(read_list(value, field, MAX_BODY_BYTES))
    ]
    return tuple(turns[-KEPT_TURNS:])


def _read_request_id(value: object, field: str) -> str:
    request_id = read_text(value, field, MAX_NAME_CHARS)
    if not re.fullmatch(REQUEST_ID_PATTERN, request_id):
        raise InvalidInput(field, "must be letters, digits and ._:@-, starting with a letter or digit")
    return request_id


def _read_requester(value: object, field: str) -> dict[str, str]:
    given = read_mapping(value, field, ("id", "role"))
    return {key: read_name(item, child(field, key)) for key, item in given.items()}


def _passages_schema() -> dict[str, Any]:
    named = field_schemas(Passage)
    aliases = {
        alias: named[name] | {"description": f"Another name for `{name}`."}
        for alias, name in PASSAGE_ALIASES.items()
    }
    forms = [named["text"], object_schema(named | aliases)]
    return {"type": "array", "items": {"anyOf": forms}, "maxItems": MAX_PASSAGES}


_QUERY = text(MAX_QUERY_CHARS, blank=False)
_REQUEST_ID = FieldType(_read_request_id, NAME.schema | {"pattern": f"^{REQUEST_ID_PATTERN}$"}, "text")
_REQUESTER = FieldType(_read_requester, object_schema({"id": NAME.schema, "role": NAME.schema}), "object")
_PASSAGES = FieldType(
    parse_passages,
    _passages_schema(),
    "list",
    dump=lambda passages: [passage.to_dict() for passage in passages],
    restore=lambda stored: tuple(map(restore_passage, stored)),
)
_HISTORY = FieldType(
    _read_history,
    {"type": "array", "items": object_schema(field_schemas(Turn), *required_fields(Turn))},
    "list",
    dump=lambda turns: [dump_fields(turn) for turn in turns],
    restore=lambda stored: tuple(Turn(**turn) for turn in stored),
).described(f"The chat so far, oldest first. The last {KEPT_TURNS} turns are kept. It is never evidence.")


@dataclass(frozen=True, slots=True)
class Request:
    request_id: Annotated[str, _REQUEST_ID]
    user_query: Annotated[str, _QUERY.described("The question as it was typed.")]
    route_reason: Annotated[str, choice(*ROUTE_REASONS)]
    evidence: Annotated[tuple[Passage, ...], _PASSAGES] = ()
    standalone_query: Annotated[
        str | None, blank_as_absent(_QUERY).described("The self-contained form of a follow-up.")
    ] = None
    conversation_id: Annotated[str | None, blank_as_absent(NAME)] = None
    permission_to_answer: Annotated[bool | None, FLAG.described("Permission needs `true`.")] = None
    requester: Annotated[Mapping[str, str] | None, _REQUESTER] = None
    is_decision_request: Annotated[
        bool | None, FLAG.described("`true` stops. `false` does not switch detection off.")
    ] = None
    context_stub: Annotated[Mapping[str, Any] | None, OBJECT] = None
    on_hold: Annotated[
        str | None, choice("hold", "stop").described("`stop` is for a caller that can't wait.")
    ] = None
    intent_hint: Annotated[str | None, text(MAX_NAME_CHARS)] = None
    adapter_suggestion: Annotated[Any, ANY.described("Recorded, and never changes the outcome.")] = None
    history: Annotated[tuple[Turn, ...], _HISTORY] = ()

    @property
    def question(self) -> str:
        """What the evidence is judged against."""
        return self.standalone_query or self.user_query

    @property
    def context_turns(self) -> tuple[Turn, ...]:
        """The turns that the question is understood through. A `standalone_query` needs none."""
        return () if self.standalone_query else self.history

    @property
    def role(self) -> str | None:
        return (self.requester or {}).get("role")

    @property
    def fields(self) -> "RequestFields":
        return cast(RequestFields, {name: getattr(self, name) for name in RequestFields.__annotations__})

    def with_fields(self, **changes: Unpack["RequestFields"]) -> "Request":
        return replace(self, **cast(dict[str, Any], changes))

    def to_dict(self) -> dict[str, Any]:
        stated = dump_fields(self)
        stated.setdefault("evidence", [])
        return stated


# Type checkers can't derive this from `Request`, so it stands beside it, and a test compares their keys.
class RequestFields(TypedDict, total=False):
    """A request's fields besides the question and the evidence, as the client takes them."""

    request_id: str
    route_reason: str
    standalone_query: str
    conversation_id: str
    permission_to_answer: bool
    requester: Mapping[str, str]
    is_decision_request: bool
    context_stub: Mapping[str, Any]
    on_hold: Literal["hold", "stop"]
    intent_hint: str
    adapter_suggestion: Any
    history: Sequence[Mapping[str, str]]


REQUEST_FIELDS = declared_fields(Request)
PASSAGE_FIELDS = declared_fields(Passage)


def parse_request(data: object) -> Request:
    """Turn decoded JSON into a request, or raise `InvalidInput` naming the field."""
    return Request(**read_fields(Request, data, "", required_fields(Request), {}))


def restore_request(data: Mapping[str, Any]) -> Request:
    """The inverse of `Request.to_dict`."""
    return Request(**restore_fields(Request, data))
