"""Checks that need no model. A certain mismatch fails a claim, however sure the entailment model is."""

from collections.abc import Callable, Iterator

from gate.answers.evidence import Cited
from gate.answers.exact.literals import check_literals
from gate.answers.exact.mismatch import Mismatch
from gate.answers.exact.names import check_names
from gate.answers.exact.opposites import check_opposites
from gate.answers.exact.polarity import check_negation
from gate.answers.exact.quantities import check_quantities
from gate.answers.exact.subjects import check_subjects
from gate.answers.prose import Statement

__all__ = ["CHECKS", "Mismatch", "find_mismatches"]

# Each takes the statement, the plain form of its text, and the passages that it cites.
CHECKS: dict[str, Callable[[Statement, str, Cited], Iterator[Mismatch]]] = {
    "quantities": lambda statement, claim, cited: check_quantities(claim, cited, statement.antecedent),
    "literals": lambda statement, claim, cited: check_literals(statement, cited),
    "names": lambda statement, claim, cited: check_names(claim, cited),
    "negation": lambda statement, claim, cited: check_negation(claim, cited),
    "opposites": lambda statement, claim, cited: check_opposites(claim, cited),
    "subjects": lambda statement, claim, cited: check_subjects(claim, cited),
}


def find_mismatches(statement: Statement, claim: str, cited: Cited) -> Iterator[Mismatch]:
    for check in CHECKS.values():
        yield from check(statement, claim, cited)
