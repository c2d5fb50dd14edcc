"""Decides whether one statement follows from the passages that it cites."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from gate.answers.entailment import Entails, ask
from gate.answers.evidence import Cited, Sentence
from gate.answers.exact import Finding, first_mismatch
from gate.answers.prose import without_framing
from gate.answers.restatement import (
    LIKELY,
    changed_words,
    closeness_to,
    joined,
    new_terms,
    plain_departure,
    restates,
)
from gate.answers.wording import plain, terms_of, word_set
from gate.inference.catalog import ENTAILMENT
from gate.text.terms import words
from gate.text.values import find_values
from gate.version import __version__

LONGEST_STATEMENT_WORDS = 120  # the model would not read to the end of a longer one
_FIRST_PERSON = word_set("i my me mine")
_SURE = 0.9


@dataclass(frozen=True, slots=True)
class Examination:
    """A `finding` fails the statement, or else `features` decide. A verbatim sentence has neither."""

    premise: Sequence[Sentence]
    finding: Finding | None = None
    features: dict[str, float] | None = None


@dataclass(frozen=True, slots=True)
class Scorer:
    """A logistic regression, fitted by benchmarks/fit_claims.py."""

    bias: float
    weights: dict[str, float]
    threshold: float

    def score(self, examination: Examination) -> float:
        if examination.finding or not examination.features:
            return 0.0 if examination.finding else 1.0
        total = self.bias + sum(self.weights[name] * value for name, value in examination.features.items())
        return 1 / (1 + math.exp(-total))


@cache
def fitted_scorer() -> Scorer:
    fitted = json.loads(files("gate.answers").joinpath("weights.json").read_bytes())
    return Scorer(fitted["bias"], fitted["weights"], fitted["threshold"])


def revision() -> str:
    """Changes whenever the same answer could be judged otherwise."""
    return f"{__version__}+{ENTAILMENT.label}"


def examine(statement: str, cited: Cited, entails: Entails, antecedent: str = "") -> Examination:
    """The model is asked only about statements that are not verbatim and pass the exact checks."""
    claim = plain(without_framing(statement))
    if not cited.sentences:
        return Examination((), Finding("not_entailed", "The cited passages have no text."))
    if len(words(claim)) > LONGEST_STATEMENT_WORDS:
        return Examination((), Finding("not_entailed", "The sentence is too long to check."))
    if not antecedent and (same := cited.verbatim(claim)):
        return Examination([same])
    cited = cited.around(claim)
    finding = first_mismatch(claim, cited, antecedent)
    if finding and finding.certain:
        return Examination([finding.sentence] if finding.sentence else cited.premise(claim), finding)
    claim = _in_their_units(claim, cited)
    premise = cited.premise(claim)
    nearest = cited.nearest(claim)
    if restates(claim, nearest):
        # It restates one sentence. Another that has the changed word would only mislead the model.
        premise = [nearest.previous, nearest] if nearest.previous else [nearest]
    entailment = ask(entails, joined(premise), claim).entailment
    if entailment < _SURE and len(premise) > 1:  # other sentences can distract the model
        entailment = max(entailment, ask(entails, nearest.text, claim).entailment)
    if finding and entailment < LIKELY:
        return Examination(premise, finding)
    features = _features(claim, cited, premise, entailment)
    finding = plain_departure(claim, cited, premise, entailment) or next(
        changed_words(claim, nearest, entails), None
    )
    return Examination(premise, finding, features)


def _in_their_units(claim: str, cited: Cited) -> str:
    """The model does not know that two weeks is 14 days, so it is given the passage's spelling."""
    for value in reversed(find_values(claim)):
        if value.kind not in ("duration", "money", "measure", "time"):
            continue
        spellings = [
            sentence.text[other.start : other.end]
            for sentence in cited.sentences
            for other in sentence.values
            if (other.kind, other.unit) == (value.kind, value.unit)
            and math.isclose(other.low, value.low, rel_tol=0.02)
            and math.isclose(other.high, value.high, rel_tol=0.02)
        ]
        written = claim[value.start : value.end]
        if spellings and not any(terms_of(written) == terms_of(spelling) for spelling in spellings):
            claim = claim[: value.start] + spellings[0] + claim[value.end :]
    return claim


def _features(claim: str, cited: Cited, premise: Sequence[Sentence], entailment: float) -> dict[str, float]:
    terms = set(terms_of(claim))
    bounded = min(max(entailment, 0.005), 0.995)
    return {
        "entailment_logit": math.log(bounded / (1 - bounded)),
        "share_of_new_terms": len(new_terms(claim, cited)) / max(len(terms), 1),
        "close_but_not_entailed": closeness_to(claim, premise) * (1 - entailment),
        "first_person": float(bool(_FIRST_PERSON.intersection(words(claim)).difference(cited.words))),
        "question_or_exclamation": {"?": 1.0, "!": 1 - entailment}.get(claim[-1], 0.0),
    }
