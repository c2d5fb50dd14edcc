"""What a person does with an upload: send it, have it read another way, start it or cancel it."""

import uuid
from typing import IO

from django.db.models import QuerySet

from gate.errors import InvalidInput
from gate.fields import clean_text, read_text
from gate.files.limits import MEGABYTE
from gate.text.encoding import read_encoding
from reviews import clock
from reviews.access import REVIEWERS, require_role, visible_applications
from reviews.db import write_transaction
from reviews.errors import Conflict, NotFound
from reviews.models import Application, Person
from reviews.models.imports import Upload, UploadContent, UploadRow

MAX_UPLOAD_BYTES = 25 * MEGABYTE
MAX_UPLOAD_ROWS = 50_000
TOO_LARGE = (
    f"is larger than the limit of {MAX_UPLOAD_BYTES // MEGABYTE} MB; split it, or use stopfirst import"
)

State = Upload.State


def visible_uploads(person: Person) -> QuerySet[Upload]:
    uploads = Upload.objects.filter(application__in=visible_applications(person))
    return (uploads if person.is_admin else uploads.filter(person=person)).select_related(
        "application", "person"
    )


def upload_for_person(person: Person, upload_id: uuid.UUID) -> Upload:
    try:
        return visible_uploads(person).get(pk=upload_id)
    except Upload.DoesNotExist:
        raise NotFound("upload") from None


def require_uploader(person: Person, application: Application) -> None:
    require_role(person, REVIEWERS)
    if not visible_applications(person).filter(pk=application.pk).exists():
        raise NotFound("application")


def receive_upload(
    *, person: Person, application: Application, name: str, file: IO[bytes], encoding: str = ""
) -> Upload:
    """Store the file for a worker to read. No case is made until `start_import`."""
    require_uploader(person, application)
    data = file.read(MAX_UPLOAD_BYTES + 1)
    if len(data) > MAX_UPLOAD_BYTES:
        raise InvalidInput("file", TOO_LARGE)
    with write_transaction():
        upload = Upload.objects.create(
            application=application, person=person, name=clean_text(name)[-200:], encoding=encoding
        )
        UploadContent.objects.create(upload=upload, data=data)
    return upload


def read_again(*, upload: Upload, date_order: str, encoding: str) -> None:
    """A blank `encoding` has it detected."""
    encoding = encoding and read_encoding(read_text(encoding, "encoding", 40))
    with write_transaction():
        _move(upload, [State.READY], state=State.READING, date_order=date_order, encoding=encoding, total=0)


def start_import(*, upload: Upload, permit: bool) -> None:
    """Starting it again in the same way, as a double click does, changes nothing."""
    with write_transaction():
        ready = Upload.objects.filter(pk=upload.pk, state=State.READY)
        if ready.update(available_at=clock.now(), state=State.IMPORTING, permit=permit):
            UploadContent.objects.filter(upload=upload).delete()
        elif not Upload.objects.filter(
            pk=upload.pk, state__in=[State.IMPORTING, State.DONE], permit=permit
        ).exists():
            raise _moved_on()


def cancel_upload(*, upload: Upload) -> None:
    """Cases that were already made stay."""
    with write_transaction():
        _move(upload, [State.READING, State.READY, State.IMPORTING], state=State.CANCELLED)
        discard_text(upload)


def discard_text(upload: Upload) -> None:
    UploadContent.objects.filter(upload=upload).delete()
    upload.rows.filter(result=UploadRow.Result.WAITING).update(request="")


def _move(upload: Upload, states: list[State], **fields: object) -> None:
    if not Upload.objects.filter(pk=upload.pk, state__in=states).update(available_at=clock.now(), **fields):
        raise _moved_on()


def _moved_on() -> Conflict:
    return Conflict("upload_moved_on", "This upload was started or cancelled after the page was shown.")
