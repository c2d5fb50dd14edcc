"""A chunk without its markup and PDF damage, and the way back to places in the original."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gate.text.lexicon import word_list
from gate.text.sentences import Span

_KEEP = object()  # as a replacement: the pattern's one group that matched
_Replacement = str | Callable[[str], str] | object

_ATTRIBUTES = r"(?:\s[^<>]{0,500})?/?>"
_PADDING = rf"(?:\s|</?(?:p|div|span|br){_ATTRIBUTES}){{0,80}}+"
_CELL = rf"<t[dh]{_ATTRIBUTES}{_PADDING}"
_CELL_END = r"</t[dh]>\s{0,80}"
_BLOCKS = "p|div|ul|ol|dl|table|section|article|blockquote|pre|details|summary|aside|figure|h[1-6]|hr"
_INLINE = (
    "a|b|i|u|s|em|strong|span|code|kbd|sup|sub|small|mark|abbr|font|img|li|dd|dt|tr|td|th|tbody|thead|tfoot"
    "|caption|col|colgroup|figcaption|html|body|main|nav|header|footer"
)
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}\)){0,1000}+\)"
_JOINING_WORDS = "|".join(word_list("conjunctions"))
_OPEN_ENDED = "|".join(f"(?<=\\b{word})" for word in word_list("never_last_in_a_line"))

# Each step has a quick test for its marks, so that plain prose costs almost nothing.
_STEPS: tuple[tuple[str, re.Pattern[str], _Replacement], ...] = tuple(
    (marks, re.compile(pattern, re.MULTILINE), replacement)
    for marks, pattern, replacement in (
        ("\r", r"\r\n?", "\n"),
        ("<", r"(?i)<!--(?:(?!<!--)[\s\S]){0,2000}?-->|<(script|style)\b[^<]{0,5000}</\1>", " "),
        ("<", rf"(?i)(?:</p>|</div>|</span>)?\s{{0,80}}+{_CELL_END}{_CELL}", " | "),
        ("<", rf"(?i)(?:</p>|</div>|</span>)?\s{{0,80}}+{_CELL_END}", " |"),
        ("<", rf"(?i)<tr{_ATTRIBUTES}\s{{0,80}}{_CELL}", "\n| "),
        ("<", rf"(?i)<h[1-6]{_ATTRIBUTES}\s*", "\n\n# "),
        ("<", rf"(?i)<li{_ATTRIBUTES}{_PADDING}", "\n- "),
        ("<", r"(?i)<br ?/?>(?=[^\n|]{0,500}\|)", " "),
        ("<", rf"(?i)<(?:br|dt|dd){_ATTRIBUTES}", "\n"),
        ("<", rf"(?i)</?(?:{_BLOCKS}){_ATTRIBUTES}", "\n\n"),
        ("<", rf"(?i)</?(?:{_INLINE}){_ATTRIBUTES}", ""),
        ("[", rf"!?\[([^\[\]]{{0,300}})\](?:{_TARGET}|\[[^\[\]\n]{{0,80}}\])", _KEEP),
        ("[", r"^ {0,3}\[[^\[\]\n]{1,80}\]: +(?:https?:|[/#.])\S*$", ""),
        ("{", r"\{%[^{}\n]{0,300}%\}", ""),
        ("`~", r"^ {0,8}(?:```|~~~)\S*$", ""),
        ("`", r"`+", ""),
        ("*", r"\*{2,3}|(?<![\w*])\*(?=\w)([^*\n]{1,300})(?<=\S)\*(?![\w*])", _KEEP),
        ("_", r"(?<!\w)__?(?=[^\W_])([^_\n]{1,300})(?<=\S)__?(?!\w)", _KEEP),
        (">", r"^ {0,3}(?:> )+(?!\d)", ""),
        ("\\", r"\\([!#$%&()*+.<>\[\]_-])", _KEEP),
        ("&", r"&(?:[a-zA-Z]{2,8}|#\d{2,6}|#x[\da-fA-F]{2,5});", html.unescape),
        ("", r"[\ufb00-\ufb06\uff10-\uff19\xa0\u202f]", lambda found: unicodedata.normalize("NFKC", found)),
        ("", r"[\u00ad\u200b\ufeff]\n?", ""),
        ("-", rf"-(?<=[^\W\d_]{{2}}-)(?: ?\n| )(?=[a-zà-ÿа-я]{{2}})(?!(?:{_JOINING_WORDS})\b)", ""),
        # A line was wrapped if it is long or the next is in lower case, or if its last word ends no sentence.
        ("\n", r"\n(?<=[^\n|]{62}\w\n)(?= {0,8}[^\W\d](?![.)] )(?![^\n|]{0,500}\|)(?![\w ]{0,30}: ))", " "),
        ("\n", r"\n(?<=[^\n.!?:|]\n)(?= {0,8}[a-zà-ÿа-я](?![.)] )(?![^\n|]{0,500}\|)(?![\w ]{0,30}: ))", " "),
        ("\n", rf"(?= ?\n)(?:(?<=,)|{_OPEN_ENDED}) ?\n(?![\n#|]|\s*(?:[-*•]|\d+[.)]) )", " "),
    )
)
_HEADING_OR_ROW = re.compile(r"^(?:#|.*\t|[^\s,]+,[^\s,])")
_LINE_BREAKS = re.compile(r"\s*\n\s*")
_LEAST_WORD_LINES = 5


@dataclass(frozen=True, slots=True)
class CleanText:
    text: str
    starts: Sequence[int]  # for each character, where it begins and ends in the original
    ends: Sequence[int]

    def original(self, span: Span) -> Span:
        return self.starts[span[0]], self.ends[span[1] - 1]

    def replace(self, pattern: re.Pattern[str], replacement: _Replacement) -> "CleanText":
        parts: list[str] = []
        starts: list[int] = []
        ends: list[int] = []

        def keep(start: int, end: int) -> None:
            parts.append(self.text[start:end])
            starts.extend(self.starts[start:end])
            ends.extend(self.ends[start:end])

        done = 0
        for found in pattern.finditer(self.text):
            if found[0] == "\n" and _ends_a_heading_or_row(self.text, found.start()):
                continue
            keep(done, found.start())
            done = found.end()
            if replacement is _KEEP:
                keep(*found.span(found.lastindex) if found.lastindex else (0, 0))
                continue
            parts.append(replacement(found[0]) if callable(replacement) else str(replacement))
            start, end = self.original(found.span())
            starts.extend([start] * len(parts[-1]))
            ends.extend([end] * len(parts[-1]))
        if not done:
            return self
        keep(done, len(self.text))
        return CleanText("".join(parts), starts, ends)


def clean(text: str) -> CleanText:
    """Links become their text, HTML becomes Markdown's headings, items and rows, and wrapped lines join."""
    cleaned = CleanText(text, range(len(text)), range(1, len(text) + 1))
    if _has_a_word_a_line(text):
        cleaned = cleaned.replace(_LINE_BREAKS, " ")
    for marks, pattern, replacement in _STEPS:
        if any(map(cleaned.text.__contains__, marks)) if marks else not cleaned.text.isascii():
            cleaned = cleaned.replace(pattern, replacement)
    return cleaned


def _ends_a_heading_or_row(text: str, at: int) -> bool:
    nearby = text[max(at - 200, 0) : at]
    return bool(_HEADING_OR_ROW.match(nearby.rpartition("\n")[2]))


def _has_a_word_a_line(text: str) -> bool:
    """Some PDF extractors write prose so. A list of single words has few that are in lower case."""
    if text.count("\n") < _LEAST_WORD_LINES - 1:
        return False
    pieces = text.split()
    lines = sum(1 for line in text.split("\n") if line.strip())
    is_prose = sum(piece.islower() for piece in pieces) * 2 >= len(pieces) and "<" not in text
    return len(pieces) >= _LEAST_WORD_LINES and lines >= len(pieces) * 0.8 and is_prose
