"""Erases the copies of a case's words that lie outside its ledger: in uploads, and in webhooks."""

import json
import re
from collections.abc import Collection, Sequence

from django.db.models.functions import Substr

from gate.policy import reasons
from reviews.ledger.chain import canonical_json
from reviews.models import Case, Outbox
from reviews.models.imports import Upload, UploadContent, UploadRow
from reviews.models.webhooks import Delivery

_REQUEST_ID = re.compile(r'\{"request_id": "([^"]+)"')


def erase_from_uploads(application_id: int, request_ids: Collection[str]) -> None:
    """A file that awaits its import is discarded whole. An import under way loses only those rows."""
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
        UploadContent.objects.filter(upload=upload).delete()
        upload.rows.filter(result=UploadRow.Result.WAITING).update(request="")


def erase_from_webhooks(cases: Sequence[Case]) -> None:
    """A reviewer's reply is the only text in a webhook. The message itself stays, and is still delivered."""
    declined = [case for case in cases if case.reason_code == reasons.REVIEWER_DECLINED]
    # The outbox comes first, so that a message on its way to the deliveries is found in one or the other.
    for table in (Outbox, Delivery):
        for pk, payload in list(table.objects.filter(case__in=declined).values_list("pk", "payload")):
            message = json.loads(payload)
            if message["data"].get("reviewer_reply"):
                message["data"]["reviewer_reply"] = None
                table.objects.filter(pk=pk).update(payload=canonical_json(message))
