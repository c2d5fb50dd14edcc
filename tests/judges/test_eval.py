import argparse
import json

import pytest

from gate.errors import InvalidInput
from gate.evaluation.rates import rate_of
from reviews.management.offline import eval as command

QUESTION = "How long is the notice period?"
ALLOWED, STOPPED, HELD = (
    "The notice period is 14 days.",
    "Lunch is at noon.",
    "The notice period is probably 14 days.",
)


@pytest.fixture
def run(tmp_path, capsys):
    policy = tmp_path / "policy.toml"
    policy.write_text('[hold]\ntimeout = "1h"\n[judge]\nkind = "lexical"\n')

    def run_eval(files, *options):
        for name, rows in files.items():
            lines = [
                {"id": f"row{n}", "user_query": QUESTION, "evidence": e, "label": label}
                for n, (label, *e) in enumerate(rows)
            ]
            (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        status = command.run(
            parser.parse_args([*(str(tmp_path / name) for name in files), "--policy", str(policy), *options])
        )
        return status, *capsys.readouterr()

    return run_eval


MIXED = [("answerable", ALLOWED), ("answerable", STOPPED), ("unanswerable", ALLOWED)] + [
    ("unanswerable", HELD)
] * 3


def test_the_three_figures_and_their_mean_over_sets(run):
    perfect = [("answerable", ALLOWED), ("unanswerable", STOPPED)]
    status, out, _ = run({"a.jsonl": MIXED, "b.jsonl": perfect}, "--json")
    report = json.loads(out)
    assert status == 0
    assert [report["sets"][0][name]["share"] for name in ("wrong_allow", "wrong_stop", "held")] == [
        0.25,
        0.5,
        0.5,
    ]
    assert {name: rate["share"] for name, rate in report["mean"].items()} == {
        "wrong_allow": 0.125,
        "wrong_stop": 0.25,
        "held": 0.25,
        "answerable_allowed": 0.75,
    }
    assert [miss["request_id"] for miss in report["worst_misses"]] == ["row2", "row1"]
    assert report["reason_codes"]["REVIEW.LOW_CONFIDENCE"] == {"unanswerable": 3}


def test_a_wider_band_holds_more(run):
    points = json.loads(run({"a.jsonl": MIXED}, "--json")[1])["tradeoff"]
    held = [point["figures"]["held"]["share"] for point in points]
    assert held == sorted(held)
    assert held[0] < held[-1]


def test_conflicts_and_listed_outcomes(run):
    rows = [
        ("conflicting", ALLOWED, "The notice period is 30 days."),
        ("consistent", ALLOWED),
        (["STOP", "REVIEW"], HELD),
    ]
    (figures,) = json.loads(run({"a.jsonl": rows}, "--json")[1])["sets"]
    assert [figures[name]["share"] for name in ("conflicts_found", "false_conflicts", "as_expected")] == [
        1,
        0,
        1,
    ]


def test_the_report_for_people_and_the_plot(run, tmp_path):
    _, out, _ = run({"a.jsonl": MIXED}, "--plot", str(tmp_path / "plot.html"))
    for part in ("wrong ALLOW", "4.6-69.9%", "Reason codes", "Worst misses", "Errors against share held"):
        assert part in out
    assert "Held for a person" in (tmp_path / "plot.html").read_text(encoding="utf-8")


def test_a_bad_label_is_named_and_the_other_rows_are_scored(run):
    status, out, err = run({"a.jsonl": [("answerable", ALLOWED), ("maybe", ALLOWED)]}, "--json")
    assert (status, json.loads(out)["sets"][0]["rows"]) == (2, 1)
    assert "line 2, field label: must be one of answerable" in err


def test_a_file_without_labels_is_refused(run):
    with pytest.raises(InvalidInput, match="has no labelled row"):
        run({"a.jsonl": [(None, ALLOWED)]})


def test_no_errors_in_a_small_sample_still_leave_doubt():
    assert rate_of([False] * 20).high == pytest.approx(0.161, abs=0.001)


def test_figures_are_broken_down_by_intent_hint(run, tmp_path):
    rows = [
        {"user_query": QUESTION, "evidence": [passage], "label": "answerable", "intent_hint": hint}
        for hint, passage in (("how_to", ALLOWED), ("how_to", STOPPED), ("keyword", ALLOWED))
    ]
    (tmp_path / "hints.jsonl").write_text("\n".join(map(json.dumps, rows)))
    hints = json.loads(run({}, str(tmp_path / "hints.jsonl"), "--json")[1])["intent_hints"]
    assert {hint: figures["answerable_allowed"]["share"] for hint, figures in hints.items()} == {
        "how_to": 0.5,
        "keyword": 1,
    }
    assert "how_to" in run({}, str(tmp_path / "hints.jsonl"))[1]
