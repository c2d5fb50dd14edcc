"""Format 1 of a checkpoint: a signed statement about a list of leaves. It needs no database."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gate.fields import format_time
from reviews.ledger.chain import canonical_json
from reviews.ledger.merkle import root_of
from reviews.ledger.signing import is_signed_by, public_key_of

CHECKPOINT_FORMAT = 1


class CaseLeaf(NamedTuple):
    """A chain's head. It carries the case's names, so that a removed case can still be named."""

    trace_id: str
    application: str
    request_id: str
    seq: int
    hash: str

    def text(self) -> str:
        return canonical_json(["case", *self])


class PolicyLeaf(NamedTuple):
    version: int
    digest: str

    def text(self) -> str:
        return canonical_json(["policy", *self])


class AdminLeaf(NamedTuple):
    """An entry of the admin log."""

    entry: int
    digest: str

    def text(self) -> str:
        return canonical_json(["admin", *self])


Leaf = CaseLeaf | PolicyLeaf | AdminLeaf
_LEAVES: dict[str, type[Leaf]] = {"case": CaseLeaf, "policy": PolicyLeaf, "admin": AdminLeaf}


def read_leaf(text: str) -> Leaf:
    kind, *parts = json.loads(text)
    return _LEAVES[kind](*parts)


def digest_policy(*, text: str, author: str, note: str, created_at: str) -> str:
    return sha256(canonical_json([text, author, note, created_at]).encode()).hexdigest()


@dataclass(frozen=True)
class CheckpointStatement:
    format_version: int
    number: int
    previous: str  # the digest of the statement before this one, or "" for the first
    sealed_at: str
    root: str
    public_key: str


def digest_statement(statement: str) -> str:
    return sha256(statement.encode()).hexdigest()


def read_signed(statement: str, signature: str) -> CheckpointStatement | None:
    """None unless the key that it names signed it. The caller decides whether to trust that key."""
    try:
        read = CheckpointStatement(**json.loads(statement))
        return read if is_signed_by(read.public_key, statement, signature) else None
    except (ValueError, TypeError, AttributeError):
        return None


@dataclass(frozen=True)
class SignedCheckpoint:
    statement: str
    signature: str
    leaves: tuple[str, ...]

    def to_json(self) -> str:
        return canonical_json({"format_version": CHECKPOINT_FORMAT, **asdict(self)})

    @classmethod
    def from_json(cls, text: str | bytes) -> "SignedCheckpoint":
        """Damage gives an empty checkpoint, which then fails its signature check."""
        try:
            stated: dict[str, Any] = json.loads(text)
            return cls(str(stated["statement"]), str(stated["signature"]), tuple(map(str, stated["leaves"])))
        except (ValueError, TypeError, KeyError):
            return cls("", "", ())


def sign_checkpoint(
    key: Ed25519PrivateKey, *, number: int, previous: str, at: datetime, leaves: tuple[str, ...]
) -> SignedCheckpoint:
    stated = CheckpointStatement(
        CHECKPOINT_FORMAT, number, previous, format_time(at), root_of(leaves), public_key_of(key)
    )
    statement = canonical_json(asdict(stated))
    return SignedCheckpoint(statement, key.sign(statement.encode()).hex(), leaves)
