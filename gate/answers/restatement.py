"""Short claims and near copies, where one added or changed word matters more than all the shared ones."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from gate.answers.edits import swaps
from gate.answers.entailment import Entails, ask
from gate.answers.evidence import Cited, Sentence
from gate.answers.exact import Finding
from gate.answers.wording import clauses, terms_of
from gate.text.terms import words
from gate.text.units import NUMBER_WORDS

# A paraphrase brings these in without adding a fact.
_LIGHT_TERMS = frozenset(
    terms_of(
        """able actually after before during allow amount available based become begin call company
        consist contain currently describe following give go however include involve known later like
        make now offer part people policy provide really receive regarding say several since state take
        thing time total type use way well"""
    )
)
LIKELY = 0.5
_POSSIBLE = 0.25
_UNLIKELY = 0.07
_SAME_WORD = 0.35
_SHORT_CLAIM_TERMS = 6
_CLOSE_RESTATEMENT = 0.7
_LOOSE_RESTATEMENT = 0.45


def restates(claim: str, sentence: Sentence) -> bool:
    """True when the claim is that sentence with a word or two changed."""
    return any(swap.anchor >= _CLOSE_RESTATEMENT * len(words(claim)) for swap in swaps(claim, sentence.text))


def joined(premise: Sequence[Sentence]) -> str:
    return " ".join(sentence.text for sentence in premise)


def closeness_to(claim: str, premise: Sequence[Sentence]) -> float:
    """The share of the claim's word pairs that the premise has too."""
    pairs = set(pairwise(words(claim)))
    return len(pairs & set(pairwise(words(joined(premise))))) / max(len(pairs), 1)


def new_terms(claim: str, cited: Cited) -> set[str]:
    """Figures and acronyms have had their own checks."""
    claim = claim if claim.isupper() else re.sub(r"\b[A-Z]{2,6}\b", "", claim)
    return {term for term in terms_of(claim) if not term[0].isdigit()} - set(cited.terms) - _LIGHT_TERMS


def plain_departure(
    claim: str, cited: Cited, premise: Sequence[Sentence], entailment: float
) -> Finding | None:
    """The model is reliable on short claims and near copies, so there no overlap of words can outvote it."""
    terms = {term for term in terms_of(claim) if not term[0].isdigit()}
    new = new_terms(claim, cited)
    closeness = closeness_to(claim, premise)
    if entailment >= (LIKELY if closeness >= _CLOSE_RESTATEMENT else _POSSIBLE):
        return None
    parts = [set(terms_of(claim[start:end])) for start, end in clauses(claim)]
    adds_clause = any(len(part) >= 2 and len(part & new) > 0.7 * len(part) for part in parts)
    is_plain = closeness >= _CLOSE_RESTATEMENT or len(terms) <= _SHORT_CLAIM_TERMS
    floor = _POSSIBLE if closeness >= _CLOSE_RESTATEMENT or len(terms) < 2 else _UNLIKELY
    is_reshuffled = not new and entailment < floor
    if (new and is_plain) or is_reshuffled or (adds_clause and closeness >= _LOOSE_RESTATEMENT):
        return Finding("not_entailed", not_entailed(claim, cited))
    return None


def changed_words(claim: str, nearest: Sentence, entails: Entails) -> Iterator[Finding]:
    """One changed word is easily lost in a whole sentence, so the model sees it again in a short phrase."""
    length = len(words(claim))
    for swap in swaps(claim, nearest.text)[:3]:
        said, stated = " ".join(swap.claimed), " ".join(swap.stated)
        is_figure = any(word[0].isdigit() or word in NUMBER_WORDS for word in (*swap.claimed, *swap.stated))
        if is_figure or swap.anchor < min(max(length / 2, 3), 6):
            continue
        phrase = ask(entails, swap.stated_phrase, swap.claimed_phrase)
        is_changed = phrase.contradiction >= LIKELY
        is_lone = swap.anchor >= _CLOSE_RESTATEMENT * length and not said.endswith(("ly", "times"))
        if is_lone and not is_changed and stated not in said and set(terms_of(said)) - _LIGHT_TERMS:
            alone = ask(entails, stated, said)
            is_word_for_word = (
                swap.claimed_phrase.replace(said, stated) == swap.stated_phrase and " " not in said
            )
            is_changed = (phrase.entailment + alone.entailment) / 2 < LIKELY or (
                is_word_for_word and alone.entailment < _SAME_WORD
            )
        if is_changed:
            yield Finding("wording", f"The claim says “{said}” where the passage says “{stated}”.", nearest)


def not_entailed(claim: str, cited: Cited) -> str:
    new = dict.fromkeys(word for word in words(claim) if any(t not in cited.terms for t in terms_of(word)))
    listed = ", ".join(f"“{word}”" for word in list(new)[:5])
    return "It does not follow from the cited passages" + (f", which never say {listed}." if new else ".")
