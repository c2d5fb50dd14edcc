"""Greetings, thanks and pleas for a person, in English words, for the judge that has no models."""

import re

from gate.text.lexicon import any_phrase
from gate.text.terms import words

_LONGEST_WORDS = 16
_PLEASANTRY = re.compile(rf"\b{any_phrase('pleasantries')}\b")
_PLEA = re.compile(rf"\b{any_phrase('pleas_for_a_person')}(?! about\b)\b")


def asks_nothing(message: str) -> bool:
    found = words(message)
    return 0 < len(found) <= _LONGEST_WORDS and not _PLEASANTRY.sub("", " ".join(found)).strip()


def asks_for_a_person(message: str) -> bool:
    found = words(message)
    return len(found) <= _LONGEST_WORDS and bool(_PLEA.search(" ".join(found)))
