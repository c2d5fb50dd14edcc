"""The llm judge against a stand-in server on loopback, which speaks both protocols."""

import json
import socket

import pytest

from gate.judges import load_judge
from gate.request import Passage, Turn
from tests.judges.asking import ask, policy_with
from tests.judges.model_server import PASSAGE, QUESTION, finding, serving


@pytest.fixture
def server():
    with serving() as stand_in:
        yield stand_in


@pytest.mark.parametrize(
    ("path", "called", "shape"),
    [("", "/api/chat", "format"), ("/v1", "/v1/chat/completions", "response_format")],
)
def test_both_protocols_ask_for_structured_output(server, monkeypatch, path, called, shape):
    monkeypatch.setenv("STOPFIRST_LLM_API_KEY", "sample-key")
    decision = ask(server.policy(path), QUESTION, PASSAGE)
    assert (decision.judgment, decision.evidence[0].quote) == ("ALLOW", "The warranty lasts\n24 months.")
    assert [call[:2] for call in server.calls] == [(called, "Bearer sample-key")] * 2
    assert "scope_mismatch" in json.dumps(server.calls[1][2][shape])


@pytest.mark.parametrize("quote", ["The warranty lasts 36 months.", "", "The", "4 months"])
def test_an_accept_counts_only_with_a_real_quote(server, quote):
    server.reading["P1"] = finding(quote=quote)
    assert ask(server.policy(), QUESTION, PASSAGE).reason_code == "REVIEW.LOW_CONFIDENCE"


@pytest.mark.parametrize(
    "verdict", ["off_topic", "scope_mismatch", "insufficient_detail", "points_elsewhere", "uncertain"]
)
def test_each_verdict_reaches_the_rules(server, verdict):
    server.reading["P1"] = finding(verdict)
    assert ask(server.policy(), QUESTION, PASSAGE).evidence[0].reason == verdict


def test_the_rules_still_find_a_conflict_that_the_model_missed(server):
    server.reading["P2"] = finding(quote="It lasts 12 months.", detail="12 months")
    assert (
        ask(server.policy(), QUESTION, PASSAGE, "It lasts 12 months.").reason_code
        == "STOP.CONFLICTING_EVIDENCE"
    )


def test_a_forbidden_passage_is_never_sent(server):
    decision = ask(server.policy(), QUESTION, {"text": PASSAGE, "allows_answer": False})
    assert decision.reason_code == "STOP.PERMISSION_MISSING"
    assert "24 months" not in json.dumps(server.calls)


@pytest.mark.parametrize("path", ["", "/v1"])
@pytest.mark.parametrize(
    ("fault", "value", "fail_class"),
    [
        ("status", 429, "infra_fail"),
        ("status", 500, "infra_fail"),
        ("status", 503, "infra_fail"),
        ("finish", "length", "parse_fail"),
        ("raw", b"", "parse_fail"),
        ("raw", b"<html>", "parse_fail"),
        ("raw", b'{"choices": []}', "parse_fail"),
        ("decision", "perhaps", "parse_fail"),
        ("reading", "", "parse_fail"),
        ("reading", '{"P1": {"verdict": "ans', "parse_fail"),
        ("reading", "[]", "parse_fail"),
        ("reading", {"conflicts": []}, "parse_fail"),
        ("reading", {"P1": finding("ALLOW"), "conflicts": []}, "parse_fail"),
        ("reading", {"P1": finding(), "conflicts": [{"first": "P1", "second": "P9"}]}, "parse_fail"),
    ],
)
def test_a_fault_holds_the_case(server, path, fault, value, fail_class):
    setattr(server, fault, value)
    case = ask(server.policy(path), QUESTION, PASSAGE).to_dict()
    assert (case["reason_code"], case["fail_class"]) == ("HOLD.JUDGE_UNAVAILABLE", fail_class)


def test_a_server_that_hangs_is_timed_out(server):
    server.hangs = True
    case = ask(server.policy(more='timeout = "1s"'), QUESTION, PASSAGE).to_dict()
    assert (case["reason_code"], case["fail_reason"]) == ("HOLD.JUDGE_UNAVAILABLE", "TIMEOUT")


def test_a_server_that_is_down_is_a_transport_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        policy = policy_with(f'kind = "llm"\nmodel = "m"\nurl = "http://127.0.0.1:{unused.getsockname()[1]}"')
        assert ask(policy, QUESTION, PASSAGE).to_dict()["fail_reason"] == "TRANSPORT_ERROR"


def test_passages_past_the_budget_are_left_uncertain(server):
    server.reading |= {f"P{number}": finding("off_topic") for number in range(1, 41)}
    decision = ask(server.policy(), QUESTION, *[f"Warranty note {n}. " + "word " * 280 for n in range(40)])
    assert len(server.calls[1][2]["messages"][1]["content"]) < 42_000
    assert any(item.unread for item in decision.evidence)
    assert decision.judgment == "HOLD"


@pytest.mark.parametrize(
    ("kind", "scores"), [("question", (0, 0)), ("small_talk", (1, 0)), ("wants_person", (0, 1))]
)
def test_screening_reports_small_talk_and_pleas_for_a_person(server, kind, scores):
    server.kind, policy = kind, server.policy()
    screening = load_judge(policy.judge, policy.thresholds).screen("hello")
    assert (screening.not_a_question, screening.person_requested) == scores


def test_a_follow_up_is_read_with_its_history_which_cannot_be_quoted(server):
    policy, history = server.policy(), [Turn("user", QUESTION), Turn("assistant", "It lasts 36 months.")]
    server.reading["P1"] = finding(quote="It lasts 36 months.")
    judge = load_judge(policy.judge, policy.thresholds)
    (reading,) = judge.read_follow_up("and for chairs?", history, [Passage("E1", PASSAGE)]).passages
    sent = json.loads(server.calls[0][2]["messages"][1]["content"])
    assert [turn["content"] for turn in sent["history"]] == [turn.content for turn in history]
    assert reading.signals.answer_confidence < policy.thresholds.accept


@pytest.mark.models
class TestOnlyWhenTheReaderIsUnsure:
    def test_a_plain_case_makes_no_call(self, server):
        decision = ask(server.policy(more='mode = "uncertain"'), QUESTION, "The warranty lasts 24 months.")
        assert (decision.judgment, server.calls) == ("ALLOW", [])

    def test_only_the_uncertain_passage_is_sent(self, server):
        hedged = "The warranty probably lasts 24 months."
        server.reading["P1"] = finding(quote=hedged)
        decision = ask(server.policy(more='mode = "uncertain"'), QUESTION, "Lunch is at noon.", hedged)
        assert [item.reason for item in decision.evidence] == ["off_topic", "answers"]
        assert "Lunch" not in json.dumps(server.calls)

    @pytest.mark.parametrize(("decision", "judgment"), [("no", "ALLOW"), ("yes", "STOP")])
    def test_another_language_is_read_and_screened(self, server, decision, judgment):
        server.decision, server.reading["P1"] = (
            decision,
            finding(quote="수령 후 14일 이내에 가능합니다", detail="14일"),
        )
        policy = server.policy(more='mode = "uncertain"')
        assert (
            ask(policy, "반품 기간은 며칠입니까?", "반품은 수령 후 14일 이내에 가능합니다.").judgment
            == judgment
        )
