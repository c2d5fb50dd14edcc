"""`check-answer` and `compare`, as they are run."""

import csv
import json

import pytest

from gate.errors import JudgeError
from stopfirst_site.cli import main

LEAVE = "Employees get 90 days of leave."
UNGATED = [
    {"query": "a", "answered": True, "correct": 1, "hallucination": 0},
    {"query": "=b", "answered": True, "correct": 0, "hallucination": 1},
    {"query": "c", "answered": True, "correct": 0},
    {"query": "d", "answered": True, "answer": "Not graded."},
    {"query": "only here", "answered": True, "correct": 1},
]
GATED = [
    {"query": " D ", "answered": False},
    {"query": "a", "answered": True, "correct": 1},
    {"query": "=b", "answered": False, "correct": 0, "stop_reason": "STOP.NO_ACCEPTABLE_EVIDENCE"},
    {"query": "c", "answered": False, "stop_reason": "STOP.NO_ACCEPTABLE_EVIDENCE"},
    {"query": "a", "answered": True, "correct": 0},
]


@pytest.fixture
def write(tmp_path):
    def write(name, rows):
        text = rows if isinstance(rows, str) else "".join(json.dumps(row) + "\n" for row in rows)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


@pytest.fixture
def compare(write):
    def compare(*options, ungated=UNGATED, gated=GATED):
        return main(
            ["compare", "--traditional", write("a", ungated), "--judgment", write("b", gated), *options]
        )

    return compare


def printed(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_check_answer_takes_prose_and_contracts(write, capsys):
    contract = {
        "schemaVersion": "v1",
        "summary": LEAVE,
        "claims": [{"id": "C", "text": LEAVE, "evidenceIds": ["E1"]}],
    }
    rows = [
        {"id": "x", "claim": LEAVE, "evidence": [LEAVE]},
        {"answer": contract, "evidence": [{"text": LEAVE}]},
    ]
    assert main(["check-answer", write("rows.jsonl", rows)]) == 0
    assert [(row["request_id"], row["supported"]) for row in printed(capsys)] == [
        ("x", True),
        ("row-2", True),
    ]


def test_check_answer_exits_1_for_an_unsupported_row(write, capsys):
    text = f"answer;evidence\n{LEAVE} Managers get 60 days.;{LEAVE}\n{LEAVE};\nThanks!;{LEAVE}\n"
    assert main(["check-answer", write("rows.csv", text)]) == 1
    rows = printed(capsys)
    assert [row["supported"] for row in rows] == [False, False, False]
    assert [claim["problem"] for claim in rows[0]["claims"]] == [None, "number"]


def test_check_answer_names_a_bad_row_and_goes_on(write, capsys):
    rows = [{"evidence": [LEAVE]}, {"answer": LEAVE, "evidence": [LEAVE]}]
    assert main(["check-answer", write("rows.jsonl", rows)]) == 2
    out, err = capsys.readouterr()
    assert json.loads(out)["supported"] is True
    assert "line 1, field answer: is required" in err


def test_check_answer_tells_another_language_from_an_unsupported_claim(write, capsys):
    rows = [{"answer": "Die Mitarbeiter erhalten nicht mehr als 90 Tage Urlaub.", "evidence": [LEAVE]}]
    assert main(["check-answer", write("rows.jsonl", rows)]) == 1
    out, err = capsys.readouterr()
    assert json.loads(out)["fail_reason"] == "UNSUPPORTED_LANGUAGE"
    assert "1 not checked" in err


def test_check_answer_tells_a_missing_model_from_an_unsupported_claim(write, capsys, monkeypatch):
    def missing(premise, hypothesis):
        raise JudgeError("No model.")

    monkeypatch.setattr("gate.answers.checker.model_entails", missing)
    assert (
        main(["check-answer", write("rows.jsonl", [{"answer": "Staff get leave.", "evidence": [LEAVE]}])])
        == 1
    )
    assert [(row["supported"], row["fail_class"]) for row in printed(capsys)] == [(False, "infra_fail")]


def test_compare_measures_the_paired_rows(compare, capsys):
    assert compare("--json") == 0
    (result,) = printed(capsys)
    names = (
        "total",
        "answer_rate",
        "precision_at_answer",
        "hallucination_rate",
        "wrong_but_answered",
        "stop_rate",
    )
    assert [result["traditional"][name] for name in (*names, "ungraded")] == [4, 1, 0.25, 0.25, 2, 0, 1]
    assert [result["judgment"][name] for name in (*names, "ungraded")] == [4, 0.25, 1, None, 0, 0.75, 0]
    assert result["judgment"]["stop_reasons"] == {"STOP.NO_ACCEPTABLE_EVIDENCE": 2, "unstated": 1}
    assert result["unpaired"] == {"traditional": ["only here"], "judgment": ["a"]}


def test_compare_prints_a_table_and_writes_the_report(compare, capsys, tmp_path):
    assert compare("--out", str(tmp_path / "report.csv")) == 0
    out = " ".join(capsys.readouterr().out.split())
    assert "precision_at_answer 0.250 1.000" in out
    assert "only here" in out
    with (tmp_path / "report.csv").open(encoding="utf-8-sig", newline="") as report:
        assert [",".join(row) for row in csv.reader(report)] == [
            "query,trad_answered,trad_correct,trad_hallucination,judg_answered,judg_correct,judg_stop_reason",
            "a,1,1,0,1,1,",
            "'=b,1,0,1,0,0,STOP.NO_ACCEPTABLE_EVIDENCE",
            "c,1,0,,0,,STOP.NO_ACCEPTABLE_EVIDENCE",
            "d,1,,,0,,",
        ]


def test_a_system_that_never_answers_has_no_precision(compare, capsys):
    assert compare(gated="Query,Answered\na,no\n") == 0
    assert "precision_at_answer 1.000 n/a" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("gated", "message"),
    [
        ([{"query": "a"}], "line 1, field answered: is required"),
        ([{"query": "a", "answered": 1, "correct": 0.5}], "field correct"),
        ([{"query": "z", "answered": 1}], "no query in common"),
        ("", "is empty"),
    ],
)
def test_compare_refuses_bad_input(compare, capsys, gated, message):
    assert compare(gated=gated) == 2
    out, err = capsys.readouterr()
    assert (out, message in err) == ("", True)


def test_the_report_never_replaces_an_input(compare, tmp_path):
    assert compare("--out", str(tmp_path / "a")) == 2
    assert "only here" in (tmp_path / "a").read_text()
