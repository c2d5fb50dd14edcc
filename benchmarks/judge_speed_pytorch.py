"""The baseline for `judge_speed`: every passage through reranker and reader, in one batch each.

Reads a JSON line of question and passages, and prints the milliseconds that it took.
"""

import json
import sys
import time

import torch
from transformers import AutoModelForQuestionAnswering, AutoModelForSequenceClassification, AutoTokenizer


def main() -> None:
    kinds = (AutoModelForSequenceClassification, AutoModelForQuestionAnswering)
    models = [
        (
            AutoTokenizer.from_pretrained(name, revision=revision),
            kind.from_pretrained(name, revision=revision),
        )
        for kind, name, revision in zip(kinds, sys.argv[1::2], sys.argv[2::2], strict=True)
    ]
    for line in sys.stdin:
        question, texts = json.loads(line)
        started = time.perf_counter()
        with torch.inference_mode():
            for tokenizer, model in models:
                model(
                    **tokenizer(
                        [question] * len(texts), texts, padding=True, truncation=True, return_tensors="pt"
                    )
                )
        print((time.perf_counter() - started) * 1000, flush=True)


if __name__ == "__main__":
    main()
