"""A claim denies what its passage denies, affirms what it affirms, and swaps no word for its opposite."""

import re
from collections.abc import Collection, Iterator

from gate.answers.evidence import Cited, Sentence
from gate.answers.exact.finding import Finding
from gate.answers.wording import clauses, term_of, terms_of, word_set
from gate.text.negation import denials, is_negated
from gate.text.terms import words

_PREFIXED = re.compile(r"\b(?:non-?|un|in|im|ir|il|dis)([a-z]{4,})\b", re.IGNORECASE)
_NO_PREFIX = re.compile(
    r"under|inter|unless|until|uni[tvof]|in(?:clu|form|come|put|side|stall|deed|take|voice)"
    r"|im(?:port|prov|press|plant)|dis(?:cover|count|play|close|charge|patch|ease|solve|miss)",
    re.IGNORECASE,
)
_IMPLIED_DENIAL = re.compile(
    r"\b(?:without|unless|except|exclud(?:es?|ing)|avoid|abolish(?:e[sd])?|remov(?:es?|ed)|lacks?"
    r"|(?:fail|refus)(?:e|e?s|ed)? to|stops?(?= \w+ing)"
    r"|(?:false|untrue|myth|misconception|(?:wrongly|mistakenly) \w+) that)\b",
    re.IGNORECASE,
)
_OPPOSITES = [
    (word_set(first), word_set(second))
    for first, second in (
        ("before prior ahead advance until", "after following"),
        ("above over exceeding", "below under"),
        ("more higher larger greater longer", "less fewer lower smaller shorter"),
        ("most highest largest biggest longest", "least fewest lowest smallest shortest"),
        ("maximum", "minimum"),
        ("earlier earliest", "later latest"),
        ("rise rises rose risen increase increases increased grew raised",
         "fall falls fell fallen decrease decreases decreased declined dropped reduced lowered"),
        ("add adds added", "remove removes removed"),
        ("win wins won", "lose loses lost"),
        ("accept accepts accepted approve approves approved", "reject rejects rejected denied refused"),
        ("enable enables enabled", "disable disables disabled"),
        ("open opens opened", "closed closes"),
        ("mandatory required compulsory must", "optional voluntary"),
        ("internal", "external"),
        ("public publicly", "private privately"),
        ("permanent permanently", "temporary temporarily"),
        ("north northern", "south southern"),
        ("east eastern", "west western"),
        ("gross", "net"),
        ("written writing", "verbal oral verbally orally"),
    )
]  # fmt: skip
# The first says more than the second, so only this direction fails.
_OVERSTATEMENTS = [
    (word_set("must required mandatory"), word_set("may can optionally")),
    (word_set("all every always"), word_set("some most many usually sometimes often unless")),
]
_OBLIGES = word_set("shall should need needs have has require requires only due not cannot")


def check_polarity(claim: str, cited: Cited) -> Iterator[Finding]:
    if finding := _check_negation(claim, cited) or _check_opposites(claim, cited):
        yield finding


def _check_negation(claim: str, cited: Cited) -> Finding | None:
    for clause, sentence in _aligned(claim, cited):
        said = _spelt_out(clause, sentence.terms)
        stated = _spelt_out(sentence.text, terms_of(clause))
        claim_affirms, claim_denies, claim_heads = _polarity(said)
        affirms, denies, heads = _polarity(stated)
        if (claim_heads & affirms) - denies and not (claim_denies & heads) - affirms:
            if not _has_opposite(clause, sentence):
                return Finding("negation", "The claim denies what the passage affirms.", sentence)
        elif (heads & claim_affirms) - affirms and not _has_opposite(clause, sentence):
            denied_elsewhere = _polarity(_spelt_out(claim, sentence.terms))[1] & denies
            if not denied_elsewhere - affirms:
                return Finding("negation", "The claim affirms what the passage denies.", sentence)
    return None


def _check_opposites(claim: str, cited: Cited) -> Finding | None:
    for clause, sentence in _aligned(claim, cited):
        if denials(clause) or denials(sentence.text):
            continue
        nearest = _nearest_clause(clause, sentence)
        if pair := _opposed(clause, nearest, _both_ways()) or _overstated(clause, sentence):
            return Finding(
                "wording", f"The claim says “{pair[0]}” where the passage says “{pair[1]}”.", sentence
            )
    return None


def _aligned(claim: str, cited: Cited) -> Iterator[tuple[str, Sentence]]:
    """Each clause with the sentence that it restates, if there is one."""
    for start, end in clauses(claim):
        clause = claim[start:end]
        sentence = cited.nearest(clause, claim)
        terms = set(terms_of(_spelt_out(clause, sentence.terms)))
        stated = set(terms_of(_spelt_out(sentence.text, terms))) | (sentence.previous or sentence).terms
        if terms and len(terms & stated) >= len(terms) / 2:
            yield clause, sentence


def _spelt_out(text: str, other_terms: Collection[str]) -> str:
    """Write "unpaid" as "not paid" where the other side has "paid"."""

    def spell(found: re.Match[str]) -> str:
        is_prefixed = not _NO_PREFIX.match(found[0]) and term_of(found[0].lower()) not in other_terms
        roots = {term_of(found[1].lower()), term_of(found[1].lower().removesuffix("able"))}
        root = next((root for root in sorted(roots) if root in other_terms), None)
        if not is_prefixed or not root:
            return found[0]
        return f"not {found[1] if root == term_of(found[1].lower()) else found[1][:-4]}"

    return _IMPLIED_DENIAL.sub(lambda found: f"{found[0]} not", _PREFIXED.sub(spell, text))


def _polarity(text: str) -> tuple[set[str], set[str], set[str]]:
    """The terms of affirming clauses, those of denying clauses, and those that a denial bears on directly."""
    affirmed: set[str] = set()
    denied: set[str] = set()
    heads: set[str] = set()
    for start, end in clauses(text):
        clause = text[start:end]
        if not is_negated(clause):
            affirmed.update(terms_of(clause))
            continue
        denied.update(terms_of(clause))
        for first, last in denials(clause):
            after = terms_of(clause[last:].removeprefix(" longer"))[:1]
            is_verdict = len(clause[first:last]) > 7 or clause[first:last].endswith("ed")  # "is banned"
            heads.update(terms_of(clause[:first])[-1:] if is_verdict or not after else after)
            if re.search(r"\bthat(?: |$)", clause[max(first - 5, 0) : last + 11]):  # "not true that …"
                heads.update(terms_of(clause[last:]))
            if after and after[0] in ("allow", term_of("require"), term_of("eligible")):
                heads.update(terms_of(clause[last:])[1:2])
    return affirmed, denied, heads


def _nearest_clause(clause: str, sentence: Sentence) -> str:
    terms = set(terms_of(clause)) - {term_of(word) for pair in _OPPOSITES for side in pair for word in side}
    parts = [sentence.text[start:end] for start, end in clauses(sentence.text)]
    shares = [len(terms & set(terms_of(part))) for part in parts]
    return " ".join(part for part, share in zip(parts, shares, strict=True) if share == max(shares))


def _both_ways() -> list[tuple[frozenset[str], frozenset[str]]]:
    return [*_OPPOSITES, *((second, first) for first, second in _OPPOSITES)]


def _has_opposite(clause: str, sentence: Sentence) -> bool:
    """ "Not open" agrees with "closed"."""
    return bool(_opposed(clause, sentence.text, _both_ways()))


def _overstated(clause: str, sentence: Sentence) -> tuple[str, str] | None:
    pair = _opposed(clause, sentence.text, _OVERSTATEMENTS)
    obliges = pair and pair[0] in _OVERSTATEMENTS[0][0] and _OBLIGES & set(words(sentence.text))
    return None if obliges else pair


def _opposed(
    claim: str, passage: str, pairs: list[tuple[frozenset[str], frozenset[str]]]
) -> tuple[str, str] | None:
    said, stated = set(words(claim)), set(words(passage))
    for first, second in pairs:
        if said & first and stated & second and not said & second and not stated & first:
            return min(said & first), min(stated & second)
    return None
