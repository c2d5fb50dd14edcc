"""Decides whether one statement follows from the passages that it cites."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gate.answers.asides import without_framing
from gate.answers.entailment import Entails, ask
from gate.answers.evidence import Cited, Sentence
from gate.answers.exact import Mismatch, find_mismatches
from gate.answers.features import claim_features
from gate.answers.prose import Statement
from gate.answers.wording import plain, terms_of
from gate.inference.catalog import ENTAILMENT
from gate.judges.scorer import Features, Formula, probability
from gate.text.layout import tidy
from gate.text.terms import words
from gate.text.values import find_values
from gate.version import __version__

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
THRESHOLD = 0.5
LONGEST_STATEMENT_WORDS = 120  # the model would not read to the end of a longer one
_REVISION = 2  # raise it whenever the same answer could be judged otherwise
_LIKELY = 0.5


@dataclass(frozen=True, slots=True)
class Examination:
    """A `mismatch` fails the statement, or else `features` decide. A verbatim sentence has neither."""

    premise: Sequence[Sentence]
    mismatch: Mismatch | None = None
    features: Features | None = None

    def score(self, formula: Formula) -> float:
        if self.mismatch:
            return 0.0
        return probability(formula, self.features) if self.features else 1.0


@cache
def shipped_formula() -> Formula:
    formula: Formula = json.loads(WEIGHTS_FILE.read_bytes())["formulas"]["support"]
    return formula


def revision() -> str:
    return f"{__version__}.{_REVISION}+{ENTAILMENT.label}"


def verbatim_sentence(statement: Statement, cited: Cited) -> Sentence | None:
    """A sentence that opens with a pronoun may mean something else in the answer than in its passage."""
    return None if statement.antecedent else cited.verbatim(plain(without_framing(statement.text)))


def examine(statement: Statement, cited: Cited, entails: Entails) -> Examination:
    """The model is asked only about statements that are not verbatim and pass the exact checks."""
    if not cited.sentences:
        return Examination((), Mismatch("not_entailed", "The cited passages have no text."))
    if len(words(statement.text)) > LONGEST_STATEMENT_WORDS:
        return Examination((), Mismatch("not_entailed", "The sentence is too long to check."))
    if same := verbatim_sentence(statement, cited):
        return Examination([same])
    claim = plain(without_framing(statement.text))
    claim = tidy(claim) or claim
    if not terms_of(claim):
        return Examination((), Mismatch("not_entailed", "It names nothing that a passage could support."))
    cited = cited.around(claim)
    if mismatch := _first_mismatch(statement, claim, cited, entails):
        return Examination([mismatch.sentence] if mismatch.sentence else cited.premise(claim), mismatch)
    claim = _in_their_units(claim, cited)
    premise = cited.premise(claim)
    inference = ask(entails, " ".join(sentence.text for sentence in premise), claim)
    return Examination(premise, features=claim_features(claim, cited, inference))


def _first_mismatch(statement: Statement, claim: str, cited: Cited, entails: Entails) -> Mismatch | None:
    """The first that is certain, or else the first that the model confirms."""
    suspected = []
    for mismatch in find_mismatches(statement, claim, cited):
        if not mismatch.if_contradictory:
            return mismatch
        suspected.append((mismatch, mismatch.if_contradictory))
    return next((m for m, pair in suspected if ask(entails, *pair).contradiction >= _LIKELY), None)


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
