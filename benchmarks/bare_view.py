"""The floor for intake: the same server and database, and one view that only writes a real case's rows again.

It has no middleware, key, validation, judge, hashing or background work. `benchmarks.intake` starts it.
"""

import json
import sys
import uuid
from importlib import import_module
from itertools import cycle
from typing import Any

import django
from django.apps import apps
from django.conf import settings
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import path

from reviews.db import write_transaction
from stopfirst_site.environment import ignore_foreign_settings

ignore_foreign_settings()
django.setup()

Case = apps.get_model("reviews.Case")
# The workers drain these, so what intake wrote there may be gone. It writes one row in each.
_DRAINED = {"PendingSeal": {"seq": 7, "hash": "0" * 64, "request_id": "load-1000"}, "ChangedCase": {}}


def _rows_of(case_id: int) -> dict[Any, list[dict[str, Any]]]:
    def read(model: Any, **where: int) -> list[dict[str, Any]]:
        rows = model.objects.filter(**where).values()
        return [{name: value for name, value in row.items() if name not in ("id", "case_id")} for row in rows]

    tables = [apps.get_model("reviews", name) for name in ("Event", "EventText", "CaseText", "CasePassage")]
    rows = {Case: read(Case, pk=case_id)} | {model: read(model, case=case_id) for model in tables}
    return rows | {apps.get_model("reviews", name): [row] for name, row in _DRAINED.items()}


_samples = cycle([_rows_of(pk) for pk in Case.objects.values_list("pk", flat=True)[:200]])


def write_rows(request: HttpRequest) -> JsonResponse:
    request_id, rows = json.loads(request.body)["request_id"], dict(next(_samples))
    with write_transaction():
        case = Case.objects.create(**rows.pop(Case)[0] | {"request_id": request_id, "trace_id": uuid.uuid4()})
        for model, values in rows.items():
            model.objects.bulk_create(model(case_id=case.pk, **row) for row in values)
    return JsonResponse({"request_id": request_id}, status=201)


urlpatterns = [path("api/v1/requests", write_rows)]

if __name__ == "__main__":
    settings.ROOT_URLCONF, settings.MIDDLEWARE = __name__, []
    server = "scaled" if connection.vendor == "postgresql" else "embedded"
    getattr(import_module(f"stopfirst_site.{server}"), f"run_{server}")(sys.argv[1], print)
