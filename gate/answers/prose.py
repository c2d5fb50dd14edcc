"""Splits generated text into statements, and sets aside the sentences that assert nothing."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from gate.answers.wording import word_set
from gate.text.negation import denials
from gate.text.sentences import split_sentences
from gate.text.terms import STOP_WORDS, content_terms, words
from gate.text.values import find_values

BULLET = re.compile(r"\s*(?:[-*+•–·]|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"\s*(?:#{1,6}\s+.*|\*\*[^*.!]+\*\*:?)\s*")
_EMPHASIS = re.compile(r"^\s*(?:#{1,6}|>)\s+|\*\*|`|(?<![\w*])\*(?=\w)|(?<=[\w.])\*(?![\w*])")
_SMILEY = re.compile(r" ?[\U0001f600-\U0001f644👍👋🎉✨]\ufe0f?")
_MARKER = re.compile(r" ?(?:\[\^?([^\[\]]{1,200})\](?!\()|\(([^()]{1,200})\))")
_MARKERS_AFTER_STOP = re.compile(r"([.!?])((?: ?\[[^\[\]]{1,200}\](?!\()){1,20})\.?")
_ID_SHAPE = re.compile(r"E\d{1,4}")

_DOCUMENT = (
    r"(?:(?:the|our|your|this|these) )?(?:(?:provided|given|retrieved|available|cited|company|employee) )?"
    r"(?:passages?|documents?|documentation|context|evidence|sources?|handbook|policy|information|text)"
    r"(?: (?:provided|above|given))?"
)
# Framing says nothing about the world. It is rendered, but the models need not read it.
_FRAMING = re.compile(
    rf"^(?:(?:according to|based on|as stated in|per|under) {_DOCUMENT} ?,? "
    rf"|{_DOCUMENT} (?:says?|states?|notes?|specif(?:y|ies)|indicates?|confirms?) that "
    r"|(?:also|additionally|in addition|however|furthermore|moreover|first|second|third|next|then|finally"
    r"|in short|in summary|to summari[sz]e|overall) ?[,:] |(?:please )?note(?: that|:) )+"
    rf"|,? according to {_DOCUMENT}(?=\.?$)",
    re.IGNORECASE,
)
# A bare yes or no answers the question without any passage having said so. It is cut, not rendered.
_INTERJECTION = re.compile(
    r"^(?:(?:(?:oh )?(?:yes|yeah|yep|no|nope)|oh|well|sure|ok|okay|certainly|of course|absolutely|hi|hello"
    r"|(?:great|good) question|(?:short )?answer|summary) ?[,:!—] ?|(?:yeah|yep|yes) )+(?=\w)",
    re.IGNORECASE,
)
_COURTESY_PHRASES = re.compile(
    r"\b(?:feel free|(?:do not|don ?'?t) hesitate|reach out|get in touch|of course|no problem|good luck"
    r"|(?:a )?(?:nice|great|good|wonderful|lovely) day|(?:good) (?:morning|afternoon|evening)|best regards"
    r"|kind regards|you(?:'re| are) welcome|clears? (?:things|it|that) up|makes? sense|(?:do not|don't) know"
    r"|(?:key|main) (?:points|facts|details)|in short|follow-up|(?:take a )?look(?:ed)? (?:at|into|up))\b",
    re.IGNORECASE,
)
_COURTESY_WORDS = word_set(
    """sure certainly absolutely ok okay hi hello hey thanks thank hope hopefully help helps helped
    helpful glad happy let know ask asking asked question questions answer answers answered summary
    overview found sorry apologies assist assistance clarify clarifies clarification explain great
    good excellent like follows following yeah yep nope oh well cheers sources references useful"""
)
_COURTESY_FILLERS = STOP_WORDS - word_set("not no nor neither cannot must only") | word_set(
    "need needed want additional details detail information quick brief short says say things find today"
)
_BARE_ANSWER = re.compile(
    r"yes|no|(?:(?:yes|yeah|no) )?(?:i|you|it|they|he|she|we|there) (?:really |certainly )?"
    r"(?:do|does|did|is|are|was|were|can|may|will|has|have|cannot|(?:don|doesn|isn|aren|can) t)(?: not)?"
)
_TOPIC = re.compile(r"\b(?:about|on|regarding|concerning|of|with) (?P<topic>[^,;:.!?]{1,60})[:.!?]?$")
_LONGEST_LABEL = 5


@dataclass(frozen=True, slots=True)
class Statement:
    written: str
    text: str  # what is checked and, if supported, rendered; empty if nothing is asserted
    markers: tuple[str, ...] = ()  # what it cites in its own text, as in "[E1]" or "[2]"
    line: int = 0


def visible(text: str) -> str:
    """Without the invisible characters that could hide words from the checks but not from a reader."""
    text = unicodedata.normalize("NFC", text)
    return "".join(" " if c.isspace() else c for c in text if c.isprintable() or c.isspace())


def without_framing(text: str) -> str:
    bare = _FRAMING.sub("", text)
    return bare if words(bare) else text


def split_statements(text: str, ids: Collection[str], vocabulary: Collection[str]) -> list[Statement]:
    """`ids` are the names that a citation may use, and `vocabulary` the content terms of the passages."""
    statements: list[Statement] = []
    lead_in = ""
    lines = [line for raw in text.splitlines() if (line := " ".join(visible(raw).split()))]
    for number, line in enumerate(_unwrapped(lines)):
        bullet = BULLET.match(line)
        if not bullet:
            lead_in = ""
        found = list(_read_line(line[bullet.end() :] if bullet else line, number, ids, vocabulary))
        if _HEADING.fullmatch(line) and len(found) == 1 and _is_label(found[0].text, vocabulary):
            found = [replace(found[0], text="")]
        if bullet and found and found[0].text:
            if statements and statements[-1].text.endswith(":"):
                lead_in = statements.pop().text
            if lead_in:  # "It does not cover:" changes what each item says
                found[0] = replace(found[0], written=f"{lead_in} {found[0].written}")
                found[0] = replace(found[0], text=f"{lead_in} {found[0].text}")
        statements += found
    return statements


def _unwrapped(lines: list[str]) -> list[str]:
    joined: list[str] = []
    for line in lines:
        if (
            joined
            and line[0].islower()
            and joined[-1][-1] not in ".!?:"
            and not _HEADING.fullmatch(joined[-1])
        ):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined


def _read_line(
    line: str, number: int, ids: Collection[str], vocabulary: Collection[str]
) -> Iterator[Statement]:
    line = _MARKERS_AFTER_STOP.sub(r"\2\1", line)
    for written in _sentences(line):
        text, markers = _take_markers(_SMILEY.sub("", _EMPHASIS.sub("", written)), ids)
        if _asserts_nothing(text, vocabulary):
            text = ""
        elif opening := _INTERJECTION.match(text):
            text = text[opening.end()].upper() + text[opening.end() + 1 :]
        yield Statement(written, text, markers, number)


def _sentences(line: str) -> Iterator[str]:
    """A sentence that the splitter cut for its length is joined again: half of it may say something else."""
    begun: int | None = None
    for start, end in split_sentences(line):
        begun = start if begun is None else begun
        if end == len(line) or not line[end - 1].isalnum():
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


def _asserts_nothing(text: str, vocabulary: Collection[str]) -> bool:
    """True only for closed lists of words, so that no claim can pass as small talk."""
    text = text.replace("’", "'")
    if (topic := _TOPIC.search(text)) and _is_label(topic["topic"], vocabulary):
        text = text[: topic.start()]
        if not words(text):
            return False
    text, phrases = _COURTESY_PHRASES.subn(" ", re.sub(f"(?i)\\b{_DOCUMENT}\\b", "summary", text))
    said = words(text)
    if not said or _BARE_ANSWER.fullmatch(" ".join(said)):
        return True
    if said[0] in ("they", "he", "she"):
        return False
    is_courteous = phrases or "else" in said or any(word in _COURTESY_WORDS for word in said)
    return bool(is_courteous) and all(word in _COURTESY_WORDS or word in _COURTESY_FILLERS for word in said)


def _is_label(text: str, vocabulary: Collection[str]) -> bool:
    """A few of the passages' own words, which name a topic."""
    return (
        len(words(text)) <= _LONGEST_LABEL
        and all(term in vocabulary for term in content_terms(text))
        and not re.search(r"(?i)\b(?:is|are|was|were|can|may|must|will|gets?|has|have)\b", text)
        and not find_values(text)
        and not denials(text)
    )
