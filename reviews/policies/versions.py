"""Storing and activating policy versions. Servers read the active one on every request."""

import hmac
import logging
from collections.abc import Sequence
from itertools import groupby

from django.db import IntegrityError

from gate.fields import read_text
from gate.policy import parse_policy, starter_policy
from reviews import clock
from reviews.access import GATE
from reviews.db import write_transaction
from reviews.db.rows import find_row
from reviews.ledger.admin_log import log_admin_action
from reviews.models import AdminAction, Application, PolicyVersion, Workspace
from reviews.models.policies import Rollout

logger = logging.getLogger(__name__)

STARTER_NOTE = (
    "The starter policy: holds and ALLOWs last 24 hours, and reviews are reused for the same question."
)
MAX_NOTE_CHARS = 500
ACTIVATION, PROMOTION = "policy.activate", "policy.promote"


def store_version(*, text: str, actor: str, note: str = "") -> PolicyVersion:
    parse_policy(text)
    note = read_text(note, "note", MAX_NOTE_CHARS).strip()
    with write_transaction():
        return PolicyVersion.objects.create(text=text, author=actor, note=note, created_at=clock.now())


def end_open_rollout(outcome: str) -> None:
    """Call it in a write transaction that has locked the workspace."""
    Rollout.objects.filter(is_open=True).update(is_open=False, outcome=outcome)
    Workspace.objects.update(canary=None, canary_share=0, canary_key="")


def activate_version(*, version: PolicyVersion, actor: str) -> Rollout | None:
    """Direct activation. It ends and returns any rollout, which was measured against the replaced version."""
    with write_transaction():
        Workspace.objects.update_or_create(pk=1, defaults={"active": version})
        rollout = Rollout.objects.filter(is_open=True).select_related("version").first()
        end_open_rollout("activated directly" if rollout and rollout.version == version else "overtaken")
        log_admin_action(actor=actor, action=ACTIVATION, subject=version.label, detail="direct activation")
    return rollout


def create_workspace() -> bool:
    """Give a new database the starter policy. False if it already had a policy."""
    if Workspace.objects.exists():
        return False
    try:
        with write_transaction():
            Workspace.objects.create(
                pk=1, active=store_version(text=starter_policy().text, actor=GATE, note=STARTER_NOTE)
            )
    except IntegrityError:
        return False
    return True


def current_workspace() -> Workspace:
    if workspace := find_row(Workspace, "active", id=1):
        return workspace
    if create_workspace():
        logger.info("Activated the starter policy.")
    return Workspace.objects.select_related("active").get(pk=1)


def active_version() -> PolicyVersion:
    return current_workspace().active


def version_for(application: Application, request_id: str) -> PolicyVersion:
    """The canary for its share of requests. The hash has a secret key, so callers can't pick their ids."""
    workspace = current_workspace()
    if workspace.canary_id is None:
        return workspace.active
    digest = hmac.digest(workspace.canary_key.encode(), f"{application.pk}:{request_id}".encode(), "sha256")
    is_canary = int.from_bytes(digest[:8]) < workspace.canary_share * 2**64
    return (workspace.canary if is_canary else None) or workspace.active


def activation_history() -> list[int]:
    """The ids of the versions that have been active, in order, ending with the present one."""
    actions = AdminAction.objects.filter(action__in=(ACTIVATION, PROMOTION)).order_by("pk")
    starter = PolicyVersion.objects.filter(author=GATE).values_list("pk", flat=True)
    ids = [*starter, *(int(label.removeprefix("v")) for label in actions.values_list("subject", flat=True))]
    return [pk for pk, _ in groupby(ids)]


def rollback_ids(history: Sequence[int]) -> list[int]:
    """The versions that rollbacks would reach, the nearest last. One that was rolled back is left out."""
    path: list[int] = []
    for pk in history:
        path = [*path[: path.index(pk)], pk] if pk in path else [*path, pk]
    return path[:-1]
