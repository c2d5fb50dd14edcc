"""A fact stays with the group or the thing that the passage states it of."""

import re
from collections.abc import Iterator
from itertools import pairwise

from gate.answers.edits import swaps
from gate.answers.evidence import Cited, Sentence
from gate.answers.exact.mismatch import Mismatch
from gate.answers.wording import clauses, term_of, terms_of
from gate.text.negation import denials
from gate.text.terms import words

_GROUP_ENDINGS = ("s", "staff")
# "These workers" may well be the group that another sentence names.
_DEFINITE = re.compile(r"(?:the|these|those|such|they|their)\b", re.IGNORECASE)


def check_subjects(claim: str, cited: Cited) -> Iterator[Mismatch]:
    if mismatch := _check_group(claim, cited) or _check_kind(claim, cited):
        yield mismatch


def _check_group(claim: str, cited: Cited) -> Mismatch | None:
    """What a passage says of one group must not be moved to another group that it also speaks of."""
    if not any(word.endswith(_GROUP_ENDINGS) for word in words(claim)[:3]):
        return None
    for sentence in cited.premise(claim):
        for swap in swaps(claim, sentence.text)[:1]:
            said, stated = " ".join(swap.claimed), " ".join(swap.stated)
            is_subject = claim.lower().startswith(f"{said} ") and not _DEFINITE.match(sentence.text)
            are_groups = (
                all(name.endswith(_GROUP_ENDINGS) for name in (said, stated)) and not claim[1].isupper()
            )
            if not is_subject or not are_groups or swap.anchor < 3:
                continue
            fact = set(terms_of(claim)) & sentence.terms
            about_them = [other for other in cited.sentences if set(terms_of(said)) <= other.terms]
            if about_them and not any(fact <= other.terms for other in about_them):
                return Mismatch("wording", f"The passage says this of “{stated}”, not of “{said}”.", sentence)
    return None


def _check_kind(claim: str, cited: Cited) -> Mismatch | None:
    """Nor may a fact about standard delivery be moved to express delivery."""
    said = [term_of(word) for word in words(claim)]
    for (kind, thing), written in zip(pairwise(said), pairwise(words(claim)), strict=True):
        if (kind, thing) not in cited.term_pairs or len(terms_of(" ".join(written))) < 2 or kind[0].isdigit():
            continue
        for clause in (claim[start:end] for start, end in clauses(claim)):
            fact = frozenset(terms_of(clause)) - {kind, thing}
            stating = [sentence for sentence in cited.sentences if fact <= sentence.terms]
            if kind not in terms_of(clause) or len(fact) < 2 or not stating:
                continue
            others = [_other_kind(sentence, kind, thing, set(said)) for sentence in stating]
            if all(others):
                explanation = f"The passage says this of “{others[0]}”, not of “{' '.join(written)}”."
                return Mismatch("wording", explanation, stating[0])
    return None


def _other_kind(sentence: Sentence, kind: str, thing: str, claimed: set[str]) -> str | None:
    """The sentence's own subject, if that is another kind of the same thing."""
    if kind in sentence.terms or (sentence.previous and kind in sentence.previous.terms):
        return None
    for first, second in pairwise(words(sentence.text)[:3]):
        if (
            term_of(second) == thing
            and terms_of(first)
            and first.isalpha()
            and term_of(first) not in claimed
            and not denials(first)
        ):
            return f"{first} {second}"
    return None
