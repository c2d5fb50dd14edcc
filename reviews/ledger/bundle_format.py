"""Checks one case's bundle with nothing but the public key. It needs no database and no Django."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from gate.errors import InvalidInput
from gate.fields import format_time
from reviews.ledger.audit import StoredEvent, chain_fault, stated_by, text_faults
from reviews.ledger.chain import digest_words
from reviews.ledger.merkle import root_from
from reviews.ledger.statements import CaseLeaf, digest_policy, read_signed

BUNDLE_KIND = "stopfirst.case_bundle"
BUNDLE_FORMAT = 1
# The fields of a bundle's summary. Each must agree with the bundle's events.
SUMMARY = ("application", "request_id", "state", "judgment", "reason_code", "policy_version", "erased_at")


@dataclass(frozen=True)
class CheckedBundle:
    case: dict[str, Any]
    faults: list[str]
    sealed_at: str = ""


def _refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, a person could read one value while this checked the other."""
    if len(found := dict(pairs)) != len(pairs):
        raise ValueError("a key is repeated")
    return found


def _read(content: bytes) -> dict[str, Any]:
    try:
        bundle = json.loads(content, object_pairs_hook=_refuse_repeated_keys)
    except (ValueError, RecursionError) as error:
        raise InvalidInput("", f"it is not valid JSON: {error}") from None
    if not isinstance(bundle, dict) or bundle.get("kind") != BUNDLE_KIND:
        raise InvalidInput("", "it is not a case's bundle")
    if bundle.get("format_version") != BUNDLE_FORMAT:
        raise InvalidInput("format_version", f"this release reads format {BUNDLE_FORMAT} only")
    return bundle


def _event(given: dict[str, Any]) -> StoredEvent:
    at = datetime.fromisoformat(given["at"])
    if format_time(at) != given["at"]:
        raise ValueError("a time is not in the ledger's format")
    return StoredEvent(*(given[name] for name in StoredEvent._fields))._replace(at=at)


def _faults(bundle: dict[str, Any], trusted: Collection[str]) -> Iterator[str]:
    case, seal, policy = bundle["case"], bundle["seal"], bundle["policy"]
    events = [_event(given) for given in bundle["events"]]
    if broken := chain_fault(case["trace_id"], events):
        yield broken
        return
    digests = {e["seq"]: digest_words(e["salt"], e["words"]) for e in bundle["events"] if "words" in e}
    yield from text_faults(events, digests)
    stated = stated_by(events)
    for name in SUMMARY:
        if case[name] != stated[name]:
            yield f"its summary has {name} = {case[name]}, but its events say {stated[name]}"
    if digest_policy(**policy) != stated["policy_digest"]:
        yield "its policy is not the one that it was judged under"
    statement = read_signed(seal["statement"], seal["signature"])
    if not statement:
        yield "its checkpoint's signature is not valid"
        return
    if statement.public_key not in trusted:
        yield f"its checkpoint was signed by another key, {statement.public_key}"
    head = CaseLeaf(
        case["trace_id"], stated["application"], stated["request_id"], len(events), events[-1].hash
    )
    if root_from(head.text(), seal["path"]) != statement.root:
        yield f"its events are not those that checkpoint {statement.number} sealed"


def check_bundle(content: bytes, trusted: Collection[str]) -> CheckedBundle:
    bundle = _read(content)
    case = bundle["case"] if isinstance(bundle.get("case"), dict) else {}
    try:
        if faults := list(_faults(bundle, trusted)):
            return CheckedBundle(case, faults)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return CheckedBundle(case, ["a part of it is missing or malformed"])
    return CheckedBundle(case, [], json.loads(bundle["seal"]["statement"])["sealed_at"])
