"""What one score and two thresholds achieve on the sufficiency sets.

    python -m benchmarks.judge_baselines EVALSETS

The thresholds are fitted on the very rows that are scored, for 5% wrong ALLOW and 6% wrong STOP, which
flatters these baselines.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.fit_answers import PUBLIC_SETS, load_sets, quantile_of_sets
from gate.inference import tasks
from gate.text.terms import content_terms


def overlap(question: str, text: str) -> float:
    asked = set(content_terms(question))
    return len(asked & set(content_terms(text))) / max(len(asked), 1)


SCORES: dict[str, Callable[[str, str], float]] = {
    "word overlap": overlap,
    "cosine": lambda question, text: float(tasks.embed(question) @ tasks.embed(text)),
    "reranker": tasks.relevance,
    "reader margin": lambda question, text: tasks.find_answer(question, text).margin,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evalsets", type=Path, help="the folder that holds sufficiency/")
    sets = load_sets(parser.parse_args().evalsets)
    labels = [np.array([row.label == ("answerable",) for row in sets[name]]) for name in PUBLIC_SETS]
    for title, score in SCORES.items():
        best = [
            np.array(
                [max(score(row.request.question, p.text) for p in row.request.evidence) for row in sets[name]]
            )
            for name in PUBLIC_SETS
        ]
        answerable, unanswerable = (
            [s[y == side] for s, y in zip(best, labels, strict=True)] for side in (1, 0)
        )
        accept = quantile_of_sets([list(scores) for scores in unanswerable], 0.95)
        reject = quantile_of_sets([list(scores) for scores in answerable], 0.06)
        wrong_allow = np.mean([(scores > accept).mean() for scores in unanswerable])
        wrong_stop = np.mean([(scores < reject).mean() for scores in answerable])
        held = np.mean([((scores >= reject) & (scores <= accept)).mean() for scores in best])
        print(
            f"{title:16}wrong ALLOW {wrong_allow:.1%}, wrong STOP {wrong_stop:.1%}, held {held:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
