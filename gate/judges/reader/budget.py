"""Model calls for one request: counted against a fixed budget, and remembered across requests."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from gate.inference import cross_encoder, tasks
from gate.inference.sessions import MAX_TOKENS

REQUEST_BUDGET = 26_000
"""In tokens through the whole cross-encoder: about three seconds on two cores."""

_COST_PER_TOKEN = {"match": 1, "english": 1, "embedding": 1, "disagreement": 1, "answer": 2, "entailment": 2}
_TOKENS_PER_CALL = 12
_BYTES_PER_TOKEN = 4

_Result = TypeVar("_Result")


class OutOfBudget(Exception):
    pass


class ResultCache:
    """Recent results, keyed by digest, so that no user's text outlives its request."""

    def __init__(self, size: int = 20_000) -> None:
        self._size = size
        self._lock = threading.Lock()
        self._results: OrderedDict[bytes, Any] = OrderedDict()

    def clear(self) -> None:
        with self._lock:
            self._results.clear()

    def get(self, inputs: tuple[str, ...], work: Callable[[], _Result]) -> _Result:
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

    def __init__(self, cache: ResultCache, total: int = REQUEST_BUDGET) -> None:
        self._cache = cache
        self.left = total

    def match(self, question: str, text: str, stop_below: float) -> cross_encoder.Match:
        work = partial(cross_encoder.match, question, text, stop_below=stop_below)
        return self._spend("match", work, question, text, str(stop_below))

    def answer(self, question: str, text: str) -> tasks.Answer:
        return self._spend("answer", partial(tasks.find_answer, question, text), question, text)

    def english_score(self, *texts: str) -> float:
        return self._spend("english", partial(cross_encoder.english_score, *texts), *texts)

    def similarity(self, question: str, text: str) -> float:
        """A cosine. Each text's embedding is remembered by itself, since passages come back often."""
        first, second = (self._spend("embedding", partial(tasks.embed, one), one) for one in (question, text))
        return float(first @ second)

    def disagreement(self, *texts: str) -> float:
        return self._spend("disagreement", partial(cross_encoder.disagreement, *texts), *texts)

    def entailment(self, *texts: str) -> tasks.Entailment:
        return self._spend("entailment", partial(tasks.entailment, *texts), *texts)

    def _spend(self, task: str, work: Callable[[], _Result], *inputs: str) -> _Result:
        tokens = min(len("".join(inputs).encode(errors="replace")) // _BYTES_PER_TOKEN, MAX_TOKENS)
        cost = (tokens + _TOKENS_PER_CALL) * _COST_PER_TOKEN[task]
        if cost > self.left:
            raise OutOfBudget
        self.left -= cost
        return self._cache.get((task, *inputs), work)
