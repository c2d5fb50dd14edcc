"""Shows a Markdown or HTML passage readably, with its quote marked.

Nothing of the passage's own markup reaches the page. The output is built from a fixed list of tags and from
escaped text, and its only attributes are numbers. A passage that would lose a word is not formatted at all.
"""

import re
from collections import Counter
from html import escape, unescape
from html.parser import HTMLParser

from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from gate.decision.readings import Span

# Unicode noncharacters, which stand in for the ends of the quote and for the sign in "2*3" while parsing.
_QUOTE_START, _QUOTE_END, _ASTERISK = "\ufdd0", "\ufdd1", "\ufdd2"
_MAX_DEPTH = 40

_INLINE = {"b": "strong", "i": "em", "del": "s", "strike": "s", "kbd": "code", "tt": "code", "a": "u"} | {
    tag: tag for tag in ("strong", "em", "s", "u", "code", "sub", "sup")
}
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "title", "summary", "dt")
_PARAGRAPHS = ("p", "div", "section", "article", "header", "footer", "dd", "figcaption", *_HEADINGS)
_BLOCKS = ("ul", "ol", "li", "table", "caption", "tr", "td", "th", "blockquote", "pre")
_TAGS = _INLINE | dict.fromkeys(_PARAGRAPHS, "p") | {tag: tag for tag in _BLOCKS}
_UNWRAPPED = (
    *("html", "head", "body", "main", "nav", "aside", "span", "font", "center", "small", "mark", "abbr"),
    *("thead", "tbody", "tfoot", "colgroup", "col", "dl", "figure", "details", "meta", "link", "time"),
)
_KNOWN = {*_TAGS, *_UNWRAPPED, "br", "hr", "img"}
# A chunk may start in the middle of a list or a table, so a missing parent is supplied.
_PARENTS = {"li": ("ul", "ol"), "caption": ("table",), "tr": ("table",), "td": ("tr",), "th": ("tr",)}
_NUMERIC_ATTRIBUTES = {"td": ("colspan", "rowspan"), "th": ("colspan", "rowspan"), "li": ("value",)}

# Every attribute must have a value, so that "a<b and c>d" is no tag.
_TAG = rf"""</?(?:{"|".join(sorted(_KNOWN))})(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>"""
_LINK_TARGET = r"\]\((?:[^()\n]|\([^()\n]*\)){0,2000}\)"
_LIST_MARKER = r"^[ \t]*(?:[-+]|\d{1,9}[.)])[ \t]"
_SYNTAX = re.compile(rf"{_TAG}|{_LINK_TARGET}|{_LIST_MARKER}|^ *```.*", re.I | re.M)
_NOT_PROSE = re.compile(rf"{_SYNTAX.pattern}|!\[|^[ |:=-]+$|[\s*_#|`~>\[\]\\]", re.I | re.M)
_HAS_MARKUP = re.compile(
    rf"{_TAG}|{_LINK_TARGET}|^ *(?:#{{1,6}} |```|[-*] |\|.*\|)|-\s?\|\s?:?-|\*\*\S|`\S[^`\n]*`|&#?\w+;",
    re.I | re.M,
)
_ROWS = re.compile(r"(?:^ *\|.*\|[ \t]*(?:\n|\Z))+", re.M)
_TABLE_RULE = re.compile(r"^[ |:]*-[ |:-]*$", re.M)

_markdown = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
# Indented text is rarely code, a reference would vanish, and "> 5 days" is no quotation.
_markdown.disable(["code", "reference", "blockquote"])


class _Rebuilder(HTMLParser):
    """Reads any HTML, and writes well-nested HTML that has only the listed tags."""

    def __init__(self) -> None:
        super().__init__()
        self.html: list[str] = []
        self.text: list[str] = []
        self._open: list[str] = []
        self._in_quote = False

    def _close_to(self, depth: int) -> None:
        while len(self._open) > depth:
            self.html.append(f"</{self._open.pop()}>")

    def _depth_of(self, *tags: str) -> int:
        return max((depth for depth, tag in enumerate(self._open, 1) if tag in tags), default=0)

    def _start(self, tag: str, attributes: str = "") -> None:
        if parents := _PARENTS.get(tag):
            if not self._depth_of(*parents) or self._depth_of(*parents) < self._depth_of("table"):
                self._start(parents[0])
            self._close_to(self._depth_of(*parents))
        elif tag not in _INLINE.values() and (paragraph := self._depth_of("p")):
            self._close_to(paragraph - 1)
        if not parents and self._open and self._open[-1] in ("table", "tr"):
            self._start("td")
        self._open.append(tag)
        self.html.append(f"<{tag}{attributes}>")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag in ("br", "hr"):
            self.html.append("<br>")
        elif tag == "img":
            self.handle_data(f"[Image: {given['alt']}]" if given.get("alt") else "[Image]")
        elif tag in _TAGS and len(self._open) < _MAX_DEPTH:
            numbers = (
                n for n in _NUMERIC_ATTRIBUTES.get(tag, ()) if re.fullmatch("[0-9]{1,9}", given.get(n, ""))
            )
            attributes = "".join(f' {name}="{given[name]}"' for name in numbers)
            self._start(_TAGS[tag], ' class="heading"' if tag in _HEADINGS else attributes)

    def handle_endtag(self, tag: str) -> None:
        if depth := self._depth_of(_TAGS.get(tag, "")):
            self._close_to(depth - 1)

    def handle_data(self, data: str) -> None:
        self.text.append(data)
        for piece in re.split(f"([{_QUOTE_START}{_QUOTE_END}])", data.replace(_ASTERISK, "*")):
            if piece in (_QUOTE_START, _QUOTE_END):
                self._in_quote = piece == _QUOTE_START
            elif self._in_quote and piece.strip():
                self.html.append(f"<mark>{escape(piece)}</mark>")
            else:
                self.html.append(escape(piece))

    def close(self) -> None:
        super().close()
        self._close_to(0)


def _with_header(rows: re.Match[str]) -> str:
    """Markdown reads rows as a table only under a header, which the chunker may have cut off."""
    if _TABLE_RULE.search(rows[0]):
        return rows[0]
    columns = max(row.count("|") for row in rows[0].splitlines()) - 1
    return f"\n|{' |' * columns}\n|{'-|' * columns}\n{rows[0]}\n"


def _rebuild(text: str) -> _Rebuilder:
    # Anything else in angle brackets, be it a script, a comment or "<your name>", is shown as it is written.
    text = re.sub(f"({_TAG})|<", lambda found: found[1] or "&lt;", text, flags=re.I)
    tokens = _markdown.parse(_ROWS.sub(_with_header, text.replace("\r\n", "\n")))
    for token in tokens:
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)  # "Step 7" must not be renumbered
        for code in (token, *(token.children or ())):
            if code.type in ("fence", "code_inline"):
                code.content = code.content.replace("&lt;", "<")
    rebuilder = _Rebuilder()
    rebuilder.feed(_markdown.renderer.render(tokens, _markdown.options, {}))
    rebuilder.close()
    return rebuilder


def _with_quote_ends(text: str, span: Span) -> str:
    """The ends move inwards past any syntax, which a character in front of it would turn into prose."""
    prose = _NOT_PROSE.sub(lambda syntax: " " * len(syntax[0]), text)[span[0] : span[1]]
    start, end = span[0] + len(prose) - len(prose.lstrip()), span[0] + len(prose.rstrip())
    return f"{text[:start]}{_QUOTE_START}{text[start:end]}{_QUOTE_END}{text[end:]}" if start < end else text


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, text))


def formatted_passage(text: str, span: Span | None = None) -> SafeString | None:
    """The passage as safe HTML. None means that it is best shown as it is written."""
    if not _HAS_MARKUP.search(text) or re.search(f"[{_QUOTE_START}-{_ASTERISK}]", text):
        return None
    text = re.sub(r"(?<=[^\W_])\*(?=[^\W_])", _ASTERISK, text)
    rebuilt = _rebuild(_with_quote_ends(text, span) if span else text)
    html = re.sub(r"<tr>\s*(?:<th></th>\s*)+</tr>", "", "".join(rebuilt.html))
    loses_words = _letters(unescape(_SYNTAX.sub(" ", text))) - _letters("".join(rebuilt.text))
    return None if loses_words or (span and "<mark>" not in html) else SafeString(html)


def source_of_selection(text: str, selected: str) -> str:
    """The part of a passage's raw text that shows as `selected`, or `selected` itself if there is none."""
    wanted = "".join(filter(str.isalnum, selected))
    if not wanted or selected in text:
        return selected
    prose = re.sub(
        rf"{_SYNTAX.pattern}|&#?\w+;", lambda syntax: " " * len(syntax[0]), text, flags=re.I | re.M
    )
    places = [place for place, character in enumerate(prose) if character.isalnum()]
    first = "".join(prose[place] for place in places).find(wanted)
    if first < 0:
        return selected
    start, end = places[first], places[first + len(wanted) - 1] + 1
    # A currency sign, a minus or a percent sign at either end belongs to the quote.
    before, after = (re.match(r"[^\w\s]*", side) for side in (selected.strip(), selected.strip()[::-1]))
    start -= len(before[0]) if before and text.endswith(before[0], 0, start) else 0
    end += len(after[0]) if after and text.startswith(after[0][::-1], end) else 0
    return text[start:end]
