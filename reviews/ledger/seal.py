"""Seals the chains' new heads, new policy versions and the admin log into signed checkpoints."""

import logging
import time
from datetime import datetime

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings
from django.db import IntegrityError
from django.db.models import Exists, OuterRef, QuerySet

from reviews import clock
from reviews.db import write_transaction
from reviews.ledger.admin_log import digest_of_entry
from reviews.ledger.append import digest_of_policy
from reviews.ledger.copies import newest_copy, write_copy
from reviews.ledger.signing import load_key, load_or_create_key, public_key_of, read_public_key
from reviews.ledger.statements import (
    AdminLeaf,
    CaseLeaf,
    PolicyLeaf,
    SignedCheckpoint,
    digest_statement,
    sign_checkpoint,
)
from reviews.models import AdminAction, Case, Event, PendingSeal, PolicyVersion
from reviews.models.checkpoints import Checkpoint, SealedAdminAction, SealedCase, SealedPolicy

logger = logging.getLogger(__name__)

MAX_HEADS = 900
_MAX_LOG_ENTRIES = 500
_COPIES_PER_TURN = 200


def signed_form(checkpoint: Checkpoint) -> SignedCheckpoint:
    return SignedCheckpoint(checkpoint.statement, checkpoint.signature, tuple(checkpoint.leaves.split("\n")))


def newest_checkpoint() -> Checkpoint | None:
    return Checkpoint.objects.defer("leaves").order_by("-number").first()


def own_public_key() -> str | None:
    key = load_key(settings.SIGNING_KEY_FILE)
    return public_key_of(key) if key else None


def trusted_keys() -> list[str]:
    """They come from files and settings. A key found in the database would prove nothing."""
    listed = [read_public_key(key, "STOPFIRST_TRUSTED_KEYS") for key in settings.TRUSTED_KEYS]
    return [*filter(None, [own_public_key()]), *listed]


def oldest_unsealed() -> datetime | None:
    head = PendingSeal.objects.order_by("pk").first()
    return (
        Event.objects.filter(case=head.case_id, seq=head.seq).values_list("at", flat=True).first()
        if head
        else None
    )


def _append(key: Ed25519PrivateKey, last: Checkpoint | None, leaves: tuple[str, ...]) -> Checkpoint:
    number, now = last.number + 1 if last else 1, clock.now()
    previous = digest_statement(last.statement) if last else ""
    signed = sign_checkpoint(key, number=number, previous=previous, at=now, leaves=leaves)
    return Checkpoint(number, now, len(leaves), signed.statement, signed.signature, "\n".join(leaves))


def _seal(waiting: QuerySet[PendingSeal]) -> bool:
    """Write one checkpoint, unless nothing waits. True if it was full, so that more may be waiting."""
    # Read first: if another worker seals meanwhile, it takes the next number and this one rolls back.
    last = newest_checkpoint()
    pending = list(waiting.order_by("pk")[:MAX_HEADS])
    policies = list(PolicyVersion.objects.exclude(pk__in=SealedPolicy.objects.values("version")))
    is_sealed = Exists(SealedAdminAction.objects.filter(entry=OuterRef("pk")))
    entries = list(AdminAction.objects.filter(~is_sealed).order_by("pk")[:_MAX_LOG_ENTRIES])
    if not (pending or policies or entries):
        return False
    heads = {head.case_id: head for head in sorted(pending, key=lambda head: head.seq)}
    rows = Case.objects.filter(pk__in=heads).values_list("pk", "trace_id", "application__name", "request_id")
    names = {pk: (str(trace_id), application, request_id) for pk, trace_id, application, request_id in rows}
    leaves = [PolicyLeaf(version.pk, digest_of_policy(version)).text() for version in policies]
    leaves += [AdminLeaf(entry.pk, digest_of_entry(entry)).text() for entry in entries]
    # A head whose case is gone is sealed too, so that the evidence of its removal lasts.
    leaves += [
        CaseLeaf(*names.get(pk, ("", "", head.request_id)), head.seq, head.hash).text()
        for pk, head in heads.items()
    ]
    checkpoint = _append(load_or_create_key(settings.SIGNING_KEY_FILE), last, tuple(leaves))
    try:
        with write_transaction():
            checkpoint.save(force_insert=True)
            SealedCase.objects.bulk_create(
                [SealedCase(case_id=pk, seq=heads[pk].seq, checkpoint=checkpoint.number) for pk in names],
                update_conflicts=True,
                update_fields=["seq", "checkpoint"],
                unique_fields=["case"],
            )
            SealedPolicy.objects.bulk_create(
                SealedPolicy(version=each, checkpoint=checkpoint.number) for each in policies
            )
            SealedAdminAction.objects.bulk_create(
                SealedAdminAction(entry=each.pk, checkpoint=checkpoint.number) for each in entries
            )
            PendingSeal.objects.filter(pk__in=[head.pk for head in pending]).delete()
    except IntegrityError:
        if not Checkpoint.objects.filter(number=checkpoint.number).exists():
            raise
    return len(pending) == MAX_HEADS or len(entries) == _MAX_LOG_ENTRIES


def copy_checkpoints() -> None:
    """If the folder is out of reach, sealing goes on, and the copies catch up later."""
    folder = settings.CHECKPOINT_FOLDER
    try:
        uncopied = Checkpoint.objects.filter(number__gt=newest_copy(folder)).order_by("number")
        for number in list(uncopied.values_list("number", flat=True)[:_COPIES_PER_TURN]):
            write_copy(folder, number, signed_form(uncopied.get(number=number)))
    except OSError as error:
        logger.warning("Checkpoints can't be copied to %s: %s", folder, error.strerror)


def seal_pending(*, seconds: float = float("inf")) -> None:
    """Seal what is waiting, for about `seconds` at most. Any number of workers may do so at once."""
    stop_at = time.monotonic() + seconds
    while _seal(PendingSeal.objects.all()) and time.monotonic() < stop_at:
        pass
    copy_checkpoints()


def seal_case(case: Case) -> None:
    """Seal one case ahead of any backlog."""
    waiting = PendingSeal.objects.filter(case=case, seq__lte=case.event_count)
    while waiting.exists():
        _seal(PendingSeal.objects.filter(case=case))
    copy_checkpoints()
