"""Values from JSON Lines, a JSON array, or pretty-printed objects, one at a time."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from gate.errors import InvalidInput
from gate.fields import load_json
from gate.files.columns import Columns
from gate.files.limits import MAX_LINE_CHARS, MEGABYTE
from gate.files.records import RowError
from gate.files.text import split_lines

JsonRow = tuple[int, str, Any] | RowError
"""A value with its number and what that number counts, or the reason why there is none."""

_ARRAY = re.compile(r"\s*\[\s*(\{|\]\s*$)")
_ONE_OBJECT_A_LINE = re.compile(r"^\{.*\},?[ \t]*$", re.MULTILINE)
# Comment lines, and the fence around text that was copied from a chat or a wiki.
_ASIDE = re.compile(r"^[ \t]*(```|//|#).*", re.MULTILINE)
_BETWEEN_VALUES = re.compile(r"([\s,]|```)*+")
_DECODER = json.JSONDecoder()


def looks_like_json(start: str) -> bool:
    start = _ASIDE.sub("", start)
    return start.lstrip().startswith("{") or bool(_ARRAY.match(start) or _ONE_OBJECT_A_LINE.search(start))


def json_rows(start: str, rest: Iterator[str], columns: Columns) -> Iterator[JsonRow]:
    whole_lines, newline, partial_line = start.rpartition("\n")
    start = _ASIDE.sub("", whole_lines) + newline + partial_line
    if _ARRAY.match(start):
        rows = _items(start.lstrip()[1:], rest, in_array=True)
    elif re.match(r"\s*\{.*\n\s*[\"}]|\s*\{.*\[\s*\n|\s*\{.*,\s*\n[ \t]", start):
        rows = _items(start, rest, in_array=False)
    else:
        rows = _lines(chain([start], rest))
    for row in rows:
        if isinstance(row, tuple) and (inner := _unwrap(row[2], columns)):
            yield from ((number, "item", value) for number, value in enumerate(inner, 1))
        else:
            yield row


def _unwrap(value: Any, columns: Columns) -> list[Any] | None:
    """The rows of {"data": [...]}, or of an object that holds one list for each column."""
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        return None
    lists = [item for item in value.values() if isinstance(item, list) and item]
    if len(lists) == len(value) > 1 and len({len(item) for item in lists}) == 1 and columns.fit(value):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*lists, strict=True)]
    tables = [item for item in lists if isinstance(item[0], dict)]
    if len(tables) == 1 and not columns.fit(value) and columns.fit(tables[0][0]):
        return tables[0]
    return None


def _lines(chunks: Iterator[str]) -> Iterator[JsonRow]:
    for number, line in enumerate(split_lines(chunks), 1):
        # Files joined end to end have a byte order mark at each seam.
        text = line.strip().lstrip("\ufeff").removesuffix(",")
        if text and not _ASIDE.match(text):
            yield _parse(text, number, "line")


def _parse(text: str, number: int, unit: str) -> JsonRow:
    try:
        return number, unit, load_json(text, "")
    except InvalidInput as error:
        problem = re.sub(r"line 1 (column \d+) \(char \d+\)", r"\1", error.problem)
        return RowError(number, error.field, problem, unit)


def _items(buffer: str, chunks: Iterator[str], *, in_array: bool) -> Iterator[JsonRow]:
    position, number, ended = 0, 1, False
    while True:
        position = _BETWEEN_VALUES.match(buffer, position).end()  # type: ignore[union-attr]
        if buffer.startswith("]" if in_array else "[", position):
            in_array, position = not in_array, position + 1
            continue
        try:
            end = _DECODER.raw_decode(buffer, position)[1]
        except (ValueError, RecursionError) as error:
            buffer, position = buffer[position:], 0
            if ended and not buffer and not in_array:
                return
            if ended or len(buffer) > MAX_LINE_CHARS:
                yield RowError(number, "", f"{_why_unreadable(error, buffer)}; the rest was not read", "item")
                return
            buffer, ended = _doubled(buffer, chunks)
            continue
        yield _parse(buffer[position:end], number, "item")
        position, number = end, number + 1


def _doubled(buffer: str, chunks: Iterator[str]) -> tuple[str, bool]:
    """Doubling keeps the repeated attempts at one long value linear in its length."""
    parts, wanted = [buffer], len(buffer)
    for chunk in chunks:
        parts.append(chunk)
        wanted -= len(chunk)
        if wanted < 0:
            return "".join(parts), False
    return "".join(parts), True


def _why_unreadable(error: Exception, buffer: str) -> str:
    if not buffer:
        return "the file ends before the list's closing ]"
    if len(buffer) > MAX_LINE_CHARS:
        return f"is not valid JSON, or is longer than {MAX_LINE_CHARS // MEGABYTE} MB"
    return f"is not valid JSON: {getattr(error, 'msg', 'it is nested too deeply or holds a huge number')}"
