"""How well the Gaps page groups questions, by meaning and by words.

python -m benchmarks.gaps FOLDER...

Each folder has a questions.jsonl. A row has `ask`, several wordings of one question, and `twin`, a question
that looks like the first wording and asks something else.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import combinations
from pathlib import Path

import numpy as np

from gate.judges.similarity import embed_question
from reviews.analytics.grouping import MIN_COSINE, leaders_by_meaning, leaders_by_words
from reviews.management.console import print_table

_KINDS = ("Rewordings joined", "Look-alikes joined", "Other questions joined")
_embed = cache(embed_question)


def _by_meaning(min_cosine: float, questions: Sequence[str]) -> list[int]:
    return leaders_by_meaning(np.array([_embed(question) for question in questions], np.float32), min_cosine)


def _shares(folders: Sequence[Path], group: Callable[[Sequence[str]], list[int]]) -> list[str]:
    """Of each kind of pair, the share that ends up in one group."""
    pairs: Counter[tuple[str, bool]] = Counter()
    for folder in folders:
        rows = map(json.loads, (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines())
        asked = [(n, q == row["twin"], q) for n, row in enumerate(rows) for q in (*row["ask"], row["twin"])]
        leaders = group([question for _, _, question in asked])
        for (first, a), (second, b) in combinations(zip(asked, leaders, strict=True), 2):
            pairs[_KINDS[2 if first[0] != second[0] else first[1] or second[1]], a == b] += 1
    totals = {kind: pairs[kind, True] + pairs[kind, False] for kind in _KINDS}
    return [f"{pairs[kind, True] / total:.1%} of {total:,}" for kind, total in totals.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cosine", nargs="+", type=float, default=[MIN_COSINE])
    args = parser.parse_args()
    methods = {"By words": leaders_by_words} | {
        f"By meaning, from {cosine}": partial(_by_meaning, cosine) for cosine in args.cosine
    }
    print_table(["Grouping", *_KINDS], [[name, *_shares(args.folders, f)] for name, f in methods.items()])


if __name__ == "__main__":
    main()
