"""A passage as lines to read: headings, sentences, list items and table rows, each with its context."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from gate.text.caches import holds_text
from gate.text.markup import clean
from gate.text.sentences import Span, split_sentences
from gate.text.terms import content_terms

LineRole = Literal["heading", "sentence", "item", "row", "field", "question"]

_BULLET = re.compile(r"(?:[-*•–·▪◦]|\d{1,2}[.)]|[a-z]\))\s+")
_FIELD = re.compile(r"\w[\w /()-]{1,30}: [^\n]{1,80}$")
_DEBRIS = re.compile(r"[\x00-\x08\ufffd]|^#+")
_LOOSE_PUNCTUATION = re.compile(r" (?=[,.;:?!%)](?: |$)|'s\b|n't\b)|(?<=\() ")
_NEEDS_TIDYING = re.compile(r" [ ,.;:?!%)']")
_TABLE_RULE = re.compile(r"[\s|:+=-]+")
_LONGEST_REMEMBERED = 4_000
_CELL_BREAK = re.compile(r"\||\t| {3,}")


class Line(NamedTuple):
    span: Span
    text: str  # tidied for reading; a row is spelt out with its column names
    role: LineRole
    terms: frozenset[str]
    parents: tuple[int, ...]  # the heading and the lead-in that it stands under
    size: int  # in words


def tidy(text: str) -> str:
    """A short text, such as a question or a quote, as one clean line."""
    return _one_line(clean(text).text)


def _one_line(text: str) -> str:
    if text.isascii() and text.isprintable() and "#" not in text and not _NEEDS_TIDYING.search(text):
        return text
    return _LOOSE_PUNCTUATION.sub("", " ".join(_DEBRIS.sub(" ", text).split())).replace("’", "'")


def read_lines(original: str) -> tuple[Line, ...]:
    """The one step from a chunk to what every judge reads. Spans point into the original."""
    return _remembered_lines(original) if len(original) <= _LONGEST_REMEMBERED else _read_lines(original)


def _read_lines(original: str) -> tuple[Line, ...]:
    cleaned = clean(original)
    text = cleaned.text
    lines: list[Line] = []
    heading: tuple[int, ...] = ()
    lead_in: tuple[int, ...] = ()
    for span, row in _pieces(text):
        shown = _one_line(row or text[span[0] : span[1]])
        if not any(map(str.isalnum, shown)):
            continue
        role = "row" if row else _role(text, span, shown, first=not lines)
        if role == "heading":
            heading = lead_in = ()
        elif role == "question" or (role in ("sentence", "field") and text.endswith("\n\n", 0, span[0])):
            lead_in = lead_in if lines and lead_in == (len(lines) - 1,) and role != "question" else ()
        size = max(shown.count(" ") + 1, len(shown.encode()) // 9)
        terms = frozenset(content_terms(shown))
        lines.append(Line(cleaned.original(span), shown, role, terms, heading + lead_in, size))
        if role == "heading":
            heading = (len(lines) - 1,)
        elif role == "question" or shown.endswith((":", "：")) or (role == "field" and not lead_in):
            lead_in = (len(lines) - 1,)  # a record's first field says what the others are about
    return tuple(lines)


_remembered_lines = holds_text(lru_cache(maxsize=512)(_read_lines))


def _role(text: str, span: Span, shown: str, *, first: bool) -> LineRole:
    start, end = span
    if shown.endswith(("?", "？")):
        return "question"
    if text[start] == "#":
        return "heading"
    starts_line = first or text[max(start - 8, 0) : start].rstrip(" ").endswith("\n")
    if starts_line and _BULLET.match(text, start):
        return "item"
    if starts_line and _FIELD.match(shown) and not shown.endswith("."):
        return "field"
    alone = starts_line and text[end : end + 4].lstrip(" \r").startswith("\n")
    titled = alone and (first or text.endswith("\n\n", 0, start)) and shown.count(" ") < 12
    return "heading" if titled and shown[-1] not in ".!:;,。" and ": " not in shown else "sentence"


def _pieces(text: str) -> list[tuple[Span, str]]:
    """Sentences, and table rows with their spelt-out form."""
    if "\n" not in text or not (_CELL_BREAK.search(text) or text.count(",") > text.count(", ") + 1):
        return [(span, "") for span in split_sentences(text)]
    pieces: list[tuple[Span, str]] = []
    done = 0
    for table in _tables(text):
        pieces += [((a + done, b + done), "") for a, b in split_sentences(text[done : table[0][0][0]])]
        header = table[0][1]
        pieces += [(span, _spell_out(header, cells)) for span, cells in table[1:]]
        if len(header) == 2 and any(map(str.isdigit, header[1])):  # a list of pairs, with no header
            pieces[-len(table) + 1 :] = [(span, ": ".join(cells) + ".") for span, cells in table]
        done = table[-1][0][1]
    return pieces + [((a + done, b + done), "") for a, b in split_sentences(text[done:])]


def _tables(text: str) -> list[list[tuple[Span, list[str]]]]:
    runs: list[list[tuple[Span, list[str]]]] = [[]]
    for line in re.finditer(r"[^\r\n]+", text):
        if _TABLE_RULE.fullmatch(line[0]):
            continue
        cells = _cells(line[0])
        if not runs[-1] or len(cells) != len(runs[-1][0][1]):
            runs.append([])
        if len(cells) > 1:
            runs[-1].append((line.span(), cells))
    return [run for run in runs if len(run) > 1]


def _cells(line: str) -> list[str]:
    if len(line) > 500:
        return []
    cells = _CELL_BREAK.split(line.strip().strip("|")) if "|" not in line else line.strip(" |").split("|")
    if len(cells) == 1 and ", " not in line and not line.endswith("."):
        cells = re.split(r"(?<!\d),|,(?!\d{3}\b)", line)
    return [cell.strip() for cell in cells]


def _spell_out(header: list[str], cells: list[str]) -> str:
    """A row with its column names: "City: Tokyo; Allowance: 9,000 JPY." """
    named = (f"{name}: {cell}" if name else cell for name, cell in zip(header, cells, strict=True) if cell)
    return "; ".join(named) + "."
