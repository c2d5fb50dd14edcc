"""Words, their stems, and which of them carry meaning."""

import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse

from gate.text.caches import holds_text
from gate.text.lexicon import word_list, word_set

STOP_WORDS = word_set("stop_words")

_WORD = re.compile(r"[^\W_]+(?:(?<=\d)[.,]\d+)*")
_ACCENTS = re.compile("[\u0300-\u036f]")
_INSIDE_NUMBER = re.compile(r"[.,]\d")
_LOWER_OR_SPACE = bytes(code if bytes([code]).isalnum() else 32 for code in range(256)).lower()
_IRREGULAR = dict(pair.split(":") for pair in word_list("irregular_forms"))
_SUFFIXES = (
    ("ibility", "ibl"), ("ability", ""), ("able", ""), ("ication", "y"), ("isation", "iz"), ("ization", "iz"),
    ("ation", ""), ("ating", ""), ("ated", ""), ("ator", ""), ("ate", ""), ("ment", ""), ("ing", ""),
    ("ied", "y"), ("ed", ""), ("ly", ""), ("tion", "t"), ("sion", "s"), ("al", ""),
)  # fmt: skip


def words(text: str) -> list[str]:
    """Lower-cased words and numbers, with accents removed."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    if text.isascii() and not _INSIDE_NUMBER.search(text):  # several times as fast as the pattern
        return text.encode().translate(_LOWER_OR_SPACE).decode().split()
    return _WORD.findall(text.lower())


@holds_text
@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """A key shared by a lower-case word's forms: approve, approves, approved and approval."""
    word = _IRREGULAR.get(word, word)
    if not word.isalpha():
        return word.replace(",", "")
    if len(word) > 4 and word.endswith("ies"):
        word = word[:-3] + "y"
    elif len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for suffix, ending in _SUFFIXES:
        root = word[: -len(suffix)]
        if word.endswith(suffix) and len(root) >= (3 if suffix in ("ing", "ed") else 4):
            word = word if word.endswith("eed") else root + ending
            break
    if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]):
        word = word[:-1]
    return word[:-2] + "iz" if len(word) > 5 and word.endswith("is") else word


def content_terms(text: str) -> list[str]:
    """Stems of the words that carry meaning, in order."""
    return list(map(stem, filterfalse(STOP_WORDS.__contains__, words(text))))
