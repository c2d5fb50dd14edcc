"""Model calls for one request: counted against a fixed budget, and remembered across requests."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from gate.inference import cross_encoder, tasks
from gate.inference.catalog import CROSS_ENCODER, ENGLISH_CROSS_ENCODER, ENGLISH_RERANKER, SPAN_READER, Model
from gate.inference.sessions import MAX_TOKENS, model_threads
from gate.inference.turns import run_side_by_side

REQUEST_BUDGET = 26_000
"""In tokens through the multilingual cross-encoder: about three seconds on two cores."""

_COST_PER_TOKEN = {CROSS_ENCODER: 1, ENGLISH_RERANKER: 0.6, ENGLISH_CROSS_ENCODER: 1.5, SPAN_READER: 2}
_TOKENS_PER_CALL = 12
_BYTES_PER_TOKEN = 4

_Item = TypeVar("_Item")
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

    def each(
        self, work: Callable[[_Item, "Budget"], _Result], items: Sequence[_Item]
    ) -> list[_Result | None]:
        """The work's result for each item, or None where the budget ran out.

        Threads first fill the cache. The items are then charged in order, so timing never changes a result.
        """
        if len(items) > 1 and (threads := model_threads()) > 1:
            run_side_by_side(partial(Budget(self._cache, self.left)._attempt, work), items, threads)
        return [self._attempt(work, item) for item in items]

    def _attempt(self, work: Callable[[_Item, "Budget"], _Result], item: _Item) -> _Result | None:
        try:
            return work(item, self)
        except OutOfBudget:
            return None

    def match(
        self, model: Model, question: str, text: str, stop_below: float = -math.inf
    ) -> cross_encoder.Match:
        work = partial(cross_encoder.match, model, question, text, stop_below)
        return self._spend(model, f"match from {stop_below}", work, question, text)

    def answer_margin(self, question: str, text: str) -> float:
        return self._spend(
            SPAN_READER, "answer", partial(tasks.answer_margin, question, text), question, text
        )

    def disagreement(self, model: Model, *texts: str) -> float:
        return self._spend(model, "disagreement", partial(cross_encoder.disagreement, model, *texts), *texts)

    def _spend(self, model: Model, task: str, work: Callable[[], _Result], *texts: str) -> _Result:
        tokens = min(len("".join(texts).encode(errors="replace")) // _BYTES_PER_TOKEN, MAX_TOKENS)
        cost = round((tokens + _TOKENS_PER_CALL) * _COST_PER_TOKEN[model])
        if cost > self.left:
            raise OutOfBudget
        self.left -= cost
        return self._cache.get((model.name, task, *texts), work)
