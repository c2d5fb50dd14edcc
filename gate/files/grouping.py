"""Gathering a table's rows into records, so that none is ever read in part."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby, islice
from operator import itemgetter

from gate.files.cells import to_text
from gate.files.columns import Columns
from gate.files.records import Layout, Record, RowError
from gate.files.table import TableRow
from gate.request import MAX_PASSAGES

GroupKey = str | int  # an id, or the number of the first row where there is none


class Groups:
    """Rows gathered by id in a temporary database, since one id's rows may lie far apart in a large file.

    A bad row refuses every record that it may belong to: it could hold the passage that disagrees, or
    the cell that withholds permission.
    """

    def __init__(self, rows: Iterator[TableRow], layout: Layout, columns: Columns) -> None:
        self._rows, self._layout, self._columns = rows, layout, columns
        self._misplaced_ids: dict[GroupKey, int] = {}
        self.count = 0

    def __iter__(self) -> Iterator[Record | RowError]:
        with closing(sqlite3.connect("", check_same_thread=False)) as spool:
            spool.execute("CREATE TABLE line (number INTEGER PRIMARY KEY, id, content BLOB)")
            stored = ((row.number, key, pickle.dumps(row)) for key, row in self._keyed_rows())
            spool.executemany("INSERT INTO line VALUES (?, ?, ?)", stored)
            spool.execute("CREATE INDEX by_id ON line (id)")
            spool.execute("CREATE TABLE head (number INTEGER PRIMARY KEY, id)")
            self.count = spool.execute(
                "INSERT INTO head SELECT min(number), id FROM line GROUP BY id"
            ).rowcount
            lines = spool.execute(
                "SELECT id, content FROM head CROSS JOIN line USING (id) ORDER BY head.number, line.number"
            )
            for key, group in groupby(lines, itemgetter(0)):
                rows = [pickle.loads(content) for _, content in islice(group, MAX_PASSAGES + 1)]
                yield self._record(key, rows)

    def _id_of(self, row: TableRow) -> str | None:
        value = row.values.get(self._columns.group_by or "")
        return None if value is None else to_text(value if isinstance(value, float) else str(value))

    def _keyed_rows(self) -> Iterator[tuple[GroupKey, TableRow]]:
        key: GroupKey = 0
        above: TableRow | None = None
        first = None  # the first row of the run that `above` belongs to
        for row in self._rows:
            own_id = self._id_of(row)
            self._misplaced_ids |= dict.fromkeys(map(to_text, row.possible_ids), row.number)
            if not above or not first or not self._columns.group_by:
                key, first = own_id or row.number, row
            elif own_id is None and row.merged.intersection(self._columns.required):
                pass  # one question, merged over its passages' rows
            elif own_id != key and (doubt := self._why_it_may_continue(row, above, first)):
                fault = row.fault or doubt
                if own_id:
                    self._misplaced_ids[own_id] = row.number
                row = row._replace(fault=f"{fault}. The request in row {first.number} is left out with it")
            elif own_id != key:
                key, first = own_id or row.number, row
            above = row
            yield key, row

    def _why_it_may_continue(self, row: TableRow, above: TableRow, first: TableRow) -> str | None:
        own_id, required = self._id_of(row), self._columns.required
        lacking = [self._layout.headings[name] for name in required if name not in row.values]
        # The rest of a broken cell starts in the first column, which usually holds the id.
        is_fragment = (" " in own_id or len(row.values) == 1) if own_id else bool(lacking)
        if row.is_ragged and is_fragment and row.number == above.number + 1:
            return "may continue the row above, as text with a line break and no quotes around it does"
        if own_id is not None or not row.values:
            return None
        if lacking:
            return f"has no id and no {lacking[0]}, so it may continue the row above; give it an id"
        if self._id_of(first) and required and all(row.values[n] == first.values.get(n) for n in required):
            return "has no id and the same question, so it may continue the row above; give it an id"
        return None

    def _record(self, key: GroupKey, rows: list[TableRow]) -> Record | RowError:
        for row in rows:
            if row.fault:
                return RowError(row.number, "", row.fault)
        first, *others = (Record(row.number, row.values, self._layout) for row in rows)
        if key in self._misplaced_ids:
            problem = f"is left out, because row {self._misplaced_ids[key]} is bad and may have the same id"
            return RowError(first.row, "", problem)
        if len(rows) > MAX_PASSAGES:
            return RowError(first.row, "", f"shares its id with more than {MAX_PASSAGES} rows")
        return replace(first, continued=tuple(others)) if others else first
