"""Passages as other tools save them: dumped documents, and DeepEval's lists joined by bars."""

import math
import re
from contextlib import suppress
from typing import Any

from gate.errors import InvalidInput
from gate.files.structures import to_structure

# The names that LangChain, LlamaIndex and Haystack use.
_RENAMED = {
    "pageContent": "text",
    "content": "text",
    "meta": "metadata",
    "extra_info": "metadata",
    "id_": "id",
}
_BOOKKEEPING = {
    *("type", "class_name", "embedding", "sparse_embedding", "blob", "dataframe", "relationships", "hash"),
    *("mimetype", "start_char_idx", "end_char_idx", "text_template", "metadata_template"),
    *(
        "metadata_separator",
        "metadata_seperator",
        "excluded_embed_metadata_keys",
        "excluded_llm_metadata_keys",
    ),
}
_BAR = re.compile(r"(?<!\\)\|")
_TABLE_RULE = re.compile(r"(?=.*\|)\s*+\|?(?:\s*+:?-++:?\s*+\|?)++\s*")


def listed_passages(value: list[Any] | dict[str, Any]) -> list[Any]:
    """A cell's list or object as passages. An item may be a list or a document that was encoded again."""
    passages = []
    for item in value if isinstance(value, list) else [value]:
        passages += _encoded_passages(item) or [item]
    return [_from_dump(item) if isinstance(item, dict) else item for item in passages]


def _encoded_passages(item: object) -> list[Any]:
    """Nothing if the item is ordinary text, as a chunk of some JSON document is."""
    if isinstance(item, str):
        with suppress(InvalidInput):
            parsed = to_structure(item)
            inner = parsed if isinstance(parsed, list) else [parsed]
            if parsed is not item and all(isinstance(each, str) or _is_document(each) for each in inner):
                return inner
    return []


def _is_document(value: object) -> bool:
    return isinstance(value, dict) and ("text" in value or "page_content" in value)


def _from_dump(document: dict[str, Any]) -> dict[str, Any]:
    """Unknown keys are kept, so that the request's parser refuses them by name."""
    if document.get("type") == "constructor" and isinstance(document.get("kwargs"), dict):
        document = document["kwargs"]
    elif isinstance(document.get("node"), dict):
        document = document["node"] | {key: value for key, value in document.items() if key != "node"}
    passage: dict[str, Any] = {}
    for key, value in document.items():
        name = _RENAMED.get(key, key)
        if name in passage:
            raise InvalidInput("", f"gives a passage's {name} twice, under two names")
        if key not in _BOOKKEEPING:
            passage[name] = without_nan(value)
    return passage


def without_nan(value: Any, depth: int = 20) -> Any:
    """pandas writes NaN for a missing value. Deeper nesting is left for the request's parser to refuse."""
    if isinstance(value, dict) and depth:
        return {key: without_nan(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list) and depth:
        return [without_nan(item, depth - 1) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def split_at_bars(text: str) -> list[str]:
    """Split at every bar that is not part of a Markdown table."""
    lines = text.split("\n")
    bars = [[match.start() for match in _BAR.finditer(line)] for line in lines]
    in_table = _table_bars(lines, bars)
    pieces, start, offset = [], 0, 0
    for number, line in enumerate(lines):
        for column in bars[number]:
            if (number, column) not in in_table:
                pieces.append(text[start : offset + column])
                start = offset + column + 1
        offset += len(line) + 1
    if not pieces:
        return [text]
    return [piece.strip() for piece in [*pieces, text[start:]] if piece.strip()]


def _table_bars(lines: list[str], bars: list[list[int]]) -> set[tuple[int, int]]:
    """The line and column of each bar in a table. The rule under its header says how many a row has."""
    found: set[tuple[int, int]] = set()
    width = 0  # bars in a row of the table that is being read
    for number, line in enumerate(lines):
        row = line.strip()
        if _TABLE_RULE.fullmatch(line):
            width = len(bars[number])
            if number:
                found.update((number - 1, column) for column in bars[number - 1][-width:])
        elif not width and row[:1] == row[-1:] == "|" and "||" not in row and len(bars[number]) > 2:
            width = len(bars[number])  # a chunk may begin in the middle of a table
        if len(bars[number]) >= width:
            found.update((number, column) for column in bars[number][:width])
        if len(bars[number]) != width:
            width = 0
    return found
