"""Rows of an xlsx workbook, from the visible sheet with the best header."""

import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from gate.errors import InvalidInput
from gate.files import limits
from gate.files.cells import UNCALCULATED, shown
from gate.files.columns import Columns
from gate.files.sheet_scan import scan_sheets
from gate.files.table import MergedRow, Row, Table, find_header

_LAST_SHEET_ROW = 1_048_576

# openpyxl warns of styles and extensions that it drops. Only values matter here.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


@contextmanager
def open_workbook(
    stream: IO[bytes], columns: Columns, note: Callable[[str], None], max_rows: int
) -> Iterator[Table]:
    # The exact count comes as the rows are read. This one allows for a title and a header.
    row_limit = max_rows + limits.HEADER_SEARCH_ROWS
    with _damage_reported():
        _refuse_oversized(stream)
        with zipfile.ZipFile(stream) as archive:
            scans = scan_sheets(archive, row_limit)
        # Loading a large workbook is slow, so don't if no sheet could be read.
        if min((scan.filled_rows for scan in scans.values() if scan.filled_rows), default=0) > row_limit:
            raise limits.too_many_rows(max_rows)
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if not sheets:
            raise InvalidInput("", "has no visible sheet")
        fits = [find_header(list(islice(_rows(s), limits.HEADER_SEARCH_ROWS)), columns)[0] for s in sheets]
        chosen = sheets[fits.index(max(fits))]
        if others := [shown(s.title) for s, fit in zip(sheets, fits, strict=True) if fit and s is not chosen]:
            note(f"read the sheet {shown(chosen.title)}, and not {', '.join(others)}")
        # A read-only sheet has no public name for its file.
        scan = scans.get(chosen._worksheet_path)  # type: ignore[attr-defined]
        if not scan:
            raise InvalidInput("", "is a workbook with an unusual layout; save it again")
        if scan.filled_rows > row_limit:
            raise limits.too_many_rows(max_rows)
        if not scan.has_uncalculated_formulas:
            yield Table.below_header(_unmerged(_rows(chosen), scan.merged_ranges), columns)
            return
        with closing(load_workbook(stream, read_only=True, keep_links=False)) as formulas:
            rows = map(_marked, _rows(chosen), _rows(formulas[chosen.title]))
            yield Table.below_header(_unmerged(rows, scan.merged_ranges), columns)


def _unmerged(rows: Iterator[Row], merged_ranges: Iterable[str]) -> Iterator[Row]:
    """Give every cell of a merged range its value, which a workbook keeps in the first cell only."""
    starting: dict[int, list[tuple[range, int]]] = {}
    for merged_range in merged_ranges:
        with _damage_reported():
            left, top, right, bottom = (bound or 1 for bound in range_boundaries(merged_range))
        starting.setdefault(top, []).append((range(left - 1, min(right, limits.MAX_COLUMNS)), bottom))
    carried: dict[int, tuple[Any, int]] = {}  # by column: the value, and the last row that it covers
    for number, row in enumerate(rows, 1):
        cells = {index: cell for index, cell in enumerate(row) if cell is not None}
        carried = {index: (value, bottom) for index, (value, bottom) in carried.items() if bottom >= number}
        from_above = frozenset(carried)
        for span, bottom in starting.get(number, ()):
            if span.start in cells:
                # A value that is alone in its row is a title, and belongs to none of the columns it covers.
                is_title = len(cells) == 1 and not from_above
                carried |= dict.fromkeys(span[:1] if is_title else span, (cells[span.start], bottom))
        if not carried:
            yield row
        elif not cells:
            yield ()  # the lower part of a row that is merged in every column
        else:
            cells |= {index: value for index, (value, _) in carried.items()}
            merged = MergedRow(cells.get(index) for index in range(max(cells) + 1))
            merged.from_above = from_above
            yield merged


def _marked(values: Row, formulas: Row) -> Row:
    pairs = zip(values, formulas, strict=True)
    return tuple(UNCALCULATED if value is None and formula else value for value, formula in pairs)


def _refuse_oversized(stream: IO[bytes]) -> None:
    """Declared sizes can be trusted: zipfile stops reading a member at the size it declares."""
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("xl/") for member in members):
        raise InvalidInput("", "is a zip archive but not an xlsx workbook; save it as xlsx or CSV")
    packed = stream.seek(0, 2)
    unpacked = sum(member.file_size for member in members)
    in_memory = sum(member.file_size for member in members if member.filename.endswith("sharedStrings.xml"))
    allowed = min(
        limits.MAX_FILE_BYTES, max(limits.HARMLESS_UNPACKED_BYTES, packed * limits.MAX_UNPACK_RATIO)
    )
    if unpacked > allowed:
        raise InvalidInput(
            "",
            f"unpacks from {packed / limits.MEGABYTE:,.1f} MB to {unpacked // limits.MEGABYTE:,} MB; "
            f"the limit for its size is {allowed // limits.MEGABYTE:,} MB. Save it as CSV",
        )
    if in_memory > limits.MAX_WORKBOOK_MEMORY_BYTES:
        limit = limits.MAX_WORKBOOK_MEMORY_BYTES // limits.MEGABYTE
        raise InvalidInput("", f"holds more text than a workbook's limit of {limit} MB; save it as CSV")


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers declare the wrong extent, which would hide rows
    with _damage_reported():
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            if number > _LAST_SHEET_ROW:
                raise InvalidInput("", f"has rows past {_LAST_SHEET_ROW:,}, where a sheet ends")
            yield tuple(_text(cell) if isinstance(cell, str) else cell for cell in row[: limits.MAX_COLUMNS])


def _text(cell: str) -> str:
    return unescape(cell).replace("\r\n", "\n")


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise
    except Exception as error:  # openpyxl lets its zip, XML and lookup errors through as they are
        raise InvalidInput("", f"is a damaged workbook ({type(error).__name__}); save it again") from error
