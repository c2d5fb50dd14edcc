"""The ANSWERING state, generation and receipts, over the API. Every claim here is settled without a model."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jsonschema_rs
import pytest
from django.db import connection
from django.test import Client

from gate.errors import JudgeBusy
from reviews import clock
from reviews.models import Case
from tests.support.fixtures import Api, make_application, use_policy
from tests.support.judge import ANSWERS, KIND, OFF_TOPIC, UNSURE
from tests.support.samples import QUESTION

LEAVE = "Employees get 90 days of leave."
WRONG = "Employees get 60 days of leave."
GENERATE = {"action": "generate_answer"}


def contract(*texts, cites="E1"):
    claims = [{"id": f"C{n}", "text": text, "evidenceIds": [cites]} for n, text in enumerate(texts)]
    return {"schemaVersion": "v1", "summary": LEAVE, "claims": claims}


def submitted(api, *evidence):
    return f"/requests/{api.submit(*evidence)['request_id']}"


def outcome(case):
    return (
        case["state"],
        case["reason_code"],
        case["terminal_reason"],
        case["fail_class"],
        case["fail_reason"],
    )


def rejected(fail_class, fail_reason):
    return "STOPPED", "STOP.ANSWER_REJECTED", "stopped", fail_class, fail_reason


PASSED = ("CLOSED", "ALLOW.SUFFICIENT_EVIDENCE", "downstream_action", None, None)


@pytest.fixture
def answering(api):
    use_policy("[answer]\nproof_packet = true\ntagged_fallback = true")
    path = submitted(api, ANSWERS, OFF_TOPIC)
    consumed = api.post(f"{path}/consume", GENERATE).json()
    assert consumed["case"]["state"] == "ANSWERING"
    jsonschema_rs.validate(
        Client().get("/api/v1/schemas/proof-packet.v1.json").json(), consumed["proof_packet"]
    )
    return path


def test_a_passed_answer_closes_the_case_and_gets_one_try(api, answering):
    case = api.post(f"{answering}/answer", contract(LEAVE)).json()
    assert outcome(case) == PASSED
    assert case["answer"] == api.get(answering).json()["answer"] == f"{LEAVE} [1]\n\nSources:\n[1] Passage E1"
    assert Case.objects.values_list("answer_outcome", "support_ratio", "utilization").get() == (
        "passed",
        1,
        1,
    )
    assert api.post(f"{answering}/answer", contract(LEAVE)).status_code == 409


@pytest.mark.parametrize(
    ("body", "fail_class", "fail_reason"),
    [
        (contract(WRONG), "parse_fail", "VALIDATION_FAIL"),
        (contract(OFF_TOPIC, cites="E2"), "parse_fail", "VALIDATION_FAIL"),
        ({"answer": WRONG}, "parse_fail", "SCHEMA_ERROR"),
        (b"null", "parse_fail", "SCHEMA_ERROR"),
        ({"fail_reason": "TIMEOUT"}, "infra_fail", "TIMEOUT"),
    ],
)
def test_a_failure_is_a_final_stop_whose_text_the_application_never_sees(
    api, answering, body, fail_class, fail_reason
):
    response = api.post(f"{answering}/answer", body)
    assert (response.status_code, outcome(response.json())) == (200, rejected(fail_class, fail_reason))
    assert "answer" not in response.json()
    trace = api.get(f"{answering}/trace")
    assert [event["event"] for event in trace.json()["events"]][-3:] == [
        "ANSWER_CHECK",
        "FINAL_DECISION",
        "RUN_END",
    ]
    assert b"60 days" not in trace.content + response.content
    assert api.post(f"{answering}/answer", contract(LEAVE)).status_code == 409


def test_a_fallback_keeps_withheld_claims_from_the_application(api, answering):
    response = api.post(f"{answering}/answer", contract(LEAVE, LEAVE, LEAVE, WRONG))
    assert outcome(response.json()) == PASSED
    assert "1 claim was withheld" in response.json()["answer"]
    assert b"60 days" not in response.content + api.get(f"{answering}/trace").content
    assert Case.objects.values_list("answer_outcome", "support_ratio").get() == ("fallback", 0.75)


def test_broken_json_and_a_busy_judge_do_not_use_up_the_try(api, answering, monkeypatch):
    def busy(premise, hypothesis):
        raise JudgeBusy

    monkeypatch.setattr("gate.answers.checker.model_entails", busy)
    assert api.post(f"{answering}/answer", b'{"text": ').status_code == 400
    assert api.post(f"{answering}/answer", {"text": "Employees get leave."}).status_code == 503
    assert outcome(api.post(f"{answering}/answer", {"text": LEAVE}).json()) == PASSED


def test_a_late_answer_and_another_applications_are_refused(api, answering):
    assert Api(make_application("other")).post(f"{answering}/answer", {"text": LEAVE}).status_code == 404
    with clock.fixed_at(clock.now() + timedelta(hours=25)):
        assert api.post(f"{answering}/answer", {"text": LEAVE}).json()["code"] == "expired"


@pytest.mark.parametrize("passage", [ANSWERS, UNSURE, OFF_TOPIC])
def test_nothing_is_answered_or_receipted_before_a_consume(api, passage):
    use_policy("[answer]\nproof_packet = true")
    path = submitted(api, passage)
    assert [api.post(f"{path}/{route}", {"text": LEAVE}).status_code for route in ("answer", "receipt")] == [
        409,
        409,
    ]


def test_a_receipt_is_recorded_once_and_never_becomes_the_answer(api):
    path = submitted(api)
    assert api.post(f"{path}/consume", GENERATE).json()["proof_packet"] is None
    assert api.post(f"{path}/answer", {"text": LEAVE}).status_code == 409
    assert api.post(f"{path}/receipt", {"model": "m"}).json()["field"] == "text"
    case = api.post(f"{path}/receipt", {"text": WRONG, "model": "m"}).json()
    assert (outcome(case), "answer" in case) == (PASSED, False)
    event = api.get(f"{path}/trace").json()["events"][-1]
    assert event["event"] == "RECEIPT"
    assert event["data"].items() >= {"text": WRONG, "model": "m", "status": "unverified"}.items()
    assert api.post(f"{path}/receipt", {"text": LEAVE}).status_code == 409


class ModelHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.calls.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.while_writing()
        body = json.dumps({"message": {"content": self.server.content}, "done": True}).encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        with suppress(ConnectionError):  # the gate may have stopped waiting
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


def generate_with(server, timeout="30s"):
    judge = f'{KIND}"\nmodel = "small"\ntimeout = "{timeout}"\nurl = "http://127.0.0.1:{server.server_port}'
    use_policy("[answer]\ngenerate = true", judge=judge)


@pytest.fixture
def model(api):
    """A stand-in for Ollama, which the active policy generates with."""
    with ThreadingHTTPServer(("127.0.0.1", 0), ModelHandler) as server:
        server.calls, server.status, server.content = [], 200, json.dumps(contract(LEAVE))
        server.while_writing = lambda: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        generate_with(server)
        yield server
        server.shutdown()


def test_generation_is_one_call_with_accepted_passages_only(api, model):
    path = submitted(api, ANSWERS, OFF_TOPIC)
    assert model.calls == []
    first, again = (
        api.post(f"{path}/consume", GENERATE, **{"Idempotency-Key": "k"}).json() for _ in range(2)
    )
    assert (outcome(first["case"]), first) == (PASSED, again)
    assert first["case"]["answer"].startswith(LEAVE)
    assert api.post(f"{path}/consume", GENERATE).status_code == 409
    (call,) = model.calls
    sent = json.loads(call["messages"][1]["content"])
    assert (sent["question"], [item["excerpt"] for item in sent["evidence"]]) == (QUESTION, [ANSWERS])


def test_only_an_allow_consumed_for_an_answer_reaches_the_model(api, model):
    for passage in (UNSURE, OFF_TOPIC):
        assert api.post(f"{submitted(api, passage)}/consume", GENERATE).status_code == 409
    assert api.post(f"{submitted(api)}/consume", {"action": "other"}).status_code == 200
    assert model.calls == []


@pytest.mark.parametrize(
    ("fault", "fail_class", "fail_reason"),
    [
        ({"status": 500}, "infra_fail", "TRANSPORT_ERROR"),
        ({"while_writing": lambda: time.sleep(3)}, "infra_fail", "TIMEOUT"),
        ({"content": "Ninety days."}, "parse_fail", "SCHEMA_ERROR"),
        ({"content": '{"fail_reason": "TIMEOUT"}'}, "parse_fail", "SCHEMA_ERROR"),
        ({"content": json.dumps(contract(WRONG))}, "parse_fail", "VALIDATION_FAIL"),
    ],
)
def test_a_failed_generation_spends_the_allow_and_is_not_retried(api, model, fault, fail_class, fail_reason):
    vars(model).update(fault)
    generate_with(model, "2s" if fail_reason == "TIMEOUT" else "30s")
    path = submitted(api)
    assert outcome(api.post(f"{path}/consume", GENERATE).json()["case"]) == rejected(fail_class, fail_reason)
    assert api.post(f"{path}/consume", GENERATE).status_code == 409
    assert len(model.calls) == 1


def in_thread(call, *args, **options):
    try:
        return call(*args, **options).json()
    finally:
        connection.close()


def test_a_retry_during_generation_waits_for_the_same_reply(transactional_db, api, model):
    model.while_writing = lambda: time.sleep(0.5)
    path, key = f"{submitted(api)}/consume", {"Idempotency-Key": "k"}
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: in_thread(api.post, path, GENERATE, **key), range(2))
    assert (first, len(model.calls)) == (second, 1)
    assert "answer" in first["case"]


def test_a_case_withdrawn_during_generation_gets_no_answer(transactional_db, api, model):
    path = submitted(api)
    model.while_writing = lambda: in_thread(api.post, f"{path}/withdraw")
    case = api.post(f"{path}/consume", GENERATE).json()["case"]
    assert (case["terminal_reason"], "answer" in case) == ("manual_close", False)


@pytest.mark.parametrize(("claim", "completeness"), [(LEAVE, 2 / 3), (WRONG, None)])
def test_completeness_is_recorded_for_successful_answers(api, claim, completeness):
    use_policy("[answer]\nproof_packet = true")
    path = f"/requests/{api.submit(user_query='What is the leave of employees in Berlin?')['request_id']}"
    api.post(f"{path}/consume", GENERATE)
    api.post(f"{path}/answer", contract(claim))
    assert Case.objects.get().completeness == completeness


def test_a_rejected_answer_is_final_even_for_a_retried_consume_and_is_not_echoed(api):
    use_policy("[answer]\nproof_packet = true")
    path, key = submitted(api), {"Idempotency-Key": "k"}
    assert (
        api.post(f"{path}/consume", GENERATE, **key).json()
        == api.post(f"{path}/consume", GENERATE, **key).json()
    )
    assert api.post(f"{path}/answer", {WRONG: 1}).json()["fail_reason"] == "SCHEMA_ERROR"
    assert api.post(f"{path}/consume", GENERATE, **key).status_code == 409
    assert "60 days" not in api.get(f"{path}/trace").content.decode()
