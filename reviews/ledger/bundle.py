"""One case, its policy and the proof that it was sealed, as a file for an auditor."""

import json
from typing import Any

from gate.fields import format_time
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.ledger.admin_log import log_admin_action
from reviews.ledger.audit import StoredEvent
from reviews.ledger.bundle_format import BUNDLE_FORMAT, BUNDLE_KIND
from reviews.ledger.merkle import path_of
from reviews.ledger.seal import seal_case, signed_form
from reviews.ledger.snapshot import read_snapshot
from reviews.ledger.statements import CaseLeaf
from reviews.models import Case, Event, EventText
from reviews.models.checkpoints import Checkpoint, SealedCase

_TRIES = 3


def _events(case: Case) -> list[dict[str, Any]]:
    texts = {
        text.pop("seq"): text
        for text in map(dict, EventText.objects.filter(case=case).values("seq", "salt", "words"))
    }
    rows = Event.objects.filter(case=case).order_by("seq").values(*StoredEvent._fields)
    return [{**row, "at": format_time(row["at"]), **texts.get(row["seq"], {})} for row in rows]


def _seal(case: Case) -> dict[str, Any] | None:
    sealed = SealedCase.objects.filter(case=case, seq=case.event_count).first()
    checkpoint = Checkpoint.objects.filter(number=sealed.checkpoint).first() if sealed else None
    head = CaseLeaf(
        str(case.trace_id), case.application.name, case.request_id, case.event_count, case.head_hash
    )
    if not checkpoint or head.text() not in (leaves := signed_form(checkpoint).leaves):
        return None
    path = path_of(leaves, leaves.index(head.text()))
    return {"statement": checkpoint.statement, "signature": checkpoint.signature, "path": path}


def _bundle(case: Case, seal: dict[str, Any]) -> dict[str, Any]:
    policy = case.policy_version
    return {
        "kind": BUNDLE_KIND,
        "format_version": BUNDLE_FORMAT,
        "case": {
            "trace_id": str(case.trace_id),
            "application": case.application.name,
            **{name: getattr(case, name) for name in ("request_id", "state", "judgment", "reason_code")},
            "policy_version": policy.label,
            "erased_at": format_time(case.erased_at) if case.erased_at else None,
        },
        "events": _events(case),
        "policy": {
            "text": policy.text,
            "author": policy.author,
            "note": policy.note,
            "created_at": format_time(policy.created_at),
        },
        "seal": seal,
    }


def build_bundle(case: Case) -> dict[str, Any]:
    """Events that beat has yet to seal are sealed first."""
    current = Case.objects.select_related("application", "policy_version").filter(pk=case.pk)
    for _ in range(_TRIES):  # an open case can gain an event in between
        seal_case(case)
        with read_snapshot():
            case = current.get()
            # A bundle holds every event, so it would show a pending reading to a possible second reviewer.
            if case.first_reader_id and not case.second_reader_id:
                raise Conflict(
                    "pending_reading",
                    "This case has findings that await a second reviewer. Export it after that review.",
                )
            if seal := _seal(case):
                return _bundle(case, seal)
    raise Conflict(
        "not_sealed", "No checkpoint seals this case as it stands. Verify the ledger on the Compliance page."
    )


def export_bundle(*, case: Case, actor: str) -> str:
    """Text in a bundle can't be erased later, so the admin log records that it was made."""
    content = json.dumps(build_bundle(case), indent=2, ensure_ascii=False)
    with write_transaction():
        log_admin_action(
            actor=actor, action="case.bundle", subject=case.request_id, detail=str(case.trace_id)
        )
    return content
