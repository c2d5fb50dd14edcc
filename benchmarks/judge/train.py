"""Train the local judges: tune the cross-encoders, and then fit the scorers and write their weights.

    python -m benchmarks.judge.train EVALSETS [--scorers-only] [--ablate]

Tuning needs PyTorch 2.13 or later, and takes about three hours of one core with bfloat16 instructions, or
twice that without. The scorers need no PyTorch, and take about 15 minutes.
Afterwards, raise gate.judges.revision.REVISION and renew the fixed outputs with `score --pin`.
"""

import argparse
from pathlib import Path

from benchmarks.judge import fit_answers, fit_conflicts, fit_decisions
from benchmarks.judge.logistic import write_weights
from gate.judges.reader.budget import ResultCache
from gate.judges.reader.judge import ReaderJudge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evalsets", type=Path, help="the folder that holds desk/, field/ and the public sets")
    parser.add_argument("--scorers-only", action="store_true", help="keep the shipped tunings")
    parser.add_argument("--ablate", action="store_true", help="also print what each feature earns")
    args = parser.parse_args()
    if not args.scorers_only:
        from benchmarks.judge import tune  # needs PyTorch

        for step in (tune.tune_multilingual, tune.tune_comparisons, tune.tune_reranker, tune.tune_english):
            step(args.evalsets)
    results = ResultCache(1_000_000)
    decisions = {"decision by words": fit_decisions.fit_wording(args.evalsets)}
    decisions["decision"] = fit_decisions.fit_decision(args.evalsets, decisions, results)
    write_weights("decisions", decisions)
    answered = fit_answers.study_sets(args.evalsets, results)
    answers = {"answer": fit_answers.fit_and_calibrate(answered)}
    write_weights("answers", answers)
    compared = fit_conflicts.study_sets(args.evalsets, ReaderJudge(answers), results)
    write_weights("conflicts", {"conflict": fit_conflicts.fit_and_calibrate(compared)})
    if args.ablate:
        fit_answers.ablate(answered)
        fit_conflicts.ablate(compared)


if __name__ == "__main__":
    main()
