"""One row of a file, whatever its format, with readers that name the row and column they refuse."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from gate.errors import InvalidInput
from gate.files import cells
from gate.files.dates import DateOrder, to_time
from gate.files.structures import to_structure

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class RowError:
    """A row that could not be read. `row` is the spreadsheet's row, the JSONL line or the array's item."""

    row: int
    column: str
    problem: str
    unit: str = "row"

    def __str__(self) -> str:
        column = f", {'column' if self.unit == 'row' else 'field'} {self.column}" if self.column else ""
        return f"{self.unit} {self.row}{column}: {self.problem}"


class BadCell(InvalidInput):
    def __init__(self, error: RowError) -> None:
        super().__init__(error.column, error.problem)
        self.error = error


@dataclass(frozen=True, slots=True)
class Layout:
    """What the rows of a file share. `headings` maps each column to the file's own spelling of it."""

    headings: Mapping[str, str]
    unit: str = "row"
    date_order: DateOrder | None = None
    decimal_comma: bool = False

    @property
    def is_table(self) -> bool:
        return self.unit == "row"


@dataclass(frozen=True, slots=True)
class Record:
    """`values` holds the filled cells by column name. Every reader gives None for an empty cell."""

    row: int
    values: Mapping[str, Any]
    layout: Layout
    continued: tuple["Record", ...] = ()

    @property
    def rows(self) -> tuple["Record", ...]:
        """This row and the later rows of its group, each by itself."""
        return (replace(self, continued=()), *self.continued) if self.continued else (self,)

    def read(self, name: str, convert: Callable[[Any], T]) -> T | None:
        """Convert a cell. The rows of a group may repeat it or leave it empty, but must not disagree."""
        found, found_in = None, self.row
        for record in (self, *self.continued):
            if name not in record.values:
                continue
            try:
                cells.refuse_sheet_error(record.values[name])
                value = convert(record.values[name])
            except InvalidInput as error:
                raise record.refusal(name, str(error)) from None
            if found is None:
                found, found_in = value, record.row
            elif value != found:
                raise record.refusal(name, f"differs from row {found_in}, which has the same id")
        return found

    def text(self, name: str) -> str | None:
        return self.read(name, cells.to_text)

    def flag(self, name: str) -> bool | None:
        return self.read(name, cells.to_flag)

    def number(self, name: str) -> float | None:
        return self.read(name, partial(cells.to_number, decimal_comma=self.layout.decimal_comma))

    def time(self, name: str) -> datetime | None:
        return self.read(name, partial(to_time, order=self.layout.date_order))

    def items(self, name: str) -> list[Any] | None:
        return self.read(name, cells.to_list)

    def structure(self, name: str) -> Any:
        """The cell's list or object, or else its value as it stands."""
        return self.read(name, to_structure)

    def refusal(self, name: str, problem: str) -> BadCell:
        return BadCell(RowError(self.row, self.layout.headings.get(name, name), problem, self.layout.unit))
