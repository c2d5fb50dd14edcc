"""Every name of a claim is in the passages, and in the same role."""

import re
from collections.abc import Iterator
from itertools import pairwise

from gate.answers.edits import swaps
from gate.answers.evidence import Cited, Sentence
from gate.answers.exact.mismatch import Mismatch
from gate.answers.wording import COMMON_TERMS, LIGHT_TERMS, term_of, terms_of
from gate.text.lexicon import entries, word_set
from gate.text.terms import STOP_WORDS, words
from gate.text.units import CURRENCIES, MONTHS, UNITS

_WORD = re.compile(r"(?:[A-Z]\.){2,}|\b[^\W\d_]+\b")
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:] )[\"'(]*$")
_NO_NAME = STOP_WORDS | word_set("titles") | word_set("company_words") | {*MONTHS, *UNITS, *CURRENCIES}
_PLACE_ENDING = re.compile(r"(?:ian|ean|ese|ish|an|ia|n|a|e|y|i|o)$")
_SAME_PLACE = [[name.replace(".", "") for name in line.split(", ")] for line in entries("place_names")]

Span = tuple[int, int]


def check_names(claim: str, cited: Cited) -> Iterator[Mismatch]:
    known = set(cited.words)
    for word in words(claim):  # the model reads no other script, so these words must match exactly
        if re.search(r"[^\W\d\x00-\u024f]", word) and word not in known:
            yield _absent(word)
    for start, end in _names(claim):
        if not _is_stated(claim[start:end], cited, known):
            yield _absent(claim[start:end])
    if mismatch := _check_roles(claim, cited) or _check_places(claim, cited):
        yield mismatch


def _absent(name: str) -> Mismatch:
    return Mismatch("name", f"“{name}” is not in the cited passages.")


def _names(text: str, *, opening: bool = False) -> list[Span]:
    """Runs of capitalised words. Any sentence opens with a capital, so that alone makes no name."""
    runs: list[Span] = []
    for word in _WORD.finditer(text):
        is_acronym = len(word[0]) > 1 and word[0].isupper() and word[0].lower() == "us"
        if word[0].islower() or not word[0].isupper() | word[0][0].isupper():
            continue
        if word[0].lower() in _NO_NAME and not is_acronym:
            continue
        if runs and text[runs[-1][1] : word.start()] in (" ", "-"):
            runs[-1] = (runs[-1][0], word.end())
        else:
            runs.append(word.span())
    if text.isupper():
        return []
    return runs if opening else [name for run in runs if (name := _past_the_opening(text, run))]


def _past_the_opening(text: str, run: Span) -> Span | None:
    """ "Open Task Manager" has the name "Task Manager"."""
    start, end = run
    first, _, rest = text[start:end].partition(" ")
    if not (_OPENS_SENTENCE.search(text, 0, start) and first[1:].islower()):
        return run
    if not rest:
        return None
    return (end - len(rest), end) if term_of(first.lower()) in COMMON_TERMS | LIGHT_TERMS else run


def _is_stated(name: str, cited: Cited, known: set[str]) -> bool:
    parts = words(name.replace(".", ""))
    if len(parts) > 1 and re.search(r"\b" + r"\.?".join(p[0].upper() for p in parts) + r"\b", cited.text):
        return True
    if not all(_has_word(part, name, cited, known) for part in parts):
        return False
    return not any(_mixes_two_names(first, second, cited) for first, second in pairwise(parts))


def _has_word(word: str, name: str, cited: Cited, known: set[str]) -> bool:
    if word in known or term_of(word) in cited.terms:
        return True
    for names in _SAME_PLACE:
        is_named = any(word in (other, f"{other}n", *other.split()) for other in names)
        if is_named and any(other != "us" and set(other.split()) <= known for other in names):
            return True
    root = _PLACE_ENDING.sub("", word)
    if len(root) >= 4 and word.endswith(("an", "ese", "ish", "i")):
        return any(other.startswith(root) and len(other) - len(root) <= 2 for other in known)
    if len(root) >= 4 and any(
        f"{root}{ending}" in known for ending in ("an", "ian", "ean", "ese", "ish", "")
    ):
        return True
    if word.upper() in name.replace(".", "") and 2 <= len(word) <= 6:  # CFO, for chief financial officer
        initials = "".join(other[0] for other in cited.words if other not in STOP_WORDS)
        return word in initials or word in "".join(other[0] for other in cited.words)
    return False


def _mixes_two_names(first: str, second: str, cited: Cited) -> bool:
    """True for Maria Okafor, where the passages have Maria Lopez and Daniel Okafor."""
    first, second = re.escape(first), re.escape(second)
    if re.search(rf"\b{first}\W+(?:\w+\W+){{0,2}}{second}|\b{second}\W+(?:\w+ )?{first}", cited.text, re.I):
        return False
    return bool(
        re.search(rf"\b(?i:{first}) [A-Z][a-z]", cited.text)
        and re.search(rf"[A-Z][a-z]+ (?i:{second})\b", cited.text)
    )


def _check_roles(claim: str, cited: Cited) -> Mismatch | None:
    """Refuse "B acquired A" where the passage says "A acquired B"."""
    for (start, left_end), (right_start, end) in pairwise(_names(claim, opening=True)):
        between = claim[left_end:right_start]
        link = set(terms_of(between))
        if not link or len(link) > 3 or re.search(r"\b(?:and|or|with|married|met)\b|,", between):
            continue
        left, right = terms_of(claim[start:left_end])[-1:], terms_of(claim[right_start:end])[-1:]
        sentence = cited.nearest(claim[start:end])
        said = [term_of(word) for word in words(_with_subject(sentence))]
        if not left or not right or right[0] not in said:
            continue
        after = len(said) - said[::-1].index(right[0])
        if left[0] in said[:after] or left[0] not in said:
            continue
        middle = said[after : said.index(left[0])]
        same_voice = ("by" in middle) == ("by" in words(between))
        if same_voice and link <= set(middle) and len(middle) <= len(words(between)) + 3:
            both = f"“{claim[start:left_end]}” and “{claim[right_start:end]}”"
            return Mismatch("name", f"The passage has {both} the other way round.", sentence)
    return None


def _with_subject(sentence: Sentence) -> str:
    """ "She" is taken for the name that the sentence before opens with."""
    if sentence.previous and (names := _names(sentence.previous.text, opening=True)):
        return re.sub(r"^(?:He|She|It|They)\b", sentence.previous.text[slice(*names[0])], sentence.text)
    return sentence.text


def _check_places(claim: str, cited: Cited) -> Mismatch | None:
    """Refuse a name that the passages do have, standing where the restated sentence has another."""
    sentence = cited.nearest(claim)
    text = _with_subject(sentence)
    for swap in swaps(claim, text):
        new, old = _name_with(swap.claimed[0], claim), _name_with(swap.stated[0], text)
        if not new or not old or swap.anchor < 3 or not _is_proper(new, cited) or not _is_proper(old, cited):
            continue
        is_alias = new.isupper() != old.isupper() or any(
            swap.claimed[0] in group and swap.stated[0] in group for group in _SAME_PLACE
        )
        beside = rf"{re.escape(new)}\W{{1,3}}{re.escape(old)}|{re.escape(old)}\W{{1,3}}{re.escape(new)}"
        if not is_alias and new[:4] != old[:4] and not re.search(beside, cited.text):
            return Mismatch("name", f"The claim has “{new}” where the passage has “{old}”.", sentence)
    return None


def _name_with(word: str, text: str) -> str | None:
    names = (text[start:end] for start, end in _names(text, opening=True))
    return next((name for name in names if word in words(name)), None)


def _is_proper(name: str, cited: Cited) -> bool:
    """True if the word is capitalised, and not only because it opens a sentence."""
    return " " in name or bool(re.search(rf"[a-z,] {re.escape(name)}\b", cited.text))
