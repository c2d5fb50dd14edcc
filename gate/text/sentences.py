"""Sentences, list items and table rows, as places in the text."""

import re
from collections.abc import Iterator

from gate.text.lexicon import any_word

Span = tuple[int, int]

LONGEST_SENTENCE = 600

_BREAK = re.compile(r"[.!?…\n。！？](?:(?<=[\n。！？])|[\"'”’)\]]{0,3}(?=\s))")
_NEXT_CHARACTER = re.compile(r"\s{0,20}(\S)")
_ABBREVIATION = re.compile(
    rf"(?:\b{any_word('abbreviations')}|(?<![\w°'’])(?-i:[A-Z])|(?:^|\n)[ #]*\d{{1,2}}) ?$", re.IGNORECASE
)
_BEFORE_NUMBER = re.compile(rf"\b{any_word('abbreviations_before_numbers')} ?$", re.IGNORECASE)
_WRAPPED_LINE = 45


def split_sentences(text: str) -> list[Span]:
    """Spans without surrounding white space. Text with no stops is cut at `LONGEST_SENTENCE` characters."""
    return list(each_sentence(text))


def most_sentences(text: str) -> int:
    """A quick upper estimate."""
    return len(_BREAK.findall(text)) + len(text) // (LONGEST_SENTENCE // 2) + 1


def each_sentence(text: str) -> Iterator[Span]:
    start = 0
    for mark in _BREAK.finditer(text):
        if _ends_sentence(text, start, mark):
            yield from _trimmed(text, start, mark.end())
            start = mark.end()
    yield from _trimmed(text, start, len(text))


def _ends_sentence(text: str, start: int, mark: re.Match[str]) -> bool:
    at = mark.start()
    if (
        text[at] == "." and at > 7 and text[at - 7 : at].isalpha() and text[at - 1].islower()
    ):  # too long for an abbreviation
        return True
    following = _NEXT_CHARACTER.match(text, mark.end())
    upcoming = following[1] if following else ""
    if text[at] == "\n":  # text from a PDF breaks its lines in mid-sentence
        wrapped = (at - start > _WRAPPED_LINE or text.endswith(("-", "-\r"), 0, at)) and text[
            at + 1 : at + 2
        ].islower()
        return not wrapped or text[at - 1] in ":|"
    if text[at] != ".":
        return True
    if _ABBREVIATION.search(text, max(at - 8, 0), at):
        return False
    if upcoming.isdigit():
        return not _BEFORE_NUMBER.search(text, max(at - 6, 0), at)
    return not (upcoming.islower() and ("." in text[max(at - 3, 0) : at] or text.endswith("etc", 0, at)))


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    while start < end:
        cut = end
        if end - start > LONGEST_SENTENCE:
            space = text.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE)
            cut = space if space > 0 else start + LONGEST_SENTENCE
        piece = text[start:cut]
        if stripped := piece.strip():
            first = cut - len(piece.lstrip())
            yield first, first + len(stripped)
        start = cut
