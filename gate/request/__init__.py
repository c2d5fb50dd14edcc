"""The request and its passages: the one definition of their shape and limits."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import partial
from typing import Any

from gate.errors import InvalidInput
from gate.fields import (
    child,
    format_time,
    is_blank,
    read_choice,
    read_flag,
    read_list,
    read_mapping,
    read_names,
    read_number,
    read_object,
    read_text,
    read_time,
)

MAX_BODY_BYTES = 2 * 1024 * 1024
MAX_QUERY_CHARS = 8_000
MAX_PASSAGES = 100
MAX_PASSAGE_CHARS = 50_000
MAX_NAME_CHARS = 200

ROUTE_REASONS = ("boundary_risk", "uncertainty_high", "policy_overlap", "operator_force", "experiment_only")
PASSAGE_ALIASES = {"chunk_id": "evidence_id", "relevance_score": "confidence", "page_content": "text"}
REQUEST_ID_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._:@-]{0,199}"

Reader = Callable[[Any, str], Any]


@dataclass(frozen=True, slots=True)
class Passage:
    evidence_id: str
    text: str
    source: str | None = None
    confidence: float | None = None
    status: str | None = None
    superseded: bool | None = None
    allows_answer: bool | None = None
    allowed_roles: tuple[str, ...] | None = None
    permission_expires: datetime | None = None
    metadata: Mapping[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        data = _stated_fields(self)
        if self.allowed_roles is not None:
            data["allowed_roles"] = list(self.allowed_roles)
        if self.permission_expires:
            data["permission_expires"] = format_time(self.permission_expires)
        return data


@dataclass(frozen=True, slots=True)
class Request:
    request_id: str
    user_query: str
    route_reason: str
    evidence: tuple[Passage, ...] = ()
    standalone_query: str | None = None
    conversation_id: str | None = None
    permission_to_answer: bool | None = None
    requester: Mapping[str, str] | None = None
    is_decision_request: bool | None = None
    context_stub: Mapping[str, Any] | None = None
    on_hold: str | None = None
    intent_hint: str | None = None
    adapter_suggestion: Any = None

    @property
    def question(self) -> str:
        """What the evidence is judged against."""
        return self.standalone_query or self.user_query

    @property
    def role(self) -> str | None:
        return (self.requester or {}).get("role")

    def to_dict(self) -> dict[str, Any]:
        return _stated_fields(self) | {"evidence": [passage.to_dict() for passage in self.evidence]}


def _stated_fields(record: Passage | Request) -> dict[str, Any]:
    return {f.name: value for f in fields(record) if (value := getattr(record, f.name)) is not None}


def _read_name(value: object, field: str) -> str:
    """Retrievers and user tables often number their rows, so a whole number serves as an id."""
    number = isinstance(value, int) and not isinstance(value, bool)
    return read_text(str(value) if number else value, field, MAX_NAME_CHARS, blank=False)


def _read_request_id(value: object, field: str) -> str:
    text = read_text(value, field, MAX_NAME_CHARS)
    if not re.fullmatch(REQUEST_ID_PATTERN, text):
        raise InvalidInput(field, "must be letters, digits and ._:@-, starting with a letter or digit")
    return text


def _read_requester(value: object, field: str) -> dict[str, str]:
    given = read_mapping(value, field, ("id", "role"))
    return {key: _read_name(item, child(field, key)) for key, item in given.items()}


def _read_suggestion(value: object, field: str) -> Any:
    return read_object({"value": value}, field)["value"]


_PASSAGE_READERS: dict[str, Reader] = {
    "evidence_id": _read_name,
    "text": partial(read_text, limit=MAX_PASSAGE_CHARS),
    "source": partial(read_text, limit=2_000),
    "confidence": read_number,
    "status": partial(read_choice, choices=("final", "draft")),
    "superseded": read_flag,
    "allows_answer": read_flag,
    "allowed_roles": read_names,
    "permission_expires": read_time,
    "metadata": read_object,
}


def _parse_passage(value: object, field: str) -> dict[str, Any]:
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, Mapping):
        raise InvalidInput(field, "must be text or an object with text")
    parsed: dict[str, Any] = {}
    for key, item in read_mapping(value, field, [*_PASSAGE_READERS, *PASSAGE_ALIASES]).items():
        name = PASSAGE_ALIASES.get(key, key)
        if name in parsed:
            raise InvalidInput(child(field, key), f"gives {name} a second time, under another name")
        parsed[name] = _PASSAGE_READERS[name](item, child(field, key))
    if "text" not in parsed:
        raise InvalidInput(child(field, "text"), "is required")
    return parsed


def parse_passages(
    value: object, field: str = "evidence", existing: Sequence[Passage] = ()
) -> tuple[Passage, ...]:
    """Parse passages that follow `existing`. One without an id is named for its place: E1, E2, …"""
    items = read_list(value, field, MAX_PASSAGES)
    if len(existing) + len(items) > MAX_PASSAGES:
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


_REQUEST_READERS: dict[str, Reader] = {
    "request_id": _read_request_id,
    "user_query": partial(read_text, limit=MAX_QUERY_CHARS, blank=False),
    "route_reason": partial(read_choice, choices=ROUTE_REASONS),
    "evidence": parse_passages,
    "standalone_query": partial(read_text, limit=MAX_QUERY_CHARS, blank=False),
    "conversation_id": _read_name,
    "permission_to_answer": read_flag,
    "requester": _read_requester,
    "is_decision_request": read_flag,
    "context_stub": read_object,
    "on_hold": partial(read_choice, choices=("hold", "stop")),
    "intent_hint": partial(read_text, limit=MAX_NAME_CHARS),
    "adapter_suggestion": _read_suggestion,
}

REQUEST_FIELDS = tuple(_REQUEST_READERS)
PASSAGE_FIELDS = tuple(_PASSAGE_READERS)


def parse_request(data: object) -> Request:
    """Turn decoded JSON into a request, or raise `InvalidInput` naming the field."""
    given = {"request_id": None, "user_query": None, "route_reason": None}
    given |= read_mapping(data, "", REQUEST_FIELDS)
    for optional in ("standalone_query", "conversation_id"):
        # Chat code often sends these empty on a first turn.
        if isinstance(value := given.get(optional), str) and is_blank(value):
            del given[optional]
    return Request(**{key: _REQUEST_READERS[key](value, key) for key, value in given.items()})


def restore_passage(data: Mapping[str, Any]) -> Passage:
    """The inverse of `Passage.to_dict`. Stored data is not validated again, so limits may change."""
    values = dict(data)
    if "allowed_roles" in values:
        values["allowed_roles"] = tuple(values["allowed_roles"])
    if "permission_expires" in values:
        values["permission_expires"] = datetime.fromisoformat(values["permission_expires"])
    return Passage(**values)


def restore_request(data: Mapping[str, Any]) -> Request:
    """The inverse of `Request.to_dict`."""
    return Request(**{**data, "evidence": tuple(map(restore_passage, data["evidence"]))})
