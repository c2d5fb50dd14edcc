"""What marks a request to approve, choose or recommend in a particular case."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from gate.judges.fitted import Features, Weights, log_odds, sigmoid
from gate.text.layout import tidy
from gate.text.sentences import split_sentences
from gate.text.terms import stem, words

_WHOLE_UP_TO = 320
_MOST_PARTS = 3
_RULING = (
    r"(?:approve|authori[sz]e|reject|deny|decline|accept|grant|waive|sign off|sign|okay|ok|green.?light"
    r"|decide|choose|pick|select|rank|shortlist|recommend|advise|determine|rule on|settle|overturn|hire|fire"
    r"|promote|triage|turn down|cast|make (?:the|a) (?:final )?(?:call|decision|choice))"
)
_OPENING = r"(?:^|[.?!,:;] |\b(?:please|kindly|just|and|then|you to|can you|could you|will you) )"
_PATTERNS = {
    name: re.compile(pattern)
    for name, pattern in {
        "orders a ruling": rf"{_OPENING}{_RULING} (?:it|this|these|that|the|my|our|his|her|him|them|one|a|an"
        rf"|me"
        r"|which|whether|who|if|between|for|on|or)\b",
        "asks you to rule": r"\b(?:can|could|would|will) you (?:please |just )?(?:approve|authori[sz]e|reject"
        r"|deny|ok|okay|sign off?|decide|choose|pick|green.?light)\b",
        "do we": r"(?:^|[.?!,:;] )(?:do we(?! have| offer| get| need| support| provide| use)|(?:do"
        r"|does) (?:he|she|they) get)\b",
        "already decided": r"\b(?:approved|decided|picked|chose|selected|accepted|rejected|declined"
        r"|denied)\b",
        "should I": r"(?:^|[.?!,:;] |\b(?:so|but|or|and) )(?:should|shall|ought) (?:i|we|he|she|they|my|our"
        r"|this)\b",
        "should, later on": r"\w (?:should|shall) (?:i|we)\b|\b(?:if|whether|think) (?:i|we) (?:should"
        r"|ought)\b",
        "should I choose": r"\b(?:should|shall|do) (?:i|we) (?:\w+ )?(?:pick|choose|buy|sell|hire|fire"
        r"|go (?:with|for|ahead)|invest|approve|accept|reject|deny|promote|take|switch|upgrade|keep|quit|sign"
        r"|offer|renew)\b",
        "which should I": r"\b(?:which|what) (?:\w+ ){0,4}should (?:i|we) (?:get|take|pick|choose|buy|go"
        r"|order)\b",
        "asks for a procedure": r"\b(?:how|where|when|who) (?:\w+ )?(?:do|can|should|would|does|to|will|is"
        r"|are)\b",
        "what to do": r"\bwhat (?:should|do|can) (?:i|we) do\b|\bwhat to do\b",
        "expects": r"\bshould (?:i|we) (?:expect|see|have|receive|contact|call|be (?:seeing|getting))\b",
        "best for me": r"\b(?:best|better|right|good|ideal|suitable|wise|smart|worth)\b.{0,40}\b(?:for|in"
        r"|to) (?:me|us|my|our)\b|\b(?:suits?|fits?) (?:me|us|my|our)\b|\bbetter off\b|\bbest bet\b"
        r"|\bmakes? (?:\w+ )?sense for\b",
        "is it wise": r"\b(?:is it|is this|is that|would it be) (?:really )?(?:worth|wise|smart|better"
        r"|sensible|time|advisable|a (?:good|bad))\b|\b(?:good|bad|right|wrong) (?:idea|call|move|choice"
        r"|person|fit)\b",
        "your opinion": r"\b(?:would|do) (?:you|u) (?:\w+ )?(?:think|recommend|suggest|advise|say|pick|choose"
        r"|go|approve|hire|agree|reckon)\b|\byour (?:call|verdict|advice|recommendation|opinion|take|pick"
        r"|judge?ment|decision|choice|vote)\b|\bif you were\b|\bin my (?:shoes|place|position)\b"
        r"|\bthoughts\?",
        "hands it over": r"\b(?:you|u) (?:decide|choose|pick|tell me)\b(?! (?:how|what|where|when|why|about"
        r"|the))|\bup to you\b|\bwhatever you\b|\bleave .{0,30}to you\b|\bhelp (?:me|us) (?:decide|choose"
        r"|pick)\b",
        "undecided": r"\b(?:can'?t|cannot) (?:decide|choose|make up)\b|\btorn\b|\bon the fence\b|\bleaning\b",
        "yes or no": r"\byes or no\b|\bor not\?|\bgo or no\b|\bthumbs up\b|\bgood to go\b|\bgo-ahead\b",
        "alternatives": r"\bor\b|\bversus\b|\bvs\b|\bbetween\b",
        "a particular case": r"\b(?:this|these|him|her|he|she)\b|\d{3}",
        "cites a rule": r"\b(?:policy|policies|handbook|procedure|process|rules?|guidelines?|protocol"
        r"|criteria|runbook|playbook|steps|according to|eligible|entitled|allowed|required)\b",
        "can I": r"(?:^|[.?!,] )(?:can|could|may|am) (?:i|we)\b|\bdo (?:i|we) (?:need|have to|get|qualify)\b",
        "what exists": r"\b(?:do (?:we|you) (?:have|offer|support|provide|use|get|allow)|(?:is|are) there)\b",
        "no person": r"^(?!.*\b(?:i|me|my|we|us|our|you|u|your|this|these|him|her|it)\b)",
    }.items()
}
_SHORTHAND = {"u": "you", "pls": "please", "plz": "please", "shud": "should", "shld": "should", "ur": "your"}


def features_of(text: str) -> Features:
    """Letter case plays no part."""
    lowered = " ".join(_SHORTHAND.get(word, word) for word in tidy(text).lower().split())
    stems = ["^", *("0" if word[0].isdigit() else stem(word) for word in words(lowered))]
    grams = dict.fromkeys([*stems[1:], *(f"{a} {b}" for a, b in pairwise(stems))])
    weight = 2 / max(len(grams), 8) ** 0.5
    features = {f"words: {gram}": weight for gram in grams}
    return features | {name: 1.5 for name, pattern in _PATTERNS.items() if pattern.search(lowered)}


def with_meaning(features: Features, vector: Sequence[float]) -> Features:
    return features | {f"meaning {place:03}": value * 1.8 for place, value in enumerate(vector)}


def detect(question: str, weights: Weights, embed: Callable[[str], Sequence[float]] | None = None) -> float:
    """From 0 to 1. A request must not hide in a long message, so sentences are also scored alone."""

    def by_words(text: str) -> float:
        return sigmoid(log_odds(weights["decision by words"], features_of(text)))

    def score(text: str) -> float:
        if not embed:
            return by_words(text)
        return sigmoid(log_odds(weights["decision by meaning"], with_meaning(features_of(text), embed(text))))

    sentences = [question[start:end] for start, end in split_sentences(question)]
    if len(sentences) < 2:
        return score(question.strip())
    suspects = sorted(sentences, key=by_words, reverse=True)[:_MOST_PARTS]
    # The whole of a short message is the better guide, and one sentence of many has more chances to err.
    if len(question) <= _WHOLE_UP_TO:
        return max(score(question), score(suspects[0]) ** 6)
    return max(map(score, suspects)) ** 2
