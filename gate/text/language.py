"""Whether text is English, for the lexical judge, which may use no library. Keywords and names count."""

import re

from gate.text.lexicon import word_set
from gate.text.terms import STOP_WORDS

_SAMPLE_CHARS = 1200
_LETTERS = re.compile(r"[^\W\d_]+")
_LAST_LATIN_LETTER = "\u024f"
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")

_ENGLISH = STOP_WORDS - word_set("shared_with_other_languages")
_NAME_PARTICLES = word_set("name_particles")
_FOREIGN = word_set("foreign_words")


def is_english(text: str) -> bool:
    sample = text[:_SAMPLE_CHARS]
    spaced = sample.lower().split()
    if sum(map(_ENGLISH.__contains__, spaced)) * 6 > max(len(spaced), len(sample) / 8):
        return True
    found = _LETTERS.findall(sample)
    english = sum(word.lower() in _ENGLISH for word in found)
    foreign = sum(_foreignness(word, first=place == 0) for place, word in enumerate(found))
    least = 0.3 if english > 2 else 0.12  # a list of references may cite foreign titles
    return not (foreign > max(1.5 * english, len(found) * least) and foreign >= min(1.5, len(found) * 0.45))


def _foreignness(word: str, *, first: bool) -> float:
    if max(word) > _LAST_LATIN_LETTER and not "\u1e00" <= max(word) <= "\u1eff" and not _is_ligature(word):
        unspaced = len(_UNSPACED_SCRIPTS.findall(word))
        return max(unspaced / 3, 0.4 if word.istitle() and not first else 0.8) if len(word) > 1 else 0.3
    if word.islower() or (first and word.istitle()):
        if word.lower() in _FOREIGN:
            return 1
        if word.lower() in _NAME_PARTICLES:
            return 0.35
    return 0 if word.isascii() or _is_ligature(word) else 0.5 if word.islower() or first else 0.2


def _is_ligature(word: str) -> bool:
    return "\ufb00" <= max(word) <= "\ufb06"
