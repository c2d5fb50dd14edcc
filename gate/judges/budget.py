"""Model calls for one request: counted against a fixed budget, and remembered across requests."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar

from gate.inference import tasks
from gate.inference.catalog import EMBEDDER, ENTAILMENT, LARGE_READER, READER, RERANKER, Model
from gate.inference.sessions import MAX_TOKENS

REQUEST_BUDGET = 34_000
"""In reranker tokens: about four seconds on two cores."""

_COST_PER_TOKEN = {RERANKER: 1, EMBEDDER: 1, READER: 4, ENTAILMENT: 4, LARGE_READER: 8}
_TOKENS_PER_CALL = 12

_Result = TypeVar("_Result")


class OutOfBudget(Exception):
    pass


class Memory:
    """Recent results, keyed by digest, so that no user's text outlives its request."""

    def __init__(self, size: int = 20_000) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._results: OrderedDict[bytes, Any] = OrderedDict()

    def clear(self) -> None:
        with self._lock:
            self._results.clear()

    def recall(self, inputs: tuple[str, ...], work: Callable[[], _Result]) -> _Result:
        key = hashlib.blake2b(repr(inputs).encode(errors="replace"), digest_size=16).digest()
        with self._lock:
            result: _Result | None = self._results.pop(key, None)
        if result is None:
            result = work()
        with self._lock:
            self._results[key] = result
            if len(self._results) > self._size:
                self._results.popitem(last=False)
        return result


class Budget:
    """A remembered result is charged too, so that a request's outcome never depends on earlier ones."""

    def __init__(self, memory: Memory, total: int = REQUEST_BUDGET) -> None:
        self._memory = memory
        self.left = total

    def relevance(self, question: str, text: str) -> float:
        return self._spend(RERANKER, question, text, lambda: tasks.relevance(question, text))

    def answer(self, question: str, text: str, model: Model) -> tasks.Answer:
        return self._spend(model, question, text, lambda: tasks.find_answer(question, text, model))

    def entailment(self, premise: str, statement: str) -> tasks.Entailment:
        return self._spend(ENTAILMENT, premise, statement, lambda: tasks.entailment(premise, statement))

    def similarity(self, first: str, second: str) -> float:
        def cosine() -> float:
            # The first text is the question, which every passage is compared with.
            return float(
                self._memory.recall((EMBEDDER.name, first), lambda: tasks.embed(first)) @ tasks.embed(second)
            )

        return self._spend(EMBEDDER, first, second, cosine)

    def _spend(self, model: Model, first: str, second: str, work: Callable[[], _Result]) -> _Result:
        tokens = min(tasks.count_tokens(f"{first} {second}", model), MAX_TOKENS) + _TOKENS_PER_CALL
        cost = tokens * _COST_PER_TOKEN[model]
        if cost > self.left:
            raise OutOfBudget
        self.left -= cost
        return self._memory.recall((model.name, first, second), work)
