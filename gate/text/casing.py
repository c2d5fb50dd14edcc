"""Capitals for a question that was typed without them, or with nothing else."""

import re
from collections.abc import Sequence

from gate.text.names import Name, find_names
from gate.text.terms import STOP_WORDS, content_terms, stem

_INNER_WORD = re.compile(r"(?<=[^.?!][ (])[A-Za-z]+")
_SMALL_WORD = re.compile(r"(?<![\w'’-])[a-z]+\b")


def cased_like(question: str, passage: str) -> str:
    """With the capitals that the passage always gives a word inside a sentence."""
    inner = _INNER_WORD.findall(passage)
    spellings = {word.lower(): word for word in inner if word.lower() not in STOP_WORDS}
    spellings |= {word: word for word in inner if word.islower()}
    return re.sub(r"\b[a-z]+\b", lambda word: spellings.get(word[0], word[0]), question)


def guess_capitals(question: str, line: str, passage: str) -> str:
    """`line` is the passage's answer."""
    if not re.search(r"\b[a-z]{2}", question):  # all capitals, or title case
        question = question.lower()
    is_uncased = question[1:].replace(" I ", " ").islower()
    asked, told = frozenset(content_terms(question)), frozenset(content_terms(line))
    rivals = [
        name
        for name in find_names(line, in_prose=True)
        if name.stems[-1] not in asked and (len(name.stems) > 1 or not line.startswith(name.text))
    ]

    def spelling(word: re.Match[str]) -> str:
        if word[0] in STOP_WORDS:
            return word[0]
        is_replaced = stem(word[0]) not in told and _has_the_place_of_one(word, rivals)
        return word[0].title() if is_replaced else word[0]

    return _SMALL_WORD.sub(spelling, cased_like(question, passage) if is_uncased else question)


def _has_the_place_of_one(word: re.Match[str], names: Sequence[Name]) -> bool:
    """As "pro" has in "pro plan" beside "Enterprise plan", or "air" in "kite air" beside "Kite Pro"."""
    if not names:
        return False
    before = content_terms(word.string[: word.start()].rstrip().rpartition(" ")[2])
    after = content_terms(word.string[word.end() :].lstrip().partition(" ")[0])
    return any(name.stems[-2] in before if len(name.stems) > 1 else name.after in after for name in names)
