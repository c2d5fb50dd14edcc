import sys
import threading

import pytest

from gate.errors import InvalidInput
from gate.judges import PassageReading, Reading, Screening, Signals
from gate.policy.judge_settings import parse_judge_settings, parse_thresholds
from tests.judges.asking import ask, policy_with

release = threading.Event()
called = []


class Agreeable:
    revision = "7"

    def screen(self, question):
        return Screening(0.0)

    def read(self, question, passages):
        return Reading(tuple(PassageReading(p.evidence_id, Signals(1, 1, 1, 0), (0, 2)) for p in passages))


class Hanging(Agreeable):
    def read(self, question, passages):
        release.wait(10)


class Exiting(Agreeable):
    def screen(self, question):
        sys.exit(1)


def not_a_judge():
    called.append(True)


def ask_plugin(name):
    return ask(policy_with(f'kind = "{__name__}:{name}"\ntimeout = "1s"'), "Who?", "Ann.")


def test_a_plugin_judges_and_is_recorded():
    decision = ask_plugin("Agreeable")
    assert (decision.judgment, decision.facts.judge, decision.facts.revision) == (
        "ALLOW",
        f"{__name__}:Agreeable",
        "7",
    )


def test_a_plugin_that_hangs_is_timed_out():
    assert ask_plugin("Hanging").to_dict()["fail_reason"] == "TIMEOUT"
    release.set()


@pytest.mark.parametrize(
    ("name", "advice"),
    [("Missing", "Could not import"), ("not_a_judge", "is no judge"), ("Exiting", "SystemExit")],
)
def test_a_broken_plugin_holds_the_case_and_says_why(name, advice):
    decision = ask_plugin(name)
    assert decision.reason_code == "HOLD.JUDGE_UNAVAILABLE"
    assert advice in decision.rationale
    assert not called


@pytest.mark.parametrize(
    ("table", "field"),
    [
        ({"kind": "raeder"}, "judge.kind"),
        ({"kind": 3}, "judge.kind"),
        ({"kind": "llm"}, "judge.model"),
        ({"url": "localhost:11434"}, "judge.url"),
        ({"url": "http://127.0.0.1:port"}, "judge.url"),
        ({"url": "https://me:secret@example.com/v1"}, "judge.url"),
        ({"api_key": "secret"}, "judge.api_key"),
        ({"mode": "some"}, "judge.mode"),
        ({"timeout": "1h"}, "judge.timeout"),
    ],
)
def test_bad_judge_settings_are_refused_by_name(table, field):
    with pytest.raises(InvalidInput) as refusal:
        parse_judge_settings(table)
    assert refusal.value.field == field
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "table", [{"uncertain": 0.9}, {"accept": 0.1}, {"accept": 0}, {"conflict_review": 0.95}]
)
def test_thresholds_must_be_in_range_and_in_order(table):
    with pytest.raises(InvalidInput) as refusal:
        parse_thresholds(table)
    assert refusal.value.field == f"thresholds.{next(iter(table))}"
