"""One spelling for claims and passages, and the clauses that a sentence is made of."""

import re
import unicodedata
from functools import lru_cache

from gate.text.caches import holds_text
from gate.text.lexicon import entries, word_list
from gate.text.terms import STOP_WORDS, stem, words
from gate.text.units import NUMBER_WORDS

_QUOTES = str.maketrans("‘’“”‐‑−", "''\"\"---")
_FILLERS = STOP_WORDS - {"before", "during", "after"}
_QUARTERS = ("first", "second", "third", "fourth")
_CLAUSE_BREAK = re.compile(
    r"(?<!\d)[,;] |, (?!\d{4}\b)|; | [-–—] |[()]|(?<=[a-z])\.(?=[A-Z])"
    r"|(?<!after)(?<!during)(?<!\bin)(?<!\bof)(?<!\bfor)(?<!\bby)"
    r" (?=(?:and|but|while|whereas|although|though|because|if|unless|which|who|when|except|without) )",
    re.IGNORECASE,
)

_SYNONYMS = {stem(word): stem(line.split()[0]) for line in entries("synonyms") for word in line.split()}


def plain(text: str) -> str:
    """Straight quotes, single spaces, and no space before punctuation."""
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_QUOTES).split())
    text = re.sub(r" (?=[,.!?;:](?: |$)|n't\b|'(?:s|ve|re|ll|m|d)\b)", "", text)
    text = re.sub(r"\b(19|20)(\d\d)[–/-](\d\d)\b(?![/-]\d)", _full_years, text)
    text = re.sub(r"\btwice\b", "two times", text)
    return re.sub(r"\bQ([1-4])\b", lambda quarter: f"{_QUARTERS[int(quarter[1]) - 1]} quarter", text)


def _full_years(span: re.Match[str]) -> str:
    return f"{span[1]}{span[2]}-{span[1]}{span[3]}" if span[3] > span[2] else span[0]


def term_of(word: str) -> str:
    if word in NUMBER_WORDS:
        return str(NUMBER_WORDS[word])
    return _SYNONYMS.get(stem(word), stem(word))


@holds_text
@lru_cache(maxsize=256)
def terms_of(text: str) -> tuple[str, ...]:
    """The words that carry meaning, in order, each as the key that its forms and synonyms share."""
    return tuple(term_of(word) for word in words(text) if word not in _FILLERS)


LIGHT_TERMS = frozenset(map(term_of, word_list("light_words")))
COMMON_TERMS = frozenset(map(term_of, word_list("common_words")))


def clauses(text: str) -> list[tuple[int, int]]:
    spans, start = [], 0
    for mark in _CLAUSE_BREAK.finditer(text):
        spans.append((start, mark.start()))
        start = mark.end()
    return [(first, last) for first, last in [*spans, (start, len(text))] if first < last]


def clause_at(text: str, position: int) -> str:
    return next((text[start:end] for start, end in clauses(text) if position < end), text)
