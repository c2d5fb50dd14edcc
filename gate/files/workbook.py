"""Rows of an xlsx workbook, from the visible sheet with the best header."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from gate.errors import InvalidInput
from gate.files import limits
from gate.files.cells import UNCALCULATED, shown
from gate.files.columns import Columns
from gate.files.table import Row, Table, find_header

_LAST_SHEET_ROW = 1_048_576
_FORMULA_WITHOUT_RESULT = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')

# openpyxl warns of styles and extensions that it drops. Only values matter here.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


@contextmanager
def open_workbook(stream: IO[bytes], columns: Columns, note: Callable[[str], None]) -> Iterator[Table]:
    with _damage_reported():
        _refuse_oversized(stream)
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if not sheets:
            raise InvalidInput("", "has no visible sheet")
        fits = [find_header(list(islice(_rows(s), limits.HEADER_SEARCH_ROWS)), columns)[0] for s in sheets]
        chosen = sheets[fits.index(max(fits))]
        if others := [shown(s.title) for s, fit in zip(sheets, fits, strict=True) if fit and s is not chosen]:
            note(f"read the sheet {shown(chosen.title)}, and not {', '.join(others)}")
        if not _has_uncalculated_formulas(stream):
            yield Table.below_header(_rows(chosen), columns)
            return
        with closing(load_workbook(stream, read_only=True, keep_links=False)) as formulas:
            yield Table.below_header(map(_marked, _rows(chosen), _rows(formulas[chosen.title])), columns)


def _has_uncalculated_formulas(stream: IO[bytes]) -> bool:
    """Programs write formulas without results. Such a cell must not pass for an empty one."""
    with _damage_reported(), zipfile.ZipFile(stream) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    text = b""
                    while chunk := sheet.read(limits.MEGABYTE):
                        text = text[-10_000:] + chunk
                        if b"</f>" in text and _FORMULA_WITHOUT_RESULT.search(text):
                            return True
    return False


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
