"""A file's rows as requests."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gate.errors import InvalidInput
from gate.files.chats import to_chat, to_turns
from gate.files.converters import converter
from gate.files.passages import evidence_columns, keyed_object, passage_objects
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
            request = request.with_fields(request_id=f"row-{digest.hex()}{copy}")
        if permit and request.fields["permission_to_answer"] is None:
            request = request.with_fields(permission_to_answer=True)
        return RequestRow(request, record)

    return file.read(columns, parse)


def _fields(record: Record) -> dict[str, Any]:
    """Fields with a layout of their own, and then every other declared field by its type."""
    fields = _question_fields(record) | {
        "evidence": passage_objects(record),
        "requester": _requester(record),
        "context_stub": keyed_object(record, "context_stub"),
    }
    for name, field in REQUEST_FIELDS.items():
        if name not in fields and name in record.layout.headings:
            fields[name] = record.read(name, converter(field, record.layout))
    return fields | {"route_reason": fields.get("route_reason") or DEFAULT_ROUTE_REASON}


def _question_fields(record: Record) -> dict[str, Any]:
    """A question's cell may hold a whole chat. The turns before the question are then the history."""
    fields: dict[str, Any] = {"history": record.read("history", to_turns)}
    if standalone := record.read("standalone_query", to_chat):
        fields["standalone_query"] = standalone[-1]["content"]
    chat = record.read("user_query", to_chat)
    if not chat:
        question = record.text("user_query") if record.layout.is_table else record.values.get("user_query")
        return fields | {"user_query": question}
    *earlier, last = chat
    if earlier and fields["history"] and fields["history"] != earlier:
        raise record.refusal("history", "disagrees with the messages in the question's cell")
    return fields | {"user_query": last["content"], "history": fields["history"] or earlier or None}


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
