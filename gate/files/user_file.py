"""A user's file, recognised by its content and read as records."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any, Self, TypeVar

from gate.errors import InvalidInput
from gate.files import limits
from gate.files.cells import shown
from gate.files.columns import Columns
from gate.files.dates import DateOrder
from gate.files.delimited import read_delimited
from gate.files.grouping import Groups
from gate.files.json_rows import JsonRow, json_rows, looks_like_json
from gate.files.records import BadCell, Layout, Record, RowError
from gate.files.table import Table
from gate.files.text import byte_chunks, decode, split_lines, too_large
from gate.text.encoding import read_encoding

T = TypeVar("T")

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_REMEMBERED_NAMES = 1_000
_ROWS_BETWEEN_REPORTS = 1_000


class UserFile:
    """Reads a path, "-" for standard input, or a binary stream. Use it as a context manager.

    A bad row is yielded as a `RowError`. A fault of the whole file raises `InvalidInput`, before any row
    unless the input is JSON from a pipe. `total` is the number of records, once known.
    `on_rows_read` gets the count now and then, since a table is read whole before its first record.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | IO[bytes],
        *,
        name: str | None = None,
        note: Callable[[str], None] | None = None,
        date_order: DateOrder | None = None,
        encoding: str | None = None,
        max_rows: int = limits.MAX_ROWS,
        on_rows_read: Callable[[int], None] | None = None,
    ) -> None:
        self._encoding = read_encoding(encoding) if encoding else None
        self._on_rows_read = on_rows_read
        self.total: int | None = None
        self._on_note, self._date_order, self._max_rows = note, date_order, max_rows
        self._noted: set[str] = set()
        self._ignored: set[str] = set()
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._resources = ExitStack()
        if source == "-":
            self.name, self._stream = name or "standard input", sys.stdin.buffer
        elif isinstance(source, str | os.PathLike):
            self.name = name or os.fspath(source)
            try:
                self._stream = self._resources.enter_context(Path(source).open("rb"))  # noqa: SIM115
            except OSError as error:
                raise InvalidInput(self.name, f"cannot be read: {error.strerror}") from None
        else:
            self.name, self._stream = name or "file", source

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def read(self, columns: Columns, parse: Callable[[Record], T]) -> Iterator[T | RowError]:
        """Each record through `parse`. An `InvalidInput` from it becomes that row's error."""
        for record in self.records(columns):
            try:
                yield record if isinstance(record, RowError) else parse(record)
            except BadCell as bad:
                yield bad.error
            except InvalidInput as error:
                assert isinstance(record, Record)
                yield record.refusal(error.field, error.problem).error

    def records(self, columns: Columns) -> Iterator[Record | RowError]:
        try:
            found = False
            for record in self._records(columns):
                found = True
                yield record
            if not found:
                raise InvalidInput("", "has no rows")
        except InvalidInput as error:
            raise InvalidInput(self.name, str(error)) from None
        except OSError as error:
            raise InvalidInput(self.name, f"cannot be read: {error.strerror or error}") from None

    def _records(self, columns: Columns) -> Iterator[Record | RowError]:
        origin = self._stream.tell() if self._stream.seekable() else None
        if origin is not None:
            if self._stream.seek(0, os.SEEK_END) - origin > limits.MAX_FILE_BYTES:
                raise too_large()
            self._stream.seek(origin)
        chunks = byte_chunks(self._stream)
        head = next(chunks)
        for signature, kind in _OTHER_FORMATS.items():
            if head.startswith(signature):
                raise InvalidInput("", f"is {kind}; give JSON, JSONL, CSV, TSV or xlsx")
        if head.startswith(b"PK\x03\x04"):
            yield from self._workbook_records(chain([head], chunks), columns)
            return
        start, rest = self._text(head, chunks)
        if not looks_like_json(start) and not self.name.lower().endswith((".json", ".jsonl", ".ndjson")):
            yield from self._table_records(
                read_delimited(split_lines(chain([start], rest)), columns), columns
            )
            return
        if origin is not None:
            # A first pass refuses a file with too many rows before anything is done with them.
            self.total = sum(1 for _ in self._limited(json_rows(start, rest, columns)))
            self._stream.seek(origin)
            chunks = byte_chunks(self._stream)
            start, rest = self._text(next(chunks), chunks)
        for row in self._limited(json_rows(start, rest, columns)):
            yield self._json_record(row, columns)

    def _text(self, head: bytes, chunks: Iterator[bytes]) -> tuple[str, Iterator[str]]:
        """Enough text to tell the format by, and the rest. A pipe's first JSON line is enough."""
        rest = decode(chain([head], chunks), self._encoding, self._note)
        start = ""
        for chunk in rest:
            start = start + chunk if start.strip() else "\n" * start.count("\n") + chunk
            if "}\n" in start or len(start) > 60_000:
                break
        return start, rest

    def _workbook_records(self, chunks: Iterable[bytes], columns: Columns) -> Iterator[Record | RowError]:
        from gate.files.workbook import open_workbook  # openpyxl is slow to import

        with tempfile.TemporaryFile() as copy:
            copy.writelines(chunks)
            with open_workbook(copy, columns, self._note, self._max_rows) as table:
                yield from self._table_records(table, columns)

    def _table_records(self, table: Table, columns: Columns) -> Iterator[Record | RowError]:
        try:
            headings = self._resolve(table.header, columns)
        except InvalidInput as error:
            raise InvalidInput("", f"row {table.header_row}, the header: {error}") from None
        layout = Layout(headings, "row", self._date_order, table.decimal_comma)
        groups = Groups(self._limited(table.numbered_rows(layout, columns)), layout, columns)
        for record in groups:
            self.total = groups.count
            yield record

    def _json_record(self, row: JsonRow, columns: Columns) -> Record | RowError:
        if isinstance(row, RowError):
            return row
        number, unit, value = row
        if not isinstance(value, dict):
            return RowError(number, "", "must be an object", unit)
        shape = (unit, *value)
        if not (layout := self._layouts.get(shape)):
            try:
                layout = Layout(self._resolve(list(value), columns), unit, self._date_order)
            except InvalidInput as error:
                return RowError(number, "", str(error), unit)
            if len(self._layouts) < _REMEMBERED_NAMES:
                self._layouts[shape] = layout
        values: dict[str, Any] = {name: value[key] for name, key in layout.headings.items()}
        return Record(number, {name: item for name, item in values.items() if item not in (None, "")}, layout)

    def _resolve(self, headings: list[str], columns: Columns) -> dict[str, str]:
        used = columns.resolve(headings)
        ignored = [
            h for h in dict.fromkeys(headings) if h and h not in used.values() and h not in self._ignored
        ]
        if ignored and len(self._ignored) < _REMEMBERED_NAMES:
            self._ignored.update(ignored)
            more = f" and {len(ignored) - 50:,} more" if len(ignored) > 50 else ""
            self._note(f"ignored columns: {', '.join(map(shown, ignored[:50]))}{more}")
        return used

    def _limited(self, rows: Iterator[T]) -> Iterator[T]:
        for count, row in enumerate(rows, 1):
            if count > self._max_rows:
                raise limits.too_many_rows(self._max_rows)
            if self._on_rows_read and self.total is None and count % _ROWS_BETWEEN_REPORTS == 0:
                self._on_rows_read(count)
            yield row

    def _note(self, message: str) -> None:
        if self._on_note and message not in self._noted:
            self._noted.add(message)
            self._on_note(f"{self.name}: {message}")
