"""A baseline for `speed`, run by another interpreter: another version of the gate, or a bare reranker.

It reads a request on each line, and prints the milliseconds that judging it took.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def _bare_reranker() -> Callable[[Any], object]:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(_RERANKER)
    model = AutoModelForSequenceClassification.from_pretrained(_RERANKER)

    def rank(request: Any) -> object:
        texts = [passage["text"] for passage in request["evidence"]]
        pairs = tokenizer(
            [request["user_query"]] * len(texts), texts, padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            return model(**pairs)

    return rank


def _gate() -> Callable[[Any], object]:
    from gate import judge_request

    def judge(request: Any) -> None:
        if (decision := judge_request(request)).facts.failure:
            raise SystemExit(decision.rationale)

    return judge


def main() -> None:
    work = _bare_reranker() if sys.argv[1] == "reranker" else _gate()
    for line in sys.stdin:
        request = json.loads(line)
        started = time.perf_counter()
        work(request)
        print((time.perf_counter() - started) * 1000, flush=True)


if __name__ == "__main__":
    main()
