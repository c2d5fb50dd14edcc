"""What an application posts after generating: a contract, prose, or word of its own failure."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from gate.answers.packet import SCHEMA_VERSION
from gate.errors import FAIL_CLASSES, InvalidInput
from gate.fields import child, read_choice, read_list, read_mapping, read_text
from gate.request import MAX_NAME_CHARS, MAX_PASSAGES

MAX_CLAIMS = 50
MAX_CLAIM_CHARS = 2_000
MAX_SUMMARY_CHARS = 4_000
MAX_PROSE_CHARS = 20_000

SCHEMA_NAMES = ("proof-packet.v1", "answer-contract.v1")
_CONTRACT_KEYS = ("schemaVersion", "summary", "claims", "uncertainty")


@dataclass(frozen=True, slots=True)
class Claim:
    id: str
    text: str
    evidence_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Contract:
    summary: str
    claims: tuple[Claim, ...]
    uncertainty: str = ""


@dataclass(frozen=True, slots=True)
class Prose:
    text: str


@dataclass(frozen=True, slots=True)
class ReportedFailure:
    fail_reason: str


Submission = Contract | Prose | ReportedFailure


def published_schema(name: str) -> dict[str, Any]:
    """One of `SCHEMA_NAMES`, as JSON Schema."""
    schema: dict[str, Any] = json.loads(files("gate.answers").joinpath(f"schemas/{name}.json").read_bytes())
    return schema


def parse_submission(body: object) -> Submission:
    """Raises `InvalidInput`, naming the field, when the body is none of the three forms."""
    if isinstance(body, Mapping) and not any(key in body for key in _CONTRACT_KEYS):
        if "fail_reason" in body:
            reason = read_mapping(body, "", ["fail_reason"]).get("fail_reason")
            return ReportedFailure(read_choice(reason, "fail_reason", FAIL_CLASSES))
        if "text" in body:
            text = read_mapping(body, "", ["text"]).get("text")
            return Prose(read_text(text, "text", MAX_PROSE_CHARS, blank=False))
    return parse_contract(body)


def parse_contract(body: object) -> Contract:
    given = read_mapping(body, "", _CONTRACT_KEYS)
    read_choice(given.get("schemaVersion"), "schemaVersion", [SCHEMA_VERSION])
    summary = read_text(given.get("summary"), "summary", MAX_SUMMARY_CHARS, blank=False)
    items = _read_filled_list(given.get("claims"), "claims", MAX_CLAIMS)
    claims = tuple(_parse_claim(item, f"claims[{i}]") for i, item in enumerate(items))
    for i, claim in enumerate(claims):
        if any(claim.id == earlier.id for earlier in claims[:i]):
            raise InvalidInput(f"claims[{i}].id", "repeats the id of an earlier claim")
    return Contract(
        summary, claims, read_text(given.get("uncertainty", ""), "uncertainty", MAX_SUMMARY_CHARS)
    )


def _parse_claim(value: object, field: str) -> Claim:
    given = read_mapping(value, field, ("id", "text", "evidenceIds"))
    cites = child(field, "evidenceIds")
    ids = [
        read_text(item, f"{cites}[{i}]", MAX_NAME_CHARS, blank=False)
        for i, item in enumerate(_read_filled_list(given.get("evidenceIds"), cites, MAX_PASSAGES))
    ]
    return Claim(
        id=read_text(given.get("id"), child(field, "id"), MAX_NAME_CHARS, blank=False),
        text=read_text(given.get("text"), child(field, "text"), MAX_CLAIM_CHARS, blank=False),
        evidence_ids=tuple(dict.fromkeys(ids)),
    )


def _read_filled_list(value: object, field: str, limit: int) -> list[Any]:
    if value is None:
        raise InvalidInput(field, "is required")
    items = read_list(value, field, limit)
    if not items:
        raise InvalidInput(field, "must have at least one item")
    return items
