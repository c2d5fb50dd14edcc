"""Whether text is English. Keywords, tables and foreign names are given the benefit of the doubt."""

import re
from collections.abc import Callable

from gate.text.terms import STOP_WORDS, word_set

_SAMPLE_CHARS = 1200
_LETTERS = re.compile(r"[^\W\d_]+")
_LAST_LATIN_LETTER = "\u024f"
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")

# Short words that English shares with its neighbours prove nothing.
_ENGLISH = STOP_WORDS - word_set(
    "a am an as d do had i in is m me my no of on per re s so t to ve via was we"
)
_NAME_PARTICLES = word_set("de la le les el los las del della van von der den du da das dos di al bin y e en")
_FOREIGN = word_set(
    """und ist sind nicht ein eine einen einer dem für mit auf wie wer wann warum welche welcher viele ich wir
    sie kann können wird werden bei zum zur nach oder auch wo gibt haben ab im mein meine lange
    est sont une des pour avec dans sur que qui quel quelle quels quelles combien quand pourquoi je nous vous
    pas au aux ce cette et ou où puis mon jours ont peut il ne
    es una por para con qué cuál cuántos cuántas cuánto cómo cuándo dónde quién puedo cual como cuantos se su
    tiene tienen hay días está están un mi
    è sono gli che non quanti quanto quale qual posso giorni dei delle nel alla
    não são uma um os em ao quantos quais onde você meu minha dias é
    het een niet zijn wat hoe hoeveel wanneer waar voor ik mijn kan heeft hebben dagen
    och är att inte på för hur vad jag og ikke hvor hvad hva jeg til av af dagar er
    jest nie się na jak jaki jaka ile czy dni od jsou kolik jaká jaký
    bir için ile kaç nedir nasıl gün bu mı și este sunt care câte hogy az egy mennyi hány
    yang dan untuk dengan berapa apa bagaimana saya adalah tidak hari dari ang mga ilang
    là của và không bao nhiêu có mikä kuinka ovat ei ja kwa ni wa ya"""
)


def is_english(text: str, knows_word: Callable[[str], bool] | None = None) -> bool:
    """`knows_word`, a test for English words, also catches the languages that are not listed here."""
    sample = text[:_SAMPLE_CHARS]
    spaced = sample.lower().split()
    if sum(map(_ENGLISH.__contains__, spaced)) * 6 > max(len(spaced), len(sample) / 8):
        return True
    found = _LETTERS.findall(sample)
    english = sum(word.lower() in _ENGLISH for word in found)
    foreign = sum(_foreignness(word, first=place == 0) for place, word in enumerate(found))
    least = 0.3 if english > 2 else 0.12  # a list of references may cite foreign titles
    if foreign > 1.5 * english and foreign >= min(1.5, len(found) * 0.45) and foreign > len(found) * least:
        return False
    if knows_word is None or english * 15 > len(found):
        return True
    ordinary = [word for word in found[:60] if word.islower() and len(word) > 2]
    return len(ordinary) < 4 or sum(map(knows_word, ordinary)) > len(ordinary) * 0.25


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
