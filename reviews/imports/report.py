"""Where an upload stands: its preview before the import, and its counts during and after it."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count

from gate.request import Request, parse_request
from reviews.models.imports import Upload, UploadRow

_PREVIEWED_REQUESTS = 10
_LISTED_PROBLEMS = 20

Result = UploadRow.Result


@dataclass(frozen=True)
class UploadReport:
    counts: dict[str, int]
    judgments: dict[str, int]
    without_permission: int
    problems: list[str]
    preview: list[tuple[str, Request]]
    done: int
    already_imported: list[str]  # where the first such rows are in the file
    imported_with_permit: int
    imported_without_permit: int
    has_ambiguous_dates: bool


def report_on(upload: Upload) -> UploadReport:
    counts = Counter(dict.fromkeys(Result.values, 0))
    judgments: Counter[str] = Counter()
    without_permission = 0
    for result, judgment, stated, rows in upload.rows.values_list(
        "result", "judgment", "states_permission"
    ).annotate(Count("id")):
        counts[result] += rows
        judgments[judgment] += rows if judgment else 0
        without_permission += 0 if stated else rows
    is_ready = upload.state == Upload.State.READY
    bad = upload.rows.filter(result=Result.BAD).order_by("position")
    first = upload.rows.filter(result=Result.WAITING).exclude(request="").order_by("position")
    known = upload.rows.filter(result=Result.ALREADY_IMPORTED)
    permits = dict(known.values_list("earlier_permit").annotate(Count("id")))
    return UploadReport(
        counts=dict(counts),
        judgments=dict(sorted((+judgments).items())),
        without_permission=without_permission,
        problems=list(bad.values_list("problem", flat=True)[:_LISTED_PROBLEMS]),
        preview=[(row.place, parse_request(json.loads(row.request))) for row in first[:_PREVIEWED_REQUESTS]]
        if is_ready
        else [],
        done=counts.total() - (0 if upload.state == Upload.State.READING else counts[Result.WAITING]),
        already_imported=list(known.order_by("position").values_list("place", flat=True)[:_LISTED_PROBLEMS]),
        imported_with_permit=permits.get(True, 0),
        imported_without_permit=permits.get(False, 0),
        has_ambiguous_dates=is_ready and bad.filter(problem__endswith="set the date order").exists(),
    )


def all_problems(upload: Upload) -> Iterator[tuple[str]]:
    return upload.rows.filter(result=Result.BAD).order_by("position").values_list("problem").iterator()
