"""Words, their stems, and which of them carry meaning."""

import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse

from gate.text.caches import holds_text


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


STOP_WORDS = word_set(
    """a about above after again all also am an and any anyone anything are as at be because been before
    being below between both but by can cannot could d did do does doing done don down during each either
    else ever every for from further get gets getting got had has have having he her here hers him his how i
    if in into is it its itself just ll m many may me might more most much must my myself neither no nor not
    of off on once only onto or other our ours out over own per please re s same shall she should so some
    someone something such t tell than that the their theirs them then there these they this those through
    to too under until up upon us ve very via was we were what whats when where whether which while who whom
    whose why will with within without would yes you your yours isn aren doesn didn wasn weren hasn haven"""
)

_WORD = re.compile(r"[^\W_]+(?:(?<=\d)[.,]\d+)*")
_ACCENTS = re.compile("[\u0300-\u036f]")
_INSIDE_NUMBER = re.compile(r"[.,]\d")
_LOWER_OR_SPACE = bytes(code if bytes([code]).isalnum() else 32 for code in range(256)).lower()
_IRREGULAR = dict(
    pair.split(":")
    for pair in word_set(
        """paid:pay kept:keep sent:send made:make took:take taken:take gave:give given:give won:win
        wrote:write written:write sang:sing sung:sing began:begin begun:begin built:build bought:buy
        sold:sell held:hold led:lead ran:run came:come became:become went:go gone:go goes:go died:die
        dying:die lost:lose met:meet chose:choose chosen:choose spent:spend told:tell said:say known:know
        knew:know grew:grow grown:grow children:child men:man women:woman people:person feet:foot
        stolen:steal stole:steal broken:break broke:break drew:draw drawn:draw fought:fight taught:teach
        brought:bring spoke:speak spoken:speak forgot:forget forgotten:forget flew:fly flown:fly shown:show
        seen:see used:use using:use uses:use licence:license licences:license"""
    )
)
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
