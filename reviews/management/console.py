"""What commands print: tables on a terminal, JSON lines in a pipe, notes and progress on standard error."""

import argparse
import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from gate.files import UserFile, read_policy_file
from gate.policy import Policy
from gate.text.encoding import read_encoding

# Control characters could drive the terminal, and direction overrides could reorder a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_JUDGMENT = re.compile(r"(STOP|HOLD|REVIEW|ALLOW)(\.[A-Z_]+)?")
# A STOP is a correct result, so it does not get the colour of an error.
_JUDGMENT_STYLES = {
    "STOP": "bold blue",
    "HOLD": "bold yellow",
    "REVIEW": "bold yellow",
    "ALLOW": "bold green",
}
_ROWS_PER_TABLE = 200
_SECONDS_BETWEEN_LOGGED_PROGRESS = 5


def is_terminal() -> bool:
    return sys.stdout.isatty()


def printable(text: object) -> str:
    return _UNSAFE.sub("\ufffd", str(text))


def note(message: object) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """One line of ASCII, which every locale and every reader of a pipe takes."""
    print(json.dumps(value, default=str), flush=True)


def write_bytes(lines: Iterable[bytes]) -> None:
    """Write UTF-8 lines as they are, whatever the locale. `call_command` may give a stream of text."""
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.writelines(lines)
    else:
        sys.stdout.writelines(line.decode() for line in lines)
    sys.stdout.flush()


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, title: str = "") -> None:
    columns = [Column(Text(printable(heading)), overflow="fold") for heading in headings]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, title_justify="left")
    table.title = Text(printable(title), style="bold") if title else None
    for row in rows:
        table.add_row(*map(_cell, row))
        for column, value in zip(table.columns, row, strict=False):
            if isinstance(value, int | float) and not isinstance(value, bool):
                column.justify = "right"
            elif isinstance(value, str) and _JUDGMENT.fullmatch(value):
                column.no_wrap = True
    Console().print(table)


def _cell(value: object) -> Text:
    if isinstance(value, bool):
        return Text("yes" if value else "no")
    if isinstance(value, float):
        return Text(f"{value:.3f}")
    text = "" if value is None else printable(value)
    judgment = _JUDGMENT.fullmatch(text)
    return Text(text, style=_JUDGMENT_STYLES[judgment[1]] if judgment else "")


@contextmanager
def results(
    columns: Mapping[str, str], *, as_json: bool = False
) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Give a function that prints a result: whole as JSON, or its `columns` (key: heading) in a table."""
    if as_json or not is_terminal():
        yield print_json
        return
    rows: list[list[object]] = []

    def flush() -> None:
        if rows:
            print_table(list(columns.values()), rows)
            rows.clear()

    def add(result: Mapping[str, Any]) -> None:
        rows.append([result.get(key) for key in columns])
        if len(rows) == _ROWS_PER_TABLE:
            flush()

    try:
        yield add
    finally:
        flush()


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Give a function that takes (done, total). A terminal gets a bar, and a log a line now and then."""
    if not sys.stderr.isatty():
        yield _logged_progress(label)
        return
    parts = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    bar = Progress(*parts, console=Console(stderr=True), transient=True, redirect_stdout=is_terminal())
    with bar:
        task = bar.add_task(printable(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _logged_progress(label: str) -> Callable[[int, int | None], None]:
    last = time.monotonic()

    def report(done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOGGED_PROGRESS:
            last = time.monotonic()
            note(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))

    return report


def parse_arguments(
    name: str, description: str | None, add_arguments: Callable[[Any], None], arguments: Sequence[str]
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"stopfirst {name}", description=description)
    add_arguments(parser)
    return parser.parse_args(arguments)


def add_encoding_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="the file's encoding, such as cp1250 (default: detect it)"
    )


def add_file_options(parser: argparse.ArgumentParser) -> None:
    add_encoding_option(parser)
    parser.add_argument(
        "--date-order",
        choices=("dmy", "mdy"),
        help="how to read a date such as 03/04/2027: day first or month first (default: refuse it)",
    )


def add_request_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="JSON, JSONL, CSV, TSV or xlsx; - for standard input")
    parser.add_argument(
        "--permit", action="store_true", help="state permission_to_answer for rows that do not state it"
    )
    add_file_options(parser)


def open_file(path: str, args: argparse.Namespace) -> UserFile:
    """A FILE argument, whose notes go to standard error."""
    report = _logged_progress("Rows read")
    return UserFile(
        path,
        note=note,
        date_order=getattr(args, "date_order", None),
        encoding=getattr(args, "encoding", None),
        on_rows_read=lambda count: report(count, None),
    )


def open_policy(path: str, encoding: str | None = None) -> Policy:
    return read_policy_file(path, encoding=encoding and read_encoding(encoding), note=note)
