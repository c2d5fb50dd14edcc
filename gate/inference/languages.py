"""Which of the measured languages a text is in. Keywords, code and names get the benefit of the doubt."""

from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

MEASURED = ("en", "es", "fr", "de", "pt", "it", "ru", "zh", "ja")

_SAMPLE_CHARS = 600
# Leads in log-likelihood. A few words resemble some other language by chance, so a small lead shows nothing.
_LEAD_OVER_ENGLISH = 7.0
_LEAD_OVER_MEASURED = 18.0
_LEAD_PER_CHAR = 0.1
# These often win on English or Chinese text: Nigerian Pidgin, Latin, Wu, Cantonese, and "no language".
_LOOK_ALIKES = ("pcm", "la", "wuu", "yue", "zxx")


@cache
def identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE)


def likelihoods(text: str) -> dict[str, float]:
    return {code: score for code, score in identifier().rank(text) if code not in _LOOK_ALIKES}


def language_of(text: str) -> str | None:
    """None for a language that the reader has not been measured on."""
    sample = text[:_SAMPLE_CHARS].lower()
    likelihood = likelihoods(sample)
    best = max(MEASURED, key=likelihood.__getitem__)
    if max(likelihood.values()) - likelihood[best] > _LEAD_OVER_MEASURED + _LEAD_PER_CHAR * len(sample):
        return None
    return best if likelihood[best] - likelihood["en"] > _LEAD_OVER_ENGLISH else "en"
