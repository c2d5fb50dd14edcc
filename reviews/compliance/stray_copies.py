"""An upload that was never imported can hold a second copy of a case's request."""

import re
from collections.abc import Collection

from django.db.models.functions import Substr

from reviews.imports.uploads import discard_text
from reviews.models.imports import Upload, UploadRow

_REQUEST_ID = re.compile(r'\{"request_id": "([^"]+)"')


def erase_from_uploads(application_id: int, request_ids: Collection[str]) -> None:
    """A waiting file can't be edited, so it goes whole. An import under way loses just those rows."""
    unfinished = (Upload.State.READING, Upload.State.READY, Upload.State.IMPORTING)
    for upload in Upload.objects.filter(application=application_id, state__in=unfinished):
        starts = upload.rows.filter(result=UploadRow.Result.WAITING).values_list(
            "pk", Substr("request", 1, 230)
        )
        copies = [
            pk for pk, start in starts if (named := _REQUEST_ID.match(start)) and named[1] in request_ids
        ]
        if not copies:
            continue
        if upload.state == Upload.State.IMPORTING:
            upload.rows.filter(pk__in=copies).update(request="", result=UploadRow.Result.ALREADY_IMPORTED)
            continue
        failure = "This file held a request whose text has since been erased, so it was discarded."
        Upload.objects.filter(pk=upload.pk).update(state=Upload.State.FAILED, failure=failure)
        discard_text(upload)
