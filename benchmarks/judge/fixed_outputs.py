"""The local judges' signals on the everyday cases, which are pinned for each revision."""

from typing import Any

from benchmarks.judge.corpora import OWN_DATA
from benchmarks.judge.rows import load_rows
from gate.judges import Judge
from gate.judges.lexical import LexicalJudge
from gate.judges.reader.judge import ReaderJudge

FIXED_OUTPUTS = OWN_DATA / "fixed-outputs.json"


def outputs_of(judge: Judge) -> dict[str, Any]:
    scores = {}
    for row in load_rows(OWN_DATA / "everyday.jsonl"):
        question, name = row.request.question, row.request.request_id
        scores[name] = judge.screen(question).decision_request
        for item in judge.read(question, row.request.evidence).passages:
            scores[f"{name} {item.evidence_id}"] = item.signals.answer_confidence or 0
    return {"revision": judge.revision, "scores": {name: round(score, 3) for name, score in scores.items()}}


def current_outputs() -> dict[str, Any]:
    return {judge.name: outputs_of(judge) for judge in (LexicalJudge(), ReaderJudge())}
