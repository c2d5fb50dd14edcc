"""Background work on uploads, in short turns: reading a file into rows, or importing some of them.

Short turns let other tasks and other uploads in, and a turn that dies is simply taken again.
"""

import io
import json
import logging
import time
from datetime import timedelta
from itertools import islice
from typing import cast

from django.db.models import F

from gate.errors import InvalidInput
from gate.fields import clean_text
from gate.files import RequestRow, RowError, UserFile, read_requests
from gate.files.dates import DateOrder
from gate.policy import Policy
from gate.request import parse_request
from reviews import clock
from reviews.db import write_transaction
from reviews.errors import Refused
from reviews.imports.rows import EarlierImport, earlier_imports, id_is_taken, import_request
from reviews.imports.uploads import MAX_UPLOAD_ROWS, discard_text, require_uploader
from reviews.models.imports import Upload, UploadContent, UploadRow
from reviews.policies.versions import active_version

logger = logging.getLogger(__name__)

TURN_SECONDS = 0.8  # less than the time between beat's ticks, so that they do not pile up
LEASE = timedelta(minutes=2)
MAX_FAILED_TURNS = 3
KEPT_UNSTARTED = timedelta(days=1)
KEPT = timedelta(days=7)
_ROWS_PER_WRITE = 200

State, Result = Upload.State, UploadRow.Result


class _TurnOver(Exception):
    """The upload was cancelled, or another worker has it now."""


def work_on_uploads() -> bool:
    """Take one turn at the upload that has waited longest. False if none had work."""
    if not (upload := _claim()):
        return False
    try:
        try:
            if upload.failed_turns >= MAX_FAILED_TURNS:
                raise InvalidInput(
                    "", "The worker failed on this file several times. The server's log says why."
                )
            require_uploader(upload.person, upload.application)
            (_read if upload.state == State.READING else _import_some)(upload)
        except (InvalidInput, Refused) as refusal:
            with write_transaction():
                _renew_lease(upload, state=State.FAILED, failure=clean_text(str(refusal)))
                discard_text(upload)
    except _TurnOver:
        logger.info("Upload %s was cancelled or taken over", upload.pk)
    return True


def forget_old_uploads() -> None:
    """An upload holds users' text outside the ledger, so it is not kept."""
    now = clock.now()
    idle = Upload.objects.exclude(state__in=[State.READING, State.IMPORTING])
    old = idle.filter(available_at__lt=now - KEPT) | idle.filter(
        state=State.READY, available_at__lt=now - KEPT_UNSTARTED
    )
    for upload in old:
        with write_transaction():
            old.filter(pk=upload.pk).delete()


def _claim() -> Upload | None:
    due = Upload.objects.filter(state__in=[State.READING, State.IMPORTING], available_at__lte=clock.now())
    upload = due.select_related("application", "person").order_by("available_at").first()
    if not upload:
        return None
    try:
        # Counted as failed in advance, since a killed worker can count nothing.
        _renew_lease(upload, failed_turns=F("failed_turns") + 1)
    except _TurnOver:
        return None
    return upload


def _renew_lease(upload: Upload, *, release: bool = False, **fields: object) -> None:
    """Write to an upload that this worker has leased, and renew or release the lease."""
    until = clock.now() if release else clock.now() + LEASE
    mine = Upload.objects.filter(pk=upload.pk, state=upload.state, available_at=upload.available_at)
    with write_transaction():
        if not mine.update(available_at=until, **fields | ({"failed_turns": 0} if release else {})):
            raise _TurnOver
    upload.available_at = until


def _read(upload: Upload) -> None:
    with write_transaction():
        _renew_lease(upload)
        upload.rows.all().delete()
        data = bytes(UploadContent.objects.get(upload=upload).data)
    notes: list[str] = []
    order = cast("DateOrder | None", upload.date_order or None)
    file = UserFile(
        io.BytesIO(data),
        name=upload.name,
        note=notes.append,
        date_order=order,
        encoding=upload.encoding,
        max_rows=MAX_UPLOAD_ROWS,
        on_rows_read=lambda count: _renew_lease(upload, total=count),
    )
    policy = active_version().policy
    rows, position, holds = read_requests(file), 0, set()
    while batch := list(islice(rows, _ROWS_PER_WRITE)):
        requests = [row.request for row in batch if isinstance(row, RequestRow)]
        holds |= {
            policy.queue_for(request, upload.application.name).hold_timeout(policy.hold, request.route_reason)
            for request in requests
        }
        earlier = iter(earlier_imports(upload.application, requests))
        staged = [
            _staged(row, policy, next(earlier) if isinstance(row, RequestRow) else None) for row in batch
        ]
        for each in staged:
            each.upload, each.position, position = upload, position, position + 1
        with write_transaction():
            _renew_lease(upload, total=file.total)
            UploadRow.objects.bulk_create(staged)
    shown = [clean_text(note.removeprefix(f"{upload.name}: ")) for note in notes[:20]]
    shortest_hold = min(filter(None, holds), default=None)
    _renew_lease(upload, release=True, state=State.READY, notes=shown, shortest_hold=shortest_hold)


def _staged(row: RequestRow | RowError, policy: Policy, earlier: EarlierImport | None) -> UploadRow:
    if isinstance(row, RowError):
        return UploadRow(result=Result.BAD, problem=clean_text(str(row)))
    place = f"{row.record.layout.unit} {row.record.row}"
    if earlier and earlier.is_same_request:
        return UploadRow(result=Result.ALREADY_IMPORTED, place=place, earlier_permit=earlier.permit)
    try:
        if earlier:
            raise id_is_taken(row.request)
        policy.check_context(row.request)
    except InvalidInput as error:
        return _staged(row.record.refusal(error.field, error.problem).error, policy, None)
    return UploadRow(
        place=place,
        request=json.dumps(row.request.to_dict(), ensure_ascii=False),
        states_permission=row.request.fields["permission_to_answer"] is not None,
    )


def _import_some(upload: Upload) -> None:
    waiting = upload.rows.filter(result=Result.WAITING).order_by("position")
    stop_at = time.monotonic() + TURN_SECONDS
    while row := waiting.exclude(request="").first():
        _import_row(upload, row)
        with write_transaction():
            row.save(update_fields=["request", "result", "judgment", "problem"])
        if time.monotonic() >= stop_at:
            break
    _renew_lease(upload, release=True, state=State.IMPORTING if waiting.exists() else State.DONE)


def _import_row(upload: Upload, row: UploadRow) -> None:
    try:
        case, is_new = import_request(
            application=upload.application,
            request=parse_request(json.loads(row.request)),
            permit=upload.permit,
            permit_name='the box "State permission to answer" ticked',
            by=upload.person,
        )
    except InvalidInput as error:
        row.result, row.problem = Result.BAD, f"{row.place}: {error}"
    else:
        row.result = Result.IMPORTED if is_new else Result.ALREADY_IMPORTED
        row.judgment = case.judgment if is_new else ""
    row.request = ""
