"""The examples and the code in docs/how-to/integrate.md, run as they stand."""

import json
import re
import runpy
import threading

import pytest
from standardwebhooks import Webhook

from reviews import clock
from tests.support.programs import wait_until
from tests.support.server import ROOT

pytestmark = pytest.mark.server

ALLOWED = "ALLOW.SUFFICIENT_EVIDENCE Employees get 90 days of paid parental leave."
MEALS = "ALLOW.SUFFICIENT_EVIDENCE The daily meal allowance is $25."
STOPPED = "STOP.NO_ACCEPTABLE_EVIDENCE"
PRINTS = {
    "client_guard.py": [ALLOWED, STOPPED],
    "client_async.py": [ALLOWED],
    "langgraph_graph.py": ["HOLD.INSUFFICIENT_EVIDENCE", MEALS],
    "llamaindex_engine.py": [ALLOWED, STOPPED],
}


@pytest.fixture(autouse=True)
def _environment(monkeypatch, running, server_key):
    monkeypatch.setenv("STOPFIRST_URL", running.url)
    monkeypatch.setenv("STOPFIRST_API_KEY", server_key)


def run_example(name):
    runpy.run_path(str(ROOT / "docs" / "examples" / name))


def assert_lines(output, starts):
    lines = [line.strip() for line in output.splitlines() if not line.endswith("?")]
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=True)] == starts


@pytest.mark.parametrize("name", PRINTS)
def test_an_example_runs(name, capsys):
    run_example(name)
    assert_lines(capsys.readouterr().out, PRINTS[name])


def test_the_langchain_example_needs_one_review_for_a_question_asked_twice(
    running, client, operator_api, monkeypatch, capsys
):
    running.use_policy('[precedents]\nreuse = "same"', judge="lexical")
    monkeypatch.setenv("STOPFIRST_API_KEY", running.key("readme"))  # precedents stay within an application
    cases, submit = [], type(client).submit
    monkeypatch.setattr(type(client), "submit", lambda *a, **k: cases.append(submit(*a, **k)) or cases[-1])
    example = threading.Thread(target=run_example, args=["langchain_chain.py"], daemon=True)
    example.start()
    (held,) = wait_until(lambda: [case for case in cases if case.state == "HELD"], "the held question")
    added = {"cycle": held.cycle, "evidence": ["The daily meal allowance is $25."], "keep_evidence": True}
    operator_api.post(f"/queue/{held.trace_id}/observations", json=added).raise_for_status()
    example.join(60)
    running.use_policy(judge="lexical")
    assert_lines(capsys.readouterr().out, [ALLOWED, STOPPED, MEALS, f"{MEALS} (by precedent)"])


def test_the_code_in_the_guide_runs(client, capsys):
    names = {}
    for page in ("integrate.md", "use-a-framework.md"):
        text = (ROOT / "docs" / "how-to" / page).read_text("utf-8")
        for block in re.findall(r"```python\n(.*?)```", text, re.S):
            exec(block, names)
    answer = "Employees get 90 days of paid parental leave."
    assert capsys.readouterr().out.splitlines() == [answer]

    now, secret = clock.now(), "whsec_c2FtcGxlLXNlY3JldC1mb3ItdGVzdHM="

    def deliver(kind, data, signed=True):
        body = json.dumps({"type": kind, "timestamp": now.isoformat(), "data": data})
        headers = {"webhook-id": "m1", "webhook-timestamp": str(int(now.timestamp()))}
        headers["webhook-signature"] = Webhook(secret).sign("m1", now, body if signed else "{}")
        return names["receive"](body, headers, secret, client, lambda _: "once")

    case = client.submit(
        "How many days of parental leave do employees get?", [answer], permission_to_answer=True
    )
    assert [deliver("case.left_hold", case.raw, signed) for signed in (False, True, True)] == [400, 204, 204]
    assert deliver("endpoint.test", {"application": "helpdesk"}) == 204
    assert capsys.readouterr().out.splitlines().count("once") == 1
