"""Passages from an evidence cell, from numbered columns, or from repeated rows of one id."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from gate.errors import InvalidInput
from gate.files import cells
from gate.files.columns import Columns, squash
from gate.files.converters import converter
from gate.files.documents import listed_passages, split_at_bars, without_nan
from gate.files.records import Layout, Record
from gate.files.structures import to_structure
from gate.request import PASSAGE_ALIASES, PASSAGE_FIELDS, Passage, parse_passages

_TEXT_NAMES = (
    *("retrieved_contexts", "retrieval_context", "contexts", "passages", "evidence_text", "passage"),
    *("passage_text", "page_content", "chunks", "chunk", "documents", "context", "text"),
)
_FIELD_COLUMNS = {name: field for name, field in PASSAGE_FIELDS.items() if name != "text"}
_PASSAGE_COLUMNS: dict[str, Sequence[str]] = {
    **{name: (f"evidence_{name}",) for name in _FIELD_COLUMNS},
    "evidence": _TEXT_NAMES,
    "evidence_id": ("chunk_id", "passage_id", "evidence_ids"),
    "source": ("evidence_source", "sources"),
    "confidence": ("relevance_score", "evidence_confidence", "score", "scores"),
}
_RESTRICTIONS = ("allows_answer", "allowed_roles", "permission_expires")
_UNQUOTED_LIST = re.compile(r"\[[^\[\]]*[.!?], [^\[\]]*\]")
_PLAIN_COLUMNS = Columns(_PASSAGE_COLUMNS)
_NUMBERED = re.compile(r"(?P<before>\D+)(?P<number>\d{1,3})(?P<after>\D*)")
_OBJECT_KEY = re.compile(r"(?i)\s*(metadata|context[ _]?stub)\.(\S.*)")


def evidence_columns(known: Mapping[str, Sequence[str]], required: Sequence[str] = ()) -> Columns:
    """`known`, plus `request_id` and every column that `read_passages` reads."""
    every = {"request_id": ("id",), **_PASSAGE_COLUMNS, **known}
    return Columns(every, required, group_by="request_id", match=_patterned_column, guarded=True)


def _patterned_column(heading: str) -> str | None:
    """Passage 2 gives evidence#2, evidence_2_source gives source#2, and metadata.tenant itself."""
    if keyed := _OBJECT_KEY.fullmatch(heading):
        return f"{'metadata' if squash(keyed[1]) == 'metadata' else 'context_stub'}.{keyed[2].strip()}"
    numbered = _NUMBERED.fullmatch(squash(heading))
    if not numbered or not (found := _PLAIN_COLUMNS.identify(numbered["before"])):
        return None
    if after := numbered["after"]:
        is_passage = found[0] == "evidence"
        found = _PLAIN_COLUMNS.identify("evidence_id" if after == "id" else after) if is_passage else None
    return f"{found[0]}#{int(numbered['number'])}" if found else None


def read_passages(record: Record) -> tuple[Passage, ...]:
    """The record's passages, for a file opened with `evidence_columns`."""
    return parse_passages(passage_objects(record))


def passage_objects(record: Record) -> list[Any]:
    passages = []
    for row in record.rows:
        numbers = sorted(
            {int(name.partition("#")[2]) for name in row.values if re.fullmatch(r"\w+#\d+", name)}
        )
        in_row = _slot(row, "")
        for number in numbers:
            numbered = _slot(row, f"#{number}")
            _attach_fields(row, f"#{number}", numbered)
            in_row += numbered
        _attach_fields(row, "", in_row)
        passages += in_row
    return passages


def keyed_object(record: Record, name: str) -> Any:
    """An object from its own cell, or from columns such as `context_stub.tenant`."""
    whole = without_nan(record.structure(name))
    keyed = {
        column.removeprefix(f"{name}."): value
        for column in record.layout.headings
        if column.startswith(f"{name}.") and (value := record.read(column, _json_value)) is not None
    }
    if whole is not None and not isinstance(whole, dict):
        raise record.refusal(name, 'must be an object, such as {"tenant": "acme"}')
    return (whole or {}) | keyed if keyed else whole


def _json_value(value: object) -> object:
    return value if isinstance(value, bool | int | float | list | dict) else cells.to_text(value)


def _slot(row: Record, suffix: str) -> list[Any]:
    name = f"evidence{suffix}"
    value = row.structure(name)
    if value is None:
        return []
    if not isinstance(value, list | dict):
        if not row.layout.is_table and not isinstance(value, str):
            raise row.refusal(name, "must be text or a list of passages")
        text = row.text(name) or ""
        if _UNQUOTED_LIST.fullmatch(text):
            raise row.refusal(name, "looks like a list whose items have no quotes; write it as JSON")
        return [
            {"text": piece} for piece in (split_at_bars(text) if _is_bar_joined(row.layout, name) else [text])
        ]
    try:
        return [_passage_object(item, row.layout) for item in listed_passages(value)]
    except InvalidInput as error:
        raise row.refusal(name, error.problem) from None


def _is_bar_joined(layout: Layout, name: str) -> bool:
    """DeepEval joins `retrieval_context` and `context` with bars. It calls the question `input`."""
    heading, question = (squash(layout.headings.get(column, "")) for column in (name, "user_query"))
    return heading == "retrievalcontext" or (heading, question) == ("context", "input")


def _passage_object(item: object, layout: Layout) -> object:
    """Scores and dates inside an object may be spelt as freely as those in a column."""
    if not isinstance(item, dict):
        return {"text": item} if isinstance(item, str) else item
    converters = _converters(layout)
    loose = {key: PASSAGE_ALIASES.get(key, key) for key, value in item.items() if value not in (None, "")}
    return item | {
        key: converters[field](item[key])
        for key, field in loose.items()
        if field in ("confidence", "permission_expires")
    }


def _attach_fields(row: Record, suffix: str, passages: list[Any]) -> None:
    """Give the passages the fields that stand in columns beside them."""
    for field, convert in _converters(row.layout).items():
        name = field + suffix
        if field == "metadata":
            values = [keyed_object(row, name)] * len(passages)
        elif name not in row.values:
            continue
        else:
            values = (
                row.read(name, partial(_one_each, field=field, convert=convert, count=len(passages))) or []
            )
        if not passages and field in _RESTRICTIONS:
            # A restriction holds even where its passage's text was left out.
            passages.append({"text": ""})
            values = [row.read(name, convert)]
            if values == [True] or values == [None]:
                passages.pop()
                continue
        for passage, value in zip(passages, values, strict=True):
            if value is not None and isinstance(passage, dict) and passage.setdefault(field, value) != value:
                raise row.refusal(name, f"disagrees with the {field} that a passage already has")


def _one_each(value: object, *, field: str, convert: Callable[[Any], Any], count: int) -> list[Any]:
    """One value serves every passage. A list gives one to each."""
    if field == "confidence" and isinstance(value, str) and value.startswith("["):
        value = cells.to_list(value)
    elif field != "allowed_roles":
        value = to_structure(value)
    if field == "allowed_roles" or not isinstance(value, list):
        return [convert(value)] * count
    if len(value) != count:
        raise InvalidInput("", f"has {len(value)} values for {count} passages")
    return [None if item is None else convert(item) for item in value]


def _converters(layout: Layout) -> dict[str, Callable[[Any], Any]]:
    """Restrictions come first, since one may add the blank passage that the other fields then describe."""
    names = dict.fromkeys([*_RESTRICTIONS, *_FIELD_COLUMNS])
    return {name: converter(_FIELD_COLUMNS[name], layout) for name in names}
