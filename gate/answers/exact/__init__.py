"""Checks that need no model. A certain finding fails a claim, however sure the entailment model is."""

from itertools import chain

from gate.answers.evidence import Cited
from gate.answers.exact.finding import Finding
from gate.answers.exact.names import check_names
from gate.answers.exact.polarity import check_polarity
from gate.answers.exact.quantities import check_quantities
from gate.answers.exact.subjects import check_subjects

__all__ = ["Finding", "first_mismatch"]


def first_mismatch(claim: str, cited: Cited, antecedent: str = "") -> Finding | None:
    """The first certain finding, or else the first doubt.

    `antecedent` is the sentence that the claim's opening pronoun refers to.
    """
    doubt = None
    for finding in chain(
        check_quantities(claim, cited, antecedent),
        check_names(claim, cited),
        check_polarity(claim, cited),
        check_subjects(claim, cited),
    ):
        if finding.certain:
            return finding
        doubt = doubt or finding
    return doubt
