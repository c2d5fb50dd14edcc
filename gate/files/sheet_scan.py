"""What openpyxl's streaming mode can't say about a sheet, found by one quick pass over its XML."""

import re
import zipfile
from dataclasses import dataclass, field

from gate.files.limits import MAX_LINE_CHARS, MEGABYTE

_ROW_END = re.compile(rb"</(?:\w+:)?row>")
_VALUE = re.compile(rb"[^>]</(?:\w+:)?[vt]>")
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)["']""")
_FORMULA_WITHOUT_RESULT = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>')


@dataclass
class SheetScan:
    filled_rows: int = 0
    merged_ranges: set[str] = field(default_factory=set)
    # Programs write formulas without results. Such a cell must not pass for an empty one.
    has_uncalculated_formulas: bool = False


def scan_sheets(archive: zipfile.ZipFile, row_limit: int) -> dict[str, SheetScan]:
    """Each sheet by its path in the archive. A sheet's scan ends once it is past `row_limit`."""
    names = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+", name)]
    return {name: _scan(archive, name, row_limit) for name in names}


def _scan(archive: zipfile.ZipFile, name: str, row_limit: int) -> SheetScan:
    scan, rest = SheetScan(), b""
    with archive.open(name) as sheet:
        while scan.filled_rows <= row_limit and (chunk := sheet.read(MEGABYTE)):
            text = rest + chunk
            *rows, rest = _ROW_END.split(text)
            scan.filled_rows += sum(1 for row in rows if _VALUE.search(row))
            if b"mergeCell" in rest:
                scan.merged_ranges.update(ref.decode() for ref in _MERGED_RANGE.findall(rest))
            if b"</f>" in text and _FORMULA_WITHOUT_RESULT.search(text):
                scan.has_uncalculated_formulas = True
            rest = rest[-MAX_LINE_CHARS:]
    return scan
