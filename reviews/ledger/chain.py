"""Format 1 of the hash chain. Stored ledgers depend on every byte of it."""

import json
from datetime import datetime
from hashlib import sha256
from typing import Any

from gate.fields import format_time

LEDGER_FORMAT = 1

_encoder = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def canonical_json(value: Any) -> str:
    return _encoder.encode(value)


def digest_words(salt: str, words: str) -> str:
    return sha256(f"{salt}{words}".encode()).hexdigest()


def hash_event(
    *,
    previous: str,
    trace_id: str,
    seq: int,
    name: str,
    at: datetime,
    actor: str,
    data: str,
    words_digest: str,
) -> str:
    """`previous` is the hash of the case's event before this one, or "" for its first."""
    parts = [LEDGER_FORMAT, previous, trace_id, seq, name, format_time(at), actor, data, words_digest]
    return sha256(canonical_json(parts).encode()).hexdigest()
