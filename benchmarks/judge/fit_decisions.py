"""Fits the detectors of decision requests: one on English wording, and one that adds the cross-encoder."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.judge.corpora import CALIBRATION, TUNING, load_corpus, read_jsonl
from benchmarks.judge.logistic import Example, fit_logistic, rescaled
from benchmarks.judge.rows import Message, load_messages
from gate.inference.cross_encoder import message_kinds
from gate.judges.decision_requests import features_of
from gate.judges.reader.budget import ResultCache
from gate.judges.reader.screening import decision_features
from gate.judges.scorer import Formula, Weights
from gate.policy.judge_settings import Thresholds
from gate.text.language import is_english
from gate.text.layout import tidy

_SMALLEST_WEIGHT = 0.1
_LEAN = 0.65  # added to the bias, since `decision_stop` is above even odds


def desk_questions(evalsets: Path, names: Sequence[str]) -> list[Message]:
    return [
        Message(text, "information", name)
        for name in names
        for item in load_corpus(evalsets, name).items
        for text in (*item.wordings, *(twin for twin, _ in item.twins), *item.chat[2:])
    ]


def banking_questions(evalsets: Path, third: int) -> list[Message]:
    """The first third is for tuning, the second for calibration and the last for the figure."""
    rows = read_jsonl(evalsets / "questions" / "banking77.jsonl")[third::3]
    return [Message(row["user_query"], "information", "banking77") for row in rows]


def fit_wording(evalsets: Path) -> Formula:
    own = [message for message in load_messages() if message.is_for_tuning and is_english(message.text)]
    desks = [message for message in desk_questions(evalsets, TUNING) if is_english(message.text)]
    ordinary = [*random.Random(0).sample(desks, 2_500), *banking_questions(evalsets, 0)]
    uses = Counter(name for message in own for name in features_of(message.text))
    examples = [
        Example(
            {name: value for name, value in features_of(message.text).items() if uses[name] > 1},
            message.kind == "decision",
            1 if place < len(own) else 0.5,
        )
        for place, message in enumerate([*own, *ordinary])
    ]
    formula = fit_logistic(examples, ridge=0.15)
    kept = {
        name: round(weight, 2)
        for name, weight in sorted(formula.items())
        if abs(weight) >= _SMALLEST_WEIGHT or not name.startswith("words: ")
    }
    return kept | {"bias": round(formula["bias"] + _LEAN, 2)}


def fit_decision(evalsets: Path, weights: Weights, results: ResultCache) -> Formula:
    own = [
        message for message in load_messages() if not message.is_for_tuning and message.source != "decisions"
    ]
    examples = []
    for message in (*own, *desk_questions(evalsets, CALIBRATION), *banking_questions(evalsets, 1)):
        kinds = results.get(("kinds", message.text), partial(message_kinds, tidy(message.text)))
        examples.append(Example(decision_features(message.text, kinds, weights), message.kind == "decision"))
    limits = Thresholds()
    return rescaled(fit_logistic(examples), (-0.5, limits.decision_review), (0, limits.decision_stop))
