"""Score the whole gate, under the starter policy, on rows that nothing was fitted to.

    python -m benchmarks.judge.score EVALSETS [--only PART ...] [--lexical] [--pin]

The sufficiency sets are the exception: the answer scorer is fitted on them, so they are cross-validated.
Targets, as wrong ALLOW / wrong STOP / held / answerable allowed: English desks 6 / 7 / 25 / 68%, field
10 / 7 / 20 / 75%, other languages 8 / 10 / 35 / 55%, sufficiency 6 / 7 / 35%. Strict: 2% wrong ALLOW.
Conflicts: 70% found, and 3% of answerable desk rows flagged.
Decision requests: 90% stopped, and 0.5% of desk questions.
"""

import argparse
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.judge import fit_answers
from benchmarks.judge.corpora import CALIBRATION, HELD_OUT, OWN_DATA, load_corpus
from benchmarks.judge.fit_decisions import banking_questions, desk_questions
from benchmarks.judge.fixed_outputs import FIXED_OUTPUTS, current_outputs
from benchmarks.judge.rows import FOLDS, Message, Row, load_messages, load_rows
from benchmarks.judge.sets import conflicting_desk_rows, desk_set, half, sufficiency_sets
from gate import judge_request
from gate.decision.decide import decide
from gate.evaluation.rates import rate_of
from gate.evaluation.scoring import Figures, Scored, figures_by_hint, figures_of, mean_figures
from gate.evaluation.tradeoff import tradeoff
from gate.judges import Judge
from gate.judges.lexical import LexicalJudge
from gate.judges.reader.budget import ResultCache
from gate.judges.reader.judge import ReaderJudge
from gate.judges.scope import CHECKS
from gate.judges.scorer import shipped_weights
from gate.judges.similarity import SAME_QUESTION_FROM, same_question
from gate.policy import reasons, starter_policy

_STRICT = (0.85, 0.9, 0.95)
_results = ResultCache(1_000_000)


def _print(name: str, figures: Figures) -> None:
    print(
        f"{name:24}",
        "; ".join(f"{key.replace('_', ' ')} {rate}" for key, rate in figures.items()),
        flush=True,
    )


@dataclass(frozen=True)
class Scoring:
    evalsets: Path
    judge: Judge

    def judged(self, rows: Iterable[Row], judge: Judge | None = None) -> list[Scored]:
        return [Scored(r.request, r.label, judge_request(r.request, judge=judge or self.judge)) for r in rows]

    def desks(self) -> None:
        sets = {name: self.judged(desk_set(self.evalsets, name)) for name in HELD_OUT}
        english = [row for name in HELD_OUT[:2] for row in sets[name]]
        for name, rows in (sets | {"English desks": english}).items():
            _print(name, figures_of(rows))
        for hint, figures in figures_by_hint(english).items():
            _print(f"  {hint}", figures)
        policy = starter_policy()
        for point in tradeoff([english], policy):
            _print(f"  from {point.uncertain} and {point.accept}", point.figures)
        for accept in _STRICT:
            strict = replace(policy, thresholds=replace(policy.thresholds, accept=accept))
            again = [replace(r, decision=decide(r.request, strict, r.decision.facts)) for r in english]
            _print(f"  accept = {accept}", figures_of(again))
        answerable = [row for rows in sets.values() for row in rows if row.label == ("answerable",)]
        codes = (reasons.CONFLICTING_EVIDENCE, reasons.POSSIBLE_CONFLICT)
        print(
            "Answerable rows held or stopped as conflicts:",
            rate_of(row.finding in codes for row in answerable),
        )

    def field(self) -> None:
        files = {name: load_rows(self.evalsets / "field" / f"{name}.jsonl") for name in ("support", "chat")}
        _print(
            "support and chat",
            figures_of(self.judged(r for f in files.values() for r in half(f, for_fitting=False))),
        )
        for name in ("xquad", "cross_language"):
            _print(name, figures_of(self.judged(load_rows(self.evalsets / "field" / f"{name}.jsonl"))))
        _print("workplace-unseen", figures_of(self.judged(load_rows(OWN_DATA / "workplace-unseen.jsonl"))))

    def sufficiency(self) -> None:
        judges = [self.judge] * FOLDS
        if isinstance(self.judge, ReaderJudge):
            studied = fit_answers.study_sets(self.evalsets, _results)
            fits = (fit_answers.fit_and_calibrate([r for r in studied if r.fold != f]) for f in range(FOLDS))
            judges = [ReaderJudge({**shipped_weights(), "answer": formula}, _results) for formula in fits]
        sets = {
            name: [self.judged([row], judges[row.fold])[0] for row in rows]
            for name, rows in sufficiency_sets(self.evalsets).items()
        }
        for name, rows in sets.items():
            _print(name, figures_of(rows))
        _print("mean", mean_figures(sets.values()))

    def conflicts(self) -> None:
        for name in ("ramdocs", "qacc"):
            rows = half(load_rows(self.evalsets / "conflict" / f"{name}.jsonl"), for_fitting=False)
            _print(name, figures_of(self.judged(rows)))
        made = [conflicting_desk_rows(self.evalsets, name) for name in HELD_OUT[:2]]
        for kind in made[0]:
            _print(
                f"desk chunks, {kind}", figures_of(self.judged(row for sets in made for row in sets[kind]))
            )

    def messages(self) -> None:
        kept = [message for message in load_messages() if not message.is_for_tuning]
        groups: dict[str, Sequence[Message]] = {
            "decision requests": [m for m in kept if m.source == "decisions" and m.kind == "decision"],
            "their look-alikes": [m for m in kept if m.source == "decisions" and m.kind != "decision"],
            "in other languages": [
                m for m in kept if len(m.source) == 2 and m.source != "en" and m.kind == "decision"
            ],
            "desk questions": desk_questions(self.evalsets, HELD_OUT),
            "banking77": banking_questions(self.evalsets, 2),
            **{kind: [m for m in kept if m.kind == kind] for kind in ("pleasantry", "person")},
        }
        limits = starter_policy().thresholds
        for name, messages in groups.items():
            found = [self.judge.screen(message.text) for message in messages]
            scores = [screening.decision_request for screening in found]
            rates = {
                "stopped": rate_of(score >= limits.decision_stop for score in scores),
                "stopped or reviewed": rate_of(score >= limits.decision_review for score in scores),
                "small talk": rate_of(max(s.not_a_question, s.person_requested) >= 0.5 for s in found),
            }
            _print(f"{name} ({len(found)})", {key: rate for key, rate in rates.items() if rate})

    def rewordings(self) -> None:
        items = [item for name in HELD_OUT for item in load_corpus(self.evalsets, name).items]
        pairs = {
            "rewordings matched": [
                (item.wordings[0], other) for item in items for other in item.wordings[1:]
            ],
            "twins matched": [(item.wordings[0], twin) for item in items for twin, _ in item.twins],
        }
        for name, listed in pairs.items():
            print(name, rate_of(same_question(*pair) >= SAME_QUESTION_FROM for pair in listed))

    def scope(self) -> None:
        """What each check of scope earns. This is an ablation, so it uses the calibration rows."""
        rows = [row for name in CALIBRATION[:2] for row in desk_set(self.evalsets, name)]
        for left_out in ("nothing", *CHECKS):
            judge = ReaderJudge(None, _results, [check for check in CHECKS if check != left_out])
            _print(f"desks less {left_out}", figures_of(self.judged(rows, judge)))
            sets = (self.judged(listed, judge) for listed in sufficiency_sets(self.evalsets).values())
            _print("  sufficiency", mean_figures(sets))


_PARTS: dict[str, Callable[[Scoring], None]] = {
    part.__name__: part
    for part in (
        *(Scoring.desks, Scoring.field, Scoring.sufficiency, Scoring.conflicts),
        *(Scoring.messages, Scoring.rewordings, Scoring.scope),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("evalsets", type=Path, help="the folder that holds desk/, field/ and the public sets")
    parser.add_argument("--only", nargs="+", choices=list(_PARTS), default=list(_PARTS))
    parser.add_argument("--lexical", action="store_true", help="score the lexical judge")
    parser.add_argument("--pin", action="store_true", help="only renew the outputs that guard the revision")
    args = parser.parse_args()
    if args.pin:
        FIXED_OUTPUTS.write_text(json.dumps(current_outputs(), indent=1) + "\n", encoding="utf-8")
        return
    scoring = Scoring(args.evalsets, LexicalJudge() if args.lexical else ReaderJudge(results=_results))
    for name in args.only:
        _PARTS[name](scoring)


if __name__ == "__main__":
    main()
