"""CSV that a spreadsheet opens with every script intact, and in which no cell runs as a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain

from gate.fields import clean_text, format_time

# Spreadsheets skip leading space, and East Asian editions take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff\u200b]*[=+\-@＝＋－＠]")
# Where the list separator is ";", Excel ignores our quoting and starts a new cell at ";" or a line break.
# A sign before a word is a list item such as "-hotel", unless a call or a link to a program follows.
_FORMULA_AFTER_SPLIT = re.compile(r'([;\t\r\n][ "]*)(?=[=@]|[+\-](?:[^\W\d][^;\t\r\n]*[(|]|[\d.]*[+\-*/(|]))')


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """Yield the file line by line as UTF-8, starting with the byte order mark that Excel needs."""
    buffer = io.StringIO()
    buffer.write("\ufeff")
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow(map(_cell, row))
        yield buffer.getvalue().encode()
        buffer.seek(0)
        buffer.truncate()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, datetime):
        return format_time(value)
    if isinstance(value, Mapping | list | tuple):
        value = json.dumps(value, ensure_ascii=False)
    text = _FORMULA_AFTER_SPLIT.sub(r"\1'", clean_text(str(value)))
    return f"'{text}" if _FORMULA.match(text) else text
