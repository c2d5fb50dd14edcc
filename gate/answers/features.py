"""The named features from which the scorer tells how likely a claim is to be supported."""

import math
import re

from gate.answers.edits import swaps
from gate.answers.entailment import Inference
from gate.answers.evidence import Cited
from gate.answers.wording import COMMON_TERMS, LIGHT_TERMS, term_of, terms_of
from gate.judges.scorer import Features
from gate.text.lexicon import word_set
from gate.text.terms import words

_FIRST_PERSON = word_set("first_person")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}\b")
_SUREST = 0.995


def claim_features(claim: str, cited: Cited, inference: Inference) -> Features:
    terms = {term for term in terms_of(claim) if not term[0].isdigit()}
    new = new_terms(claim, cited)
    uncommon = new - COMMON_TERMS
    new_share = len(new) / max(len(terms), 1)
    entailment = min(max(inference.entailment, 1 - _SUREST), _SUREST)
    kept = [
        swap.anchor / len(words(claim))
        for swap in swaps(claim, cited.nearest(claim).text)
        if uncommon.intersection(map(term_of, swap.claimed))
    ]
    return {
        # The model is reliable on short claims, and finds few long ones entailed.
        "entailment": math.log(entailment / (1 - entailment)) / math.sqrt(len(terms) or 1),
        # It also calls unrelated sentences contradictory, so only a sure verdict on shared words counts.
        "contradiction": inference.contradiction**3 * (1 - new_share),
        "new_terms": new_share,
        "uncommon_new_terms": len(uncommon) / (len(terms) + 1),
        "copy_with_a_swapped_word": max(kept, default=0) ** 2,
        "first_person": float(bool(_FIRST_PERSON.intersection(words(claim)).difference(cited.words))),
        "question_or_exclamation": {"?": 1.0, "!": 1 - entailment}.get(claim[-1], 0.0),
    }


def new_terms(claim: str, cited: Cited) -> set[str]:
    """Figures and acronyms have had their own checks."""
    terms = terms_of(claim if claim.isupper() else _ACRONYM.sub("", claim))
    return {term for term in terms if not term[0].isdigit() and term not in cited.terms} - LIGHT_TERMS
