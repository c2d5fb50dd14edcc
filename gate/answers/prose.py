"""Splits generated prose or Markdown into statements."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from gate.answers.asides import asserted_part, is_label
from gate.text.lexicon import entries
from gate.text.sentences import split_sentences
from gate.text.terms import content_terms

BULLET = re.compile(r"\s*(?:[-*+•–·]|\d{1,2}[.)]|(?:\*\*)?Step \d{1,2}[.:](?:\*\*)?)\s+")
_HEADING = re.compile(r"\s*(?:#{1,6}\s+.*|\*\*[^*.!]+\*\*:?)\s*")
_LABELLED_SENTENCE = re.compile(r"(?P<label>[^:.]{1,40})(?::| [-–—]) (?P<sentence>[A-Z]\S*(?: \S+){3,}[.!])")
_EMPHASIS = re.compile(r"^\s*(?:#{1,6}|>)\s+|\*\*|`|(?<![\w*])\*(?=\w)|(?<=[\w.])\*(?![\w*])")
_NUMBERED_LABEL = re.compile(r"^(?:Method|Way|Tip|Approach) \d{1,2}(?: \(\w+\))?: ?")
_CODE = re.compile(r"`([^`]+)`")
_TABLE_RULE = re.compile(r"\|?(?: ?:?-+:? ?\|)+(?: ?:?-+:?)?")
_SMILEY = re.compile(r" ?[\U0001f600-\U0001f644👍👋🎉✨]\ufe0f?")
_MARKER = re.compile(r" ?(?:\[\^?([^\[\]]{1,200})\](?!\()|\(([^()]{1,200})\))")
_MARKERS_AFTER_STOP = re.compile(r"([.!?])((?: ?\[[^\[\]]{1,200}\](?!\()){1,20})\.?")
_GROUPS = frozenset(content_terms(" ".join(entries("rival_words"))))
_PRONOUN = re.compile(r"(?:It|They|He|She)\b")
_ID_SHAPE = re.compile(r"E\d{1,4}")


@dataclass(frozen=True, slots=True)
class Statement:
    written: str
    text: str  # what is checked and, if supported, rendered; empty if nothing is asserted
    markers: tuple[str, ...] = ()  # what it cites in its own text, as in "[E1]" or "[2]"
    code: tuple[str, ...] = ()  # the parts that it sets as code
    lead_in: str = ""  # for a list item, the start of `text` that it shares with the other items
    antecedent: str = ""  # the statement that its opening pronoun refers to


def visible(text: str) -> str:
    """Without the invisible characters that could hide words from the checks but not from a reader."""
    text = unicodedata.normalize("NFC", text)
    return "".join(" " if c.isspace() else c for c in text if c.isprintable() or c.isspace())


def split_statements(text: str, ids: Collection[str], vocabulary: Collection[str]) -> list[Statement]:
    """`ids` are the names that a citation may use, and `vocabulary` the content terms of the passages."""
    statements: list[Statement] = []
    lead_ins: list[tuple[int, Statement]] = []  # each with the indent of its items, outermost first
    for indent, line in _lines(text):
        bullet = BULLET.match(line)
        found = list(_read_line(line[bullet.end() :] if bullet else line, ids, vocabulary))
        if _HEADING.fullmatch(line) and len(found) == 1 and not bullet and _is_title(found[0].text):
            found = [replace(found[0], text="")]
        lead_ins = [(depth, lead_in) for depth, lead_in in lead_ins if bullet and depth <= indent]
        if bullet and found and statements and statements[-1].text.endswith(":"):
            lead_ins = [*(pair for pair in lead_ins if pair[0] < indent), (indent, statements.pop())]
            if _is_own_heading(lead_ins[-1][1].text, vocabulary):
                statements.append(replace(lead_ins.pop()[1], text=""))
        if lead_ins and found and found[0].text:
            found[0] = _under(lead_ins[-1][1], found[0])
        statements += found
    return list(_with_antecedents(statements))


def _with_antecedents(statements: list[Statement]) -> Iterator[Statement]:
    subject = ""
    for statement in statements:
        if _PRONOUN.match(statement.text):
            yield replace(statement, antecedent=subject)
        else:
            subject = statement.text or subject
            yield statement


def _under(lead_in: Statement, item: Statement) -> Statement:
    """An item is checked with its lead-in, because "It does not cover:" changes what the item says."""
    return Statement(
        f"{lead_in.written} {item.written}",
        f"{lead_in.text} {item.text}",
        lead_in.markers + item.markers,
        lead_in.code + item.code,
        lead_in.text,
    )


def _is_title(text: str) -> bool:
    return is_label(text) and not text.endswith(":")


def _is_own_heading(text: str, vocabulary: Collection[str]) -> bool:
    """A label of the writer's own, which is not rendered. "Contractors:" limits a claim, so it stays."""
    new = {term for term in content_terms(text) if term not in vocabulary}
    return bool(new) and is_label(text) and new.isdisjoint(_GROUPS)


def _lines(text: str) -> list[tuple[int, str]]:
    """Lines with their indents. Wrapped lines are joined, and table rows get their column names."""
    lines: list[tuple[int, str]] = []
    columns: list[str] = []
    in_code = False
    for raw in text.splitlines():
        line = " ".join(visible(raw).split())
        last = lines[-1][1] if lines else "."
        if line.startswith("```") and line.count("```") == 1:
            in_code = not in_code
        elif not line:
            columns = []
        elif in_code:
            lines.append((0, f"`{line.replace('`', '')}`"))
        elif _TABLE_RULE.fullmatch(line) and "|" in last:
            columns = _cells(lines.pop()[1])
        elif columns and len(cells := _cells(line)) == len(columns):
            lines.append((0, ", ".join(f"{name}: {cell}" for name, cell in zip(columns, cells, strict=True))))
        elif line[0].islower() and last[-1] not in ".!?:`" and not _HEADING.fullmatch(last):
            lines[-1] = (lines[-1][0], f"{last} {line}")
        else:
            lines.append((len(raw) - len(raw.lstrip()), line))
    return lines


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]


def _read_line(line: str, ids: Collection[str], vocabulary: Collection[str]) -> Iterator[Statement]:
    if _CODE.fullmatch(line):
        yield Statement(line, line[1:-1] if content_terms(line) else "", code=(line[1:-1],))
        return
    for written in _sentences(_MARKERS_AFTER_STOP.sub(r"\2\1", line)):
        text, markers = _take_markers(
            _NUMBERED_LABEL.sub("", _SMILEY.sub("", _EMPHASIS.sub("", written))), ids
        )
        text = asserted_part(text, vocabulary)
        labelled = _LABELLED_SENTENCE.fullmatch(text)
        if labelled and _is_own_heading(labelled["label"], vocabulary):
            text = labelled["sentence"]
        yield Statement(written, text, markers, tuple(_CODE.findall(written)))


def _sentences(line: str) -> Iterator[str]:
    """Pieces are joined again where the splitter cut a long sentence, or cut after a quoted question."""
    begun: int | None = None
    for start, end in split_sentences(line):
        begun = start if begun is None else begun
        goes_on = line[end - 1].isalnum() or (line[end - 1] in '"”)' and line[end + 1 : end + 2].islower())
        if end == len(line) or not goes_on:
            yield line[begun:end]
            begun = None


def _take_markers(sentence: str, ids: Collection[str]) -> tuple[str, tuple[str, ...]]:
    markers: list[str] = []

    def take(match: re.Match[str]) -> str:
        inside = re.sub(r"(?i)^sources?: ?", "", match[1] or match[2])
        names = [inside] if inside in ids else [name.strip() for name in re.split("[,;]", inside)]
        is_square = bool(match[1])
        if all(is_square if n.isdecimal() else n in ids or _ID_SHAPE.fullmatch(n) for n in names):
            markers.extend(names)
            return ""
        return match[0]

    return _MARKER.sub(take, sentence).strip(), tuple(markers)
