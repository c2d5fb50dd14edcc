"""Checks checkpoints against their keys, each other, their copies, and the cases that they sealed."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from reviews.ledger.admin_log import digest_of_entry
from reviews.ledger.append import digest_of_policy
from reviews.ledger.copies import copies_after, read_copy
from reviews.ledger.merkle import root_of
from reviews.ledger.problems import Problem
from reviews.ledger.seal import MAX_HEADS, signed_form
from reviews.ledger.statements import (
    AdminLeaf,
    CaseLeaf,
    CheckpointStatement,
    Leaf,
    PolicyLeaf,
    SignedCheckpoint,
    digest_statement,
    read_leaf,
    read_signed,
)
from reviews.models import AdminAction, Case, Event, PolicyVersion
from reviews.models.checkpoints import Checkpoint, SealedAdminAction, SealedCase

_MOST_AT_ONCE = 200


@dataclass
class ChainPosition:
    """How far along the checkpoints a verification is."""

    number: int = 0
    digest: str | None = ""  # None when that checkpoint was missing or damaged
    untrusted_keys: list[str] = field(default_factory=list)
    is_in_gap: bool = False


def _authentic(checkpoint: SignedCheckpoint, number: int) -> CheckpointStatement | None:
    statement = read_signed(checkpoint.statement, checkpoint.signature)
    whole = statement and statement.number == number and statement.root == root_of(checkpoint.leaves)
    return statement if whole else None


def _next_numbers(after: int, last: int, folder: Path) -> list[int]:
    """The next checkpoints to verify, as many as together hold about `MAX_HEADS` leaves."""
    stored = Checkpoint.objects.filter(number__gt=after).order_by("number")
    sizes = dict(stored.values_list("number", "size")[:_MOST_AT_ONCE])
    candidates = sorted({*sizes, *islice(copies_after(folder, after), _MOST_AT_ONCE)})[:_MOST_AT_ONCE]
    numbers, leaves = [], 0
    for number in candidates:
        if number > last or leaves >= MAX_HEADS:
            break
        numbers.append(number)
        leaves += sizes.get(number, MAX_HEADS)
    return numbers


def _case_problems(leaves: list[tuple[int, CaseLeaf]]) -> Iterator[Problem]:
    cases = Case.objects.filter(trace_id__in={leaf.trace_id for _, leaf in leaves if leaf.trace_id})
    ids = {str(trace_id): pk for pk, trace_id in cases.values_list("pk", "trace_id")}
    events = Event.objects.filter(case__in=list(ids.values()), seq__in={leaf.seq for _, leaf in leaves})
    hashes = {(case_id, seq): value for case_id, seq, value in events.values_list("case", "seq", "hash")}
    for number, leaf in leaves:
        if leaf.trace_id not in ids:
            fault = f"it was removed, though checkpoint {number} sealed it"
        elif (found := hashes.get((ids[leaf.trace_id], leaf.seq))) is None:
            fault = f"event {leaf.seq} was removed, though checkpoint {number} sealed it"
        elif found != leaf.hash:
            fault = f"its events up to event {leaf.seq} are not those that checkpoint {number} sealed"
        else:
            continue
        yield Problem("case", leaf.request_id, fault, leaf.application, leaf.trace_id)


def _policy_problems(leaves: list[tuple[int, PolicyLeaf]]) -> Iterator[Problem]:
    for number, leaf in leaves:
        version = PolicyVersion.objects.filter(pk=leaf.version).first()
        if not version or digest_of_policy(version) != leaf.digest:
            fault = f"it was {'edited' if version else 'removed'} after checkpoint {number} sealed it"
            yield Problem("policy", f"v{leaf.version}", fault)


def _admin_log_problems(after: int, through: int, leaves: list[tuple[int, AdminLeaf]]) -> Iterator[Problem]:
    entries = AdminAction.objects.in_bulk([leaf.entry for _, leaf in leaves])
    for number, leaf in leaves:
        entry = entries.get(leaf.entry)
        if not entry or digest_of_entry(entry) != leaf.digest:
            fault = f"it was {'edited' if entry else 'removed'} after checkpoint {number} sealed it"
            yield Problem("admin log entry", str(leaf.entry), fault)
    claims = SealedAdminAction.objects.filter(checkpoint__gt=after, checkpoint__lte=through)
    proved = {(number, leaf.entry) for number, leaf in leaves}
    for number, pk in sorted(set(claims.values_list("checkpoint", "entry")) - proved):
        yield Problem("admin log entry", str(pk), f"checkpoint {number} should seal it, but does not")


def _index_problems(after: int, through: int, leaves: list[tuple[int, CaseLeaf]]) -> Iterator[Problem]:
    """The index may say that a case is sealed only if a checkpoint really holds it."""
    proved = {(number, leaf.trace_id, leaf.seq) for number, leaf in leaves}
    claims = SealedCase.objects.filter(checkpoint__gt=after, checkpoint__lte=through)
    rows = claims.values_list(
        "checkpoint", "case__trace_id", "seq", "case__request_id", "case__application__name"
    )
    for number, trace_id, seq, request_id, application in rows.iterator():
        if (number, str(trace_id), seq) not in proved:
            fault = f"checkpoint {number} should seal it, but does not"
            yield Problem("case", request_id, fault, application, str(trace_id))


def _stored_faults(
    statement: CheckpointStatement | None, position: ChainPosition, trusted: Collection[str]
) -> Iterator[str]:
    if not statement:
        yield "it was edited: its signature does not cover what it holds"
        return
    if position.digest not in (None, statement.previous):
        yield "it does not follow from the checkpoint before it"
    key = statement.public_key
    if key not in trusted and key not in position.untrusted_keys:
        position.untrusted_keys = [*position.untrusted_keys[-20:], key]
        yield (
            f"it was signed by {key}, which is not trusted here. "
            "If that key is yours, list it in STOPFIRST_TRUSTED_KEYS"
        )


def check_checkpoints(
    position: ChainPosition, *, last: int, trusted: Collection[str], folder: Path
) -> Iterator[Problem]:
    """Check the next few, up to number `last`, and move `position` on. Call it inside a snapshot."""
    after = position.number
    numbers = _next_numbers(after, last, folder)
    stored = {row.number: signed_form(row) for row in Checkpoint.objects.filter(number__in=numbers)}
    leaves: list[tuple[int, Leaf]] = []
    for number in numbers:
        if number > position.number + 1:
            yield _gap(position.number + 1, number - 1)
            position.digest = None
        checkpoint, copy = stored.get(number), read_copy(folder, number)
        statement = _authentic(checkpoint, number) if checkpoint else None
        texts = checkpoint.leaves if checkpoint and statement else ()
        if checkpoint:
            faults = list(_stored_faults(statement, position, trusted))
        else:
            faults = [] if position.is_in_gap else ["it has a copy, but is gone from the database"]
        if copy and copy != checkpoint:
            faults += ["it differs from its copy"] if statement else []
            # The copy still names the cases that the database has lost.
            texts += copy.leaves if _authentic(copy, number) else ()
        yield from (Problem("checkpoint", str(number), fault) for fault in faults)
        leaves += [(number, read_leaf(text)) for text in dict.fromkeys(texts)]
        position.number, position.is_in_gap = number, not checkpoint
        position.digest = digest_statement(checkpoint.statement) if checkpoint and statement else None
    if not numbers:
        yield _gap(after + 1, last)
        position.number = last
    heads = [(number, leaf) for number, leaf in leaves if isinstance(leaf, CaseLeaf)]
    yield from _case_problems(heads)
    yield from _policy_problems([(number, leaf) for number, leaf in leaves if isinstance(leaf, PolicyLeaf)])
    yield from _index_problems(after, position.number, heads)
    logged = [(number, leaf) for number, leaf in leaves if isinstance(leaf, AdminLeaf)]
    yield from _admin_log_problems(after, position.number, logged)


def _gap(first: int, last: int) -> Problem:
    if first == last:
        return Problem("checkpoint", str(first), "it was removed")
    return Problem("checkpoint", str(first), f"it was removed, with those after it up to {last}")
