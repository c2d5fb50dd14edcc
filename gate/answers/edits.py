"""How a claim differs, word by word, from the sentence that it restates."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from gate.answers.wording import term_of, terms_of
from gate.text.terms import STOP_WORDS, words

_LONGEST_SWAP = 3


@dataclass(frozen=True, slots=True)
class Swap:
    claimed: tuple[str, ...]
    stated: tuple[str, ...]
    anchor: int  # how many unchanged words stand on its two sides


def swaps(claim: str, sentence: str) -> list[Swap]:
    """Places where the claim has a few new words instead of a few of the sentence's own."""
    said, stated = words(claim), words(sentence)
    steps = SequenceMatcher(
        None, [*map(term_of, said)], [*map(term_of, stated)], autojunk=False
    ).get_opcodes()
    in_claim, in_sentence = set(terms_of(claim)), set(terms_of(sentence))
    found = []
    for place, (kind, start, end, first, last) in enumerate(steps):
        if kind != "replace":
            continue
        if place == 0:  # the sentence may open long before the claim does
            first = max(first, last - max(end - start, 2))
        if place == len(steps) - 1:
            last = min(last, first + max(end - start, _LONGEST_SWAP))
        new = tuple(w for w in said[start:end] if w not in STOP_WORDS and term_of(w) not in in_sentence)
        old = tuple(w for w in stated[first:last] if w not in STOP_WORDS and term_of(w) not in in_claim)
        if not new or not old or max(end - start, last - first) > _LONGEST_SWAP:
            continue
        left = start - steps[place - 1][1] if place else 0
        right = steps[place + 1][2] - end if place + 1 < len(steps) else 0
        found.append(Swap(new, old, left + right))
    return found
