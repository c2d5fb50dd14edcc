"""Train the local judges: tune the cross-encoder, and then fit the scorers and write their weights.

    python -m benchmarks.judge.train EVALSETS [--scorers-only] [--ablate]

Tuning needs PyTorch, and takes about 90 minutes of one core. The scorers take about 10 minutes without it.
Afterwards, raise gate.judges.revision.REVISION and renew the fixed outputs with `score --pin`.
"""

import argparse
from pathlib import Path

from benchmarks.judge import fit_answers, fit_conflicts, fit_decisions
from benchmarks.judge.logistic import write_weights
from gate.inference.catalog import CROSS_ENCODER, ENGLISH_CROSS_ENCODER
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

        tune.tune_answers(args.evalsets, CROSS_ENCODER.tuning_files["answers"])
        tune.tune_english(args.evalsets, ENGLISH_CROSS_ENCODER.tuning_files["english"])
        tune.tune_comparisons(args.evalsets, CROSS_ENCODER.tuning_files["comparisons"])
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
