"""The one question that the final judge asks a model."""

from collections.abc import Callable
from typing import Protocol

from gate.errors import JudgeError


class Inference(Protocol):
    @property
    def entailment(self) -> float: ...

    @property
    def contradiction(self) -> float: ...


Entails = Callable[[str, str], Inference]
"""Takes a premise and a hypothesis."""


def ask(entails: Entails, premise: str, hypothesis: str) -> Inference:
    inference = entails(premise, hypothesis)
    if not (0 <= inference.entailment <= 1 and 0 <= inference.contradiction <= 1):
        raise JudgeError("the entailment model returned no probability")
    return inference


def model_entails(premise: str, hypothesis: str) -> Inference:
    from gate.inference.tasks import entailment  # ONNX Runtime loads only when a claim needs it

    return entailment(premise, hypothesis)
