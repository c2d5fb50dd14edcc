"""The request and its passages, with each field declared once.

A line in `RequestFields` or `Passage` is parsed, stored, described in the API's schema, read from a file's
column and accepted by the client.
"""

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
    """Programs may build one by position, so a new field goes last."""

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
        return dump_fields(PASSAGE_FIELDS, {name: getattr(self, name) for name in Passage.__annotations__})


PASSAGE_FIELDS = declared_fields(Passage)


@dataclass(frozen=True, slots=True)
class Turn:
    """One message of the chat that came before the question."""

    role: Annotated[str, choice("user", "assistant")]
    content: Annotated[str, text(MAX_PASSAGE_CHARS)]


_TURN_FIELDS = declared_fields(Turn)


def _parse_passage(value: object, field: str) -> dict[str, Any]:
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, Mapping):
        raise InvalidInput(field, "must be text or an object with text")
    return read_fields(PASSAGE_FIELDS, value, field, ("text",), PASSAGE_ALIASES)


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
    return Passage(**restore_fields(PASSAGE_FIELDS, data))


def _read_history(value: object, field: str) -> list[dict[str, str]] | None:
    turns = [
        read_fields(_TURN_FIELDS, item, f"{field}[{i}]", _TURN_FIELDS, {})
        for i, item in enumerate(read_list(value, field, MAX_BODY_BYTES))
    ]
    return turns[-KEPT_TURNS:] or None


def _read_request_id(value: object, field: str) -> str:
    request_id = read_text(value, field, MAX_NAME_CHARS)
    if not re.fullmatch(REQUEST_ID_PATTERN, request_id):
        raise InvalidInput(field, "must be letters, digits and ._:@-, starting with a letter or digit")
    return request_id


def _read_requester(value: object, field: str) -> dict[str, str]:
    given = read_mapping(value, field, ("id", "role"))
    return {key: read_name(item, child(field, key)) for key, item in given.items()}


def _passages_schema() -> dict[str, Any]:
    named = field_schemas(PASSAGE_FIELDS)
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
    {"type": "array", "items": object_schema(field_schemas(_TURN_FIELDS), *_TURN_FIELDS)},
    "list",
).described(f"The chat so far, oldest first. The last {KEPT_TURNS} turns are kept. It is never evidence.")


class RequestFields(TypedDict, total=False):
    """A request's fields besides the question and the evidence. None is the same as leaving one out."""

    request_id: Annotated[str, _REQUEST_ID]
    route_reason: Annotated[str, choice(*ROUTE_REASONS)]
    standalone_query: Annotated[
        str | None, blank_as_absent(_QUERY).described("The self-contained form of a follow-up.")
    ]
    conversation_id: Annotated[str | None, blank_as_absent(NAME)]
    permission_to_answer: Annotated[bool | None, FLAG.described("Permission needs `true`.")]
    requester: Annotated[Mapping[str, str] | None, _REQUESTER]
    is_decision_request: Annotated[
        bool | None, FLAG.described("`true` stops. `false` does not switch detection off.")
    ]
    context_stub: Annotated[Mapping[str, Any] | None, OBJECT]
    on_hold: Annotated[
        Literal["hold", "stop"] | None,
        choice("hold", "stop").described("`stop` is for a caller that can't wait."),
    ]
    intent_hint: Annotated[str | None, text(MAX_NAME_CHARS)]
    adapter_suggestion: Annotated[Any, ANY.described("Recorded, and never changes the outcome.")]
    history: Annotated[Sequence[Any] | None, _HISTORY]  # the client also takes a framework's messages


_UNSTATED = cast(RequestFields, dict.fromkeys(RequestFields.__annotations__))


@dataclass(frozen=True, slots=True)
class Request:
    user_query: Annotated[str, _QUERY.described("The question as it was typed.")]
    evidence: Annotated[tuple[Passage, ...], _PASSAGES]
    # It has every key, with None for one that was left out. Index it: mypy doesn't check the key of `.get`.
    fields: RequestFields

    @classmethod
    def build(
        cls, user_query: str, evidence: tuple[Passage, ...] = (), **stated: Unpack[RequestFields]
    ) -> "Request":
        """From values that are already valid. `parse_request` is for a caller's."""
        return cls(user_query, evidence, _UNSTATED | stated)

    def with_fields(self, **changes: Unpack[RequestFields]) -> "Request":
        return replace(self, fields=self.fields | changes)

    @property
    def request_id(self) -> str:
        return self.fields["request_id"]

    @property
    def route_reason(self) -> str:
        return self.fields["route_reason"]

    @property
    def question(self) -> str:
        """What the evidence is judged against."""
        return self.fields["standalone_query"] or self.user_query

    @property
    def history(self) -> tuple[Turn, ...]:
        return tuple(Turn(**turn) for turn in self.fields["history"] or ())

    @property
    def context_turns(self) -> tuple[Turn, ...]:
        """The turns that the question is understood through. A `standalone_query` needs none."""
        return () if self.fields["standalone_query"] else self.history

    @property
    def role(self) -> str | None:
        return (self.fields["requester"] or {}).get("role")

    def values(self) -> dict[str, Any]:
        """Every field by name. `request_id` comes first, where erasure looks for it in an upload's rows."""
        return {**self.fields, "user_query": self.user_query, "evidence": self.evidence}

    def to_dict(self) -> dict[str, Any]:
        return dump_fields(REQUEST_FIELDS, self.values())


REQUEST_FIELDS = declared_fields(Request) | declared_fields(RequestFields)
REQUIRED_FIELDS = ("request_id", "user_query", "route_reason")


def parse_request(data: object) -> Request:
    """Turn decoded JSON into a request, or raise `InvalidInput` naming the field."""
    return Request.build(**read_fields(REQUEST_FIELDS, data, "", REQUIRED_FIELDS, {}))


def restore_request(data: Mapping[str, Any]) -> Request:
    """The inverse of `Request.to_dict`."""
    return Request.build(**restore_fields(REQUEST_FIELDS, data))
