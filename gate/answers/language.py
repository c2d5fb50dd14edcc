"""Whether the final judge can read a text. Its model and its word lists are English."""

from gate.text.language import is_english
from gate.text.lexicon import word_set
from gate.text.terms import STOP_WORDS, words

_ENGLISH_WORDS = STOP_WORDS - word_set("shared_with_other_languages")
_SAMPLE_CHARS = 600
_LEAST_WORDS = 4
_LEAD_OVER_ENGLISH = 15.0  # in log-likelihood; a few words resemble some other language by chance


def is_readable(text: str) -> bool:
    """`is_english` accepts most short texts, so one with few English words is looked at again."""
    sample = text[:_SAMPLE_CHARS].lower()
    said = [word for word in words(sample) if word.isalpha()]
    if not is_english(text):
        return False
    if len(said) < _LEAST_WORDS or sum(word in _ENGLISH_WORDS for word in said) * 10 >= len(said):
        return True
    from gate.inference.languages import likelihoods  # NumPy loads only when a text needs it

    likelihood = likelihoods(sample)
    return max(likelihood.values()) - likelihood["en"] < _LEAD_OVER_ENGLISH
