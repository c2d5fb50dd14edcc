"""A file's rows as requests."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gate.errors import InvalidInput
from gate.files import cells
from gate.files.passages import evidence_columns, flag_reader, keyed_object, passage_objects
from gate.files.records import Record, RowError
from gate.files.user_file import UserFile
from gate.request import MAX_BODY_BYTES, REQUEST_FIELDS, Request, parse_request

DEFAULT_ROUTE_REASON = "experiment_only"

_REQUEST_COLUMNS: dict[str, Sequence[str]] = {
    **{name: () for name in REQUEST_FIELDS if name not in ("request_id", "evidence")},
    "user_query": ("question", "user_input", "input", "query"),
    "requester_id": (),
    "requester_role": (),
    "label": (),
}


@dataclass(frozen=True, slots=True)
class RequestRow:
    """A request and the record it came from, which also holds `label` and the `extra` columns."""

    request: Request
    record: Record


def read_requests(
    file: UserFile, *, permit: bool = False, extra: Mapping[str, Sequence[str]] | None = None
) -> Iterator[RequestRow | RowError]:
    """`permit` states permission for rows that do not. `extra` names more columns, with their aliases."""
    columns = evidence_columns({**_REQUEST_COLUMNS, **(extra or {})}, required=["user_query"])
    copies: Counter[bytes] = Counter()

    def parse(record: Record) -> RequestRow:
        request_id = record.text("request_id")
        request = parse_request(_fields(record) | {"request_id": request_id or "unnamed"})
        content = json.dumps(
            request.to_dict(), ensure_ascii=False, sort_keys=True, separators=(",", ":")
        ).encode()
        if len(content) > MAX_BODY_BYTES:
            raise InvalidInput(
                "", f"is {len(content):,} bytes; the limit for a request is {MAX_BODY_BYTES:,}"
            )
        if not request_id:
            # Named by content, a row keeps its id when the file is sorted, extended or saved another way.
            digest = hashlib.sha256(content).digest()[:8]
            copies[digest] += 1
            copy = f"-{copies[digest]}" if copies[digest] > 1 else ""
            request = replace(request, request_id=f"row-{digest.hex()}{copy}")
        if permit and request.permission_to_answer is None:
            request = replace(request, permission_to_answer=True)
        return RequestRow(request, record)

    return file.read(columns, parse)


def _fields(record: Record) -> dict[str, Any]:
    is_table = record.layout.is_table
    return {
        "user_query": record.text("user_query") if is_table else record.values.get("user_query"),
        "route_reason": record.read("route_reason", cells.to_choice) or DEFAULT_ROUTE_REASON,
        "evidence": passage_objects(record),
        "standalone_query": record.text("standalone_query"),
        "conversation_id": record.text("conversation_id"),
        "permission_to_answer": record.read("permission_to_answer", flag_reader(record.layout)),
        "requester": _requester(record),
        "is_decision_request": record.read("is_decision_request", flag_reader(record.layout)),
        "context_stub": keyed_object(record, "context_stub"),
        "on_hold": record.read("on_hold", cells.to_choice),
        "intent_hint": record.text("intent_hint"),
        "adapter_suggestion": (
            record.text("adapter_suggestion") if is_table else record.values.get("adapter_suggestion")
        ),
    }


def _requester(record: Record) -> Any:
    whole = record.structure("requester")
    if whole is not None and not isinstance(whole, dict):
        whole = {"id": record.text("requester")}
    requester = dict(whole or {})
    for key in ("id", "role"):
        value = record.text(f"requester_{key}")
        if value is not None and requester.setdefault(key, value) != value:
            raise record.refusal(f"requester_{key}", "disagrees with the requester column")
    return requester or None
