"""What model servers refuse, send back and sit behind, on a stand-in that follows their documentation."""

import json
import ssl
from email.utils import formatdate

import pytest
import trustme

from tests.judges.asking import ask
from tests.judges.model_server import PASSAGE, QUESTION, finding, serving

VERDICT = json.dumps({"P1": finding(), "conflicts": []})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("gate.judges.llm.chat._refused_parameters", {})
    with serving() as stand_in:
        yield stand_in


def judged(server, path="/v1", more=""):
    return ask(server.policy(path, more), QUESTION, PASSAGE).to_dict()


def reasoning_model(body):
    if "max_tokens" in body:
        return {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}
    if "temperature" in body:
        return {"message": "Unsupported value: 'temperature' does not support 0 with this model."}
    return None


def azure(body):
    schema = json.dumps(body["response_format"])
    if "minItems" in schema or "maxItems" in schema:
        return {"message": "Invalid schema: 'maxItems' is not permitted."}
    if (
        schema.count('"type"') - 1 > 100 + 2
    ):  # each property has a type, and so do the root and a list's items
        return {"message": "Invalid schema: more than 100 parameters."}
    return None


def test_a_reasoning_model_needs_no_setting_and_has_room_to_think(server):
    server.objection = reasoning_model
    assert judged(server)["judgment"] == "ALLOW"
    *refused, screening, reading = (body for _, _, body in server.calls)
    assert len(refused) == 2
    assert min(screening["max_completion_tokens"], reading["max_completion_tokens"]) >= 25_000


@pytest.mark.parametrize(
    "error", ["model 'm' has no chat template", {"message": "model 'm' has no chat template"}]
)
def test_the_servers_own_reason_is_passed_on(server, error):
    server.objection = lambda body: error
    assert "HTTP 400: model 'm' has no chat template" in judged(server)["rationale"]
    assert len(server.calls) == 1


def test_the_reason_holds_neither_the_key_nor_the_askers_words(server, monkeypatch):
    monkeypatch.setenv("STOPFIRST_LLM_API_KEY", "sample-key")
    server.objection = lambda body: f"sample-key may not send {body['messages'][1]['content']}"
    rationale = judged(server)["rationale"]
    assert "[key] may not send" in rationale and "warranty" not in rationale


@pytest.mark.parametrize(
    ("content", "judgment"),
    [
        (f'Perhaps {{"P1": 1}} fits.\n</think>\n{VERDICT}', "ALLOW"),
        (f"<think>Hm.</think>```json\n{VERDICT}\n```", "ALLOW"),
        (f"Here is my verdict:\n{VERDICT}\nI hope this helps.", "ALLOW"),
        (f"<think>It might be {VERDICT}", "HOLD"),
        (f"<think>It might be {VERDICT}</think>I cannot tell.", "HOLD"),
        (f"Either {VERDICT} or {VERDICT.replace('answers', 'off_topic')}", "HOLD"),
    ],
)
def test_one_verdict_is_found_after_thinking_or_prose(server, content, judgment):
    server.reading = content
    assert judged(server)["judgment"] == judgment


@pytest.mark.parametrize(
    "choice",
    [{"message": {"content": None, "refusal": "I can't help."}}, {"finish_reason": "content_filter"}],
)
def test_a_refusal_is_reported_as_one(server, choice):
    server.raw = json.dumps({"choices": [choice]}).encode()
    case = judged(server)
    assert case["reason_code"] == "HOLD.JUDGE_UNAVAILABLE" and "refused the request" in case["rationale"]


@pytest.mark.parametrize(
    ("pauses", "judgment", "calls"),
    [
        (["0.1"], "ALLOW", 3),
        ([formatdate(0, usegmt=True)], "ALLOW", 3),
        (["9"], "HOLD", 1),
        (["3600"], "HOLD", 1),
        (["soon"], "HOLD", 1),
        (["0"] * 5, "HOLD", 3),
    ],
)
def test_a_short_retry_after_is_waited_out_within_the_timeout(server, pauses, judgment, calls):
    server.busy_for = list(pauses)
    assert (judged(server, more='timeout = "8s"')["judgment"], len(server.calls)) == (judgment, calls)


def test_ollama_gets_one_context_size_and_may_not_truncate(server):
    ask(server.policy(""), QUESTION, PASSAGE + " 保修条款。" * 8_000)
    bodies = [body for _, _, body in server.calls]
    assert len(bodies) == 2
    assert len({body["options"]["num_ctx"] for body in bodies}) == 1
    assert all(body["truncate"] is False and body["shift"] is False for body in bodies)
    assert len(bodies[1]["messages"][1]["content"].encode()) < 42_000


@pytest.mark.parametrize("count", [1, 24, 25, 100])
def test_azure_takes_the_address_the_key_and_the_schema(server, monkeypatch, count):
    monkeypatch.setenv("STOPFIRST_LLM_API_KEY", "sample-key")
    findings = {f"P{n}": finding("answers" if n == 1 else "off_topic") for n in range(1, count + 1)}
    if count > 24:
        findings = {"findings": [{"key": key, **found} for key, found in findings.items()]}
    server.objection, server.reading = azure, findings | {"conflicts": []}
    policy = server.policy("/openai/deployments/m?api-version=2024-10-21")
    decision = ask(policy, QUESTION, PASSAGE, *[f"Note {n}." for n in range(count - 1)])
    path, _, body = server.calls[1]
    assert decision.judgment == "ALLOW"
    assert path == "/openai/deployments/m/chat/completions?api-version=2024-10-21"
    assert body["response_format"]["json_schema"]["schema"]["required"] == list(server.reading)
    assert server.last_headers["api-key"] == "sample-key"


def test_a_private_certificate_authority_is_trusted_only_once_it_is_named(monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with serving(tls) as server:
        assert "certificate was refused" in judged(server)["rationale"]
        monkeypatch.setenv("STOPFIRST_LLM_CA_FILE", str(tmp_path / "ca.pem"))
        assert "STOPFIRST_LLM_CA_FILE must name" in judged(server)["rationale"]
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        assert judged(server)["judgment"] == "ALLOW"


def test_calls_go_through_the_proxy_that_is_named_and_no_other(server, monkeypatch):
    with serving() as proxy:
        address = f"http://127.0.0.1:{proxy.server_port}"
        monkeypatch.setenv("HTTP_PROXY", address)
        assert (judged(server)["judgment"], proxy.calls) == ("ALLOW", [])
        monkeypatch.setenv("STOPFIRST_LLM_PROXY", address)
        assert (judged(server)["judgment"], len(server.calls)) == ("ALLOW", 2)
        assert proxy.calls[0][0] == f"http://127.0.0.1:{server.server_port}/v1/chat/completions"
