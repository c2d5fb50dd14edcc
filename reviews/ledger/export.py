"""The log as files. Cases are read a batch at a time, so memory does not grow with their number."""

import json
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Max, QuerySet

from gate import __version__
from gate.decision import events
from gate.decision.events import EventName
from gate.fields import format_time
from gate.files import csv_lines
from reviews.ledger.record import Entry, Record, facts_of, load_records
from reviews.ledger.views import ERASED, trace_event
from reviews.models import Case

EXPORT_FORMAT = 1
JUDGMENT_FIELDS = (
    "log_id",
    "request_id",
    "route_reason",
    "judgment",
    "confidence_level",
    "rationale_summary",
    "created_at",
    "closed_at",
    "terminal_reason",
    "reason_code",
    "user_query",
    "trace_id",
    "application",
    "requester",
    "context_stub",
    "policy_version",
)
_SUMMARY_CHARS = 256
_BATCH = 200
_RISK = {"ALLOW": "low", "HOLD": "medium", "STOP": "high"}
# JSON may leave these bare, but many readers of lines split at them.
_LINE_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}

Row = dict[str, Any]


def _log_id(record: Record, judgment: Entry[events.Payload]) -> str:
    return str(uuid.uuid5(record.case.trace_id, str(judgment.seq)))


def _summary(rationale: str) -> str:
    return rationale if len(rationale) <= _SUMMARY_CHARS else f"{rationale[: _SUMMARY_CHARS - 1]}…"


def _judgment_rows(record: Record) -> Iterator[Row]:
    case, asked = record.case, record.start.request
    for entry in record.of(events.Judgment):
        judgment = entry.payload
        yield {
            "log_id": _log_id(record, entry),
            "request_id": case.request_id,
            "route_reason": case.route_reason,
            "judgment": judgment.judgment,
            "confidence_level": judgment.confidence_level,
            "rationale_summary": _summary(judgment.rationale or ERASED),
            "created_at": format_time(entry.at),
            "closed_at": case.closed_at and format_time(case.closed_at),
            "terminal_reason": case.terminal_reason or None,
            "reason_code": judgment.reason_code,
            "user_query": asked.get("user_query", ERASED),
            "trace_id": str(case.trace_id),
            "application": case.application.name,
            "requester": asked.get("requester"),
            "context_stub": asked.get("context_stub"),
            "policy_version": judgment.policy_version,
        }


def _trace_rows(record: Record) -> Iterator[Row]:
    for entry in record.entries:
        # Anyone may read the file, so it leaves out findings that a second reviewer must not see.
        if entry.name == EventName.FINDINGS_PENDING or entry in record.pending_findings:
            entry = entry.withheld()
        yield {"trace_id": str(record.case.trace_id), **trace_event(entry)}


def _ajt_rows(record: Record) -> Iterator[Row]:
    model, person_acted = "rules", False
    for entry in record.entries[1:]:
        person_acted |= entry.name in (EventName.OBSERVATION, EventName.DECLINE) and entry.is_by_person
        if not isinstance(judgment := entry.payload, events.Judgment):
            continue
        if isinstance(judgment, events.FinalDecision) and (facts := facts_of(judgment)).judge:
            model = "@".join(filter(None, (facts.judge, facts.revision)))
        yield {
            "timestamp": format_time(entry.at),
            "run_id": _log_id(record, entry),
            "model": model,
            "decision": judgment.judgment,
            "risk_level": _RISK[judgment.judgment],
            "human_in_loop": person_acted,
            "policy_version": judgment.policy_version,
            "app_version": __version__,
            "session_id": record.start.request.get("conversation_id") or str(record.case.trace_id),
        }


def _json_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    for row in rows:
        line = json.dumps(row, ensure_ascii=False)
        yield f"{line if line.isascii() else line.translate(_LINE_BREAKS)}\n".encode()


def _judgments_csv(rows: Iterable[Row]) -> Iterator[bytes]:
    return csv_lines(JUDGMENT_FIELDS, ([row[name] for name in JUDGMENT_FIELDS] for row in rows))


@dataclass(frozen=True)
class Format:
    label: str
    file_name: str
    rows: Callable[[Record], Iterable[Row]]
    event_names: tuple[str, ...] | None  # those that `rows` reads; None for all
    write: Callable[[Iterable[Row]], Iterator[bytes]] = _json_lines
    content_type: str = "application/x-ndjson"


_JUDGED = (EventName.RUN_START, EventName.FINAL_DECISION)
FORMATS = {
    "csv": Format(
        "Every judgment, CSV",
        f"judgments.v{EXPORT_FORMAT}.csv",
        _judgment_rows,
        _JUDGED,
        _judgments_csv,
        "text/csv; charset=utf-8",
    ),
    "jsonl": Format(
        "Every judgment, JSON lines", f"judgments.v{EXPORT_FORMAT}.jsonl", _judgment_rows, _JUDGED
    ),
    "trace": Format("Every event, JSON lines", f"trace.v{EXPORT_FORMAT}.jsonl", _trace_rows, None),
    "ajt": Format(
        "AI Judgment Trail", "ajt.v0.1.jsonl", _ajt_rows, (*_JUDGED, EventName.OBSERVATION, EventName.DECLINE)
    ),
}


def _batches(cases: QuerySet[Case]) -> Iterator[list[Case]]:
    """Oldest first, and no case that arrives meanwhile, so that an export ends. No transaction stays open."""
    newest = Case.objects.aggregate(pk=Max("pk"))["pk"] or 0
    rest = cases = cases.filter(pk__lte=newest).prefetch_related("application").order_by("created_at", "pk")
    while batch := list(rest[:_BATCH]):
        yield batch
        last = batch[-1]
        rest = cases.filter(created_at__gte=last.created_at).exclude(
            created_at=last.created_at, pk__lte=last.pk
        )


def export_lines(cases: QuerySet[Case], format_name: str, *, latest_only: bool = False) -> Iterator[bytes]:
    """With `latest_only` there is one row for each case: its latest judgment, or its last event."""
    chosen = FORMATS[format_name]
    records = (record for batch in _batches(cases) for record in load_records(batch, chosen.event_names))
    kept = slice(-1 if latest_only else 0, None)
    return chosen.write(row for record in records for row in list(chosen.rows(record))[kept])
