"""Proper names, and numbered things such as "season 14"."""

import difflib
import re
from dataclasses import dataclass

from gate.text.lexicon import entries, word_set
from gate.text.terms import STOP_WORDS, content_terms, stem
from gate.text.units import MONTHS, NUMBER_WORDS, ORDINALS, UNITS

_CAPITALISED = r"(?:[A-ZÀ-Þ]|[a-z](?=[A-Z]))[\w&]*"
_NAME = re.compile(rf"(?<![\w'’]){_CAPITALISED}(?:(?:[ -]| (?:de|la|von|van) ){_CAPITALISED}){{0,7}}")
_WORD_BEFORE = re.compile(r"(\w+) (?:the )?$")
_WORD_AFTER = re.compile(r"(?:['’]s)? ([a-z]+)")
_SAME_PLACE = [line.split(", ") for line in entries("place_names")]
_ORDINAL = rf"\d{{1,3}}(?:st|nd|rd|th)|{'|'.join(ORDINALS)}"
_NUMBER_AFTER = re.compile(
    rf"\b([a-z]{{2,20}})(?:[ -]| #| v)(\d{{1,4}}(?:\.\d{{1,3}}){{0,2}}[a-z]?|(?-i:[IVXL]{{2,7}}|[A-D])"
    rf"|{'|'.join(NUMBER_WORDS)})\b(?![,:]\d|%)(?=(?: ?([a-z]+))?)"
    rf"|\b((?-i:[A-Z]{{1,4}}|[a-z]{{1,2}}(?=\d)|v))-?(\d{{1,5}}(?:\.\d{{1,3}}){{0,2}})\b"
    rf"|\b({_ORDINAL})(?=[ -]([a-z]+))",
    re.IGNORECASE,
)
_NUMBERED = word_set("numbered_things")
_SHORT_FORMS = {"v": "version", "q": "quarter", "p": "priority", "sev": "severity"}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    stems: tuple[str, ...]
    before: str  # the word before it, such as "in"
    after: str  # the stem of the word after it, such as "plan"


def find_names(text: str, *, in_prose: bool = False) -> list[Name]:
    """A capital proves nothing at the start of a question, or in one that is all capitals or title case."""
    if not in_prose and not re.search(r"\b[a-z]{2}", text):
        return []
    names = []
    for found in _NAME.finditer(text):
        parts = found[0].split(" ")
        opens = found.start() == 0 or text[found.start() - 2 : found.start()] in (". ", "? ", "! ")
        while parts and (parts[0].lower() in STOP_WORDS or (opens and not in_prose)) and parts[0] != "US":
            parts, opens = parts[1:], False
        name = " ".join(parts)
        after = _WORD_AFTER.match(text, found.end())
        if len(name) < 2 or (opens and len(parts) == 1 and not (after and after[1] not in STOP_WORDS)):
            continue
        start = found.end() - len(name)
        before = _WORD_BEFORE.search(text, max(start - 24, 0), start)
        stems = tuple(content_terms(name)) or (name.lower(),)
        following = stem(after[1]) if after and after[1] not in STOP_WORDS else ""
        names.append(Name(name, stems, before[1].lower() if before else "", following))
    return names


def is_mentioned(name: Name, text: str, terms: frozenset[str]) -> bool:
    """Allows for a surname alone, initials, a misspelling, and Italian for Italy."""
    present = [term in terms or _has_near_spelling(term, terms) for term in name.stems]
    if all(present) or (present[-1] and not _has_other_owner(name, text)):
        return True
    if sum(present) >= 2 and sum(present) >= len(present) - 1 and present[-1]:
        return True
    initials = "".join(word[0] for word in name.text.split())
    if len(initials) > 1 and initials.lower() in terms:
        return True
    if name.text.isupper() and len(name.text) < 7 and spelt_out(name.text, text):
        return True
    forms = next((forms for forms in _SAME_PLACE if name.text.lower() in forms), [])
    return any(re.search(rf"\b{re.escape(form)}\b", text, re.IGNORECASE) for form in forms)


def spelt_out(initials: str, text: str) -> str | None:
    """The words of the text that the initials stand for. Two letters must be capitals there too."""
    pattern = r"[a-z]+[ -](?:(?:of|and|for|the) ){0,2}".join(map(re.escape, initials))
    found = re.finditer(rf"\b{pattern}[a-z]+", text, re.IGNORECASE if len(initials) > 2 else 0)
    # Any three letters are soon the initials of some run of small words.
    return next((words[0] for words in found if len(content_terms(words[0])) >= len(initials) - 1), None)


def _has_other_owner(name: Name, text: str) -> bool:
    """ "French Open" is no mention of the Australian Open, though "Curie" is one of Marie Curie."""
    last = re.escape(name.text.split()[-1])
    return not re.search(rf"(?:^|[^\w\s] ?|\n|\b[a-z]\w* |\b(?:The|Mr|Ms|Mrs|Dr) )(?i:{last})", text)


def _has_near_spelling(term: str, terms: frozenset[str]) -> bool:
    if len(term) < 4 or not term.isalpha():
        return False
    alike = [other for other in terms if other[:2] == term[:2] and len(other) > 3]
    shared = max(len(term) - 1, 4)
    return any(other[:shared] == term[:shared] for other in alike) or bool(
        difflib.get_close_matches(term, alike, n=1, cutoff=0.82)
    )


def find_labels(text: str) -> dict[str, dict[str, str]]:
    """For each numbered thing, its numbers and how each was written: {"season": {"2": "second season"}}."""
    labels: dict[str, dict[str, str]] = {}
    for found in _NUMBER_AFTER.finditer(text):
        word, number, following, prefix, code, ordinal, counted = found.groups("")
        thing = (word or prefix or counted).lower()
        if word and not _is_label(word, number, following.lower(), opens=found.start() == 0):
            continue
        if ordinal and thing not in _NUMBERED:
            continue
        written = f"{ordinal} {counted}" if ordinal else found[0]
        key = stem(_SHORT_FORMS.get(thing, thing))
        labels.setdefault(key, {}).setdefault(_plain_number(number or code or ordinal), written)
    return labels


def _is_label(word: str, number: str, following: str, *, opens: bool) -> bool:
    if following in UNITS or re.fullmatch(r"(?:1[5-9]|20)\d\ds?", number):
        return False
    named = not word.islower() and not opens and number.lower() not in NUMBER_WORDS
    return word.lower() in _NUMBERED or (
        named and word.lower() not in STOP_WORDS and word.lower() not in MONTHS
    )


def _plain_number(written: str) -> str:
    number = written.lower()
    if len(number) > 1 and set(number) <= _ROMAN.keys():
        digits = [_ROMAN[letter] for letter in number]
        return str(sum(-a if a < b else a for a, b in zip(digits, [*digits[1:], 0], strict=True)))
    spelt = ORDINALS.get(number) or NUMBER_WORDS.get(number)
    return str(spelt) if spelt else re.sub(r"(?:st|nd|rd|th|\.0)$", "", number)
