"""What kind of message a question is: a decision request, a pleasantry or a plea for a person."""

from functools import cache, partial

from gate.decision.readings import Screening
from gate.inference.cross_encoder import message_kinds
from gate.inference.languages import language_of
from gate.judges import decision_requests
from gate.judges.reader.budget import ResultCache
from gate.judges.scorer import Features, Weights, probability, sigmoid
from gate.text.layout import tidy

_LONGEST_SMALL_TALK = 200


def decision_features(text: str, kinds: dict[str, float], weights: Weights) -> Features:
    is_english = language_of(text) == "en"
    return {
        "model": kinds["decision"] * is_english,
        "wording": decision_requests.wording_log_odds(text, weights) if is_english else 0,
        "model, other language": kinds["decision"] * (not is_english),
        "other language": not is_english,
    }


def screen(message: str, weights: Weights, results: ResultCache) -> Screening:
    if not language_of(message):
        return Screening(0.0, readable=False)

    @cache
    def kinds(text: str) -> dict[str, float]:
        return results.get(("kinds", text), partial(message_kinds, tidy(text)))

    def decision(text: str) -> float:
        return probability(weights["decision"], decision_features(text, kinds(text), weights))

    def small_talk(kind: str) -> float:
        is_short = len(message) <= _LONGEST_SMALL_TALK
        return sigmoid(kinds(message.strip())[kind]) if is_short else 0.0

    return Screening(
        decision_requests.detect(message, weights, decision),
        not_a_question=small_talk("pleasantry"),
        person_requested=small_talk("person"),
    )
