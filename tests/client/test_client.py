"""The client against a running server."""

import json
import subprocess
import sys
import threading
import uuid

import pytest

from gate.client import Client, GateError, GateRefused, GateUnavailable
from tests.client.samples import CANTEEN, LEAVE, LEAVE_TEXT, MEALS, MEALS_TEXT, PERMIT, POINTER
from tests.support.samples import policy_text

pytestmark = pytest.mark.server


class Generator:
    def __init__(self, output=None):
        self.calls, self.output = [], output

    def __call__(self, passages):
        self.calls.append([passage.text for passage in passages])
        if isinstance(self.output, Exception):
            raise self.output
        return self.output or passages[0].text


@pytest.fixture
def generate():
    return Generator()


def events(client, request_id):
    return [event["event"] for event in client.trace(request_id)]


def test_an_allow_is_consumed_before_generation_which_sees_only_accepted_passages(either, client):
    def generate(passages):
        assert client.get(request_id).terminal_reason == "downstream_action"
        return [(passage.evidence_id, passage.text) for passage in passages]

    request_id = f"hr:{uuid.uuid4()}@x"
    outcome = either().guard(LEAVE, [CANTEEN, LEAVE_TEXT], generate, request_id=request_id, **PERMIT)
    assert (outcome.allowed, outcome.answer) == (True, [("E2", LEAVE_TEXT)])
    assert outcome.case.closed_at >= outcome.case.created_at


@pytest.mark.parametrize(
    ("question", "passage", "fields", "code"),
    [
        (LEAVE, LEAVE_TEXT, {}, "STOP.PERMISSION_MISSING"),
        (LEAVE, CANTEEN, PERMIT, "STOP.NO_ACCEPTABLE_EVIDENCE"),
        (MEALS, POINTER, PERMIT, "HOLD.INSUFFICIENT_EVIDENCE"),
    ],
)
def test_stop_and_hold_are_return_values(either, generate, question, passage, fields, code):
    outcome = either().guard(question, [passage], generate, **fields)
    assert (outcome.allowed, outcome.answer, outcome.case.reason_code) == (False, None, code)
    assert (outcome.held, outcome.message) == (code.startswith("HOLD"), outcome.case.user_message)
    assert generate.calls == []


def test_a_hold_is_waited_out(either, client, generate):
    case = client.submit(MEALS, [POINTER], **PERMIT)
    later = threading.Timer(0.3, client.observe, [case, [MEALS_TEXT]])
    later.start()
    outcome = either().guard(MEALS, [POINTER], generate, wait=60, request_id=case.request_id, **PERMIT)
    later.join()
    assert (outcome.answer, outcome.case.cycle) == (MEALS_TEXT, 2)


def test_a_wait_that_runs_out_returns_the_hold(either, generate):
    assert either().guard(MEALS, [POINTER], generate, wait=0.2, **PERMIT).held


def test_an_allow_generates_once(client, generate):
    case = client.submit(LEAVE, [LEAVE_TEXT], **PERMIT)
    first, stale, fresh = (client.resume(known, generate) for known in (case, case, case.request_id))
    assert [outcome.allowed for outcome in (first, stale, fresh)] == [True, False, False]
    assert stale.case.judgment == "ALLOW" and stale.message != stale.case.user_message
    assert len(generate.calls) == 1


def test_an_allow_consumed_for_another_action_does_not_generate(client, generate):
    outcome = client.authorize(client.submit(LEAVE, [LEAVE_TEXT], **PERMIT), action="expand_retrieval")
    assert outcome.allowed and client.generate(outcome, generate).answer is None
    assert generate.calls == []


def test_a_withdrawn_case_does_not_generate(either, generate):
    gate = either()
    case = gate.submit(LEAVE, [LEAVE_TEXT], **PERMIT)
    assert gate.withdraw(case.request_id).state == "CLOSED"
    assert not gate.resume(case, generate).allowed


@pytest.mark.parametrize("route", ["/requests", "/consume"])
def test_a_lost_reply_is_retried_safely(either, client, relay, generate, route):
    relay.faults[route] = ["lose"]
    outcome = either(relay.url).guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT)
    assert outcome.allowed and generate.calls == [[LEAVE_TEXT]]
    assert relay.faults[route] == []
    assert events(client, outcome.case.request_id).count("CONSUME") == 1


def test_an_observation_whose_reply_is_lost_counts_once(either, relay):
    relay.faults["/observations"] = ["lose"]
    gate = either(relay.url)
    case = gate.observe(gate.submit(MEALS, [POINTER], **PERMIT), [MEALS_TEXT])
    assert (case.state, case.cycle) == ("ALLOWED", 2)


def test_a_consume_that_outlasts_the_retries_can_be_taken_up_later(client, relay, server_key, generate):
    relay.faults["/consume"] = ["lose"]
    with Client(relay.url, server_key, retries=0) as impatient, pytest.raises(GateUnavailable) as caught:
        impatient.guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT)
    assert generate.calls == []
    lost = caught.value
    assert client.resume(lost.request_id, generate, idempotency_key=lost.idempotency_key).allowed


@pytest.mark.parametrize("route", ["/requests", "/consume"])
@pytest.mark.parametrize(("fault", "error"), [(503, GateUnavailable), (200, GateError), (302, GateError)])
def test_a_broken_gate_raises_and_never_generates(either, relay, generate, route, fault, error):
    relay.faults[route] = [fault]
    with pytest.raises(error):
        either(relay.url, retries=0).guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT)
    assert generate.calls == []


def test_a_busy_gate_is_tried_again(relay, server_key, generate):
    relay.faults["/requests"] = [429, 503]
    with Client(relay.url, server_key) as patient:
        assert patient.guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT).allowed


def test_an_unreachable_gate_raises_and_never_generates(either, dead_url, generate):
    with pytest.raises(GateUnavailable, match="unavailable"):
        either(dead_url, retries=1).guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT)
    assert generate.calls == []


def test_refusals_name_their_cause(client, running, generate):
    with pytest.raises(GateRefused, match="allows_answer") as misspelt:
        client.guard(LEAVE, [{"text": LEAVE_TEXT, "alows_answer": False}], generate, **PERMIT)
    assert misspelt.value.field == "evidence[0].alows_answer"
    taken = client.submit(LEAVE, [LEAVE_TEXT], **PERMIT).request_id
    with pytest.raises(GateRefused, match="409"):
        client.guard(MEALS, [MEALS_TEXT], generate, request_id=taken, **PERMIT)
    with Client(running.url, "sf_wrong") as stranger, pytest.raises(GateRefused, match="401"):
        stranger.guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT)
    assert generate.calls == []


def test_text_from_a_pdf_extractor_gets_through(client, generate):
    outcome = client.guard(LEAVE, [f"{LEAVE_TEXT}\x00\ud800"], generate, **PERMIT)
    assert outcome.answer == f"{LEAVE_TEXT}\ufffd\ufffd"


def test_the_client_does_not_import_django(pytestconfig):
    program = (
        "import sys, gate.client; sys.exit(any(m.startswith(('django', 'langchain')) for m in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=pytestconfig.rootpath).returncode == 0


def test_a_receipt_is_recorded(either, generate):
    gate = either()
    request_id = gate.guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT).case.request_id
    assert gate.receipt(request_id, "Ninety days.", "model-1").answer is None
    assert "RECEIPT" in events(gate, request_id)


@pytest.mark.usefixtures("checked_answers")
class TestWhenThePolicyChecksAnswers:
    def test_a_supported_answer_comes_back_verified(self, either, generate):
        outcome = either().guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT)
        assert outcome.allowed and outcome.answer == outcome.case.answer
        assert "90 days" in outcome.answer and outcome.proof_packet["question"] == LEAVE

    def test_an_unsupported_answer_is_withheld(self, either):
        outcome = either().guard(LEAVE, [LEAVE_TEXT], Generator(LEAVE_TEXT.replace("90", "60")), **PERMIT)
        assert (outcome.allowed, outcome.answer) == (False, None)
        assert outcome.case.reason_code == "STOP.ANSWER_REJECTED"

    def test_a_repeated_consume_does_not_revive_a_case_that_closed_unanswered(self, client, generate):
        case = client.submit(LEAVE, [LEAVE_TEXT], **PERMIT)
        assert client.authorize(case, idempotency_key="k").needs_checking
        client.withdraw(case.request_id)
        assert not client.resume(case, generate, idempotency_key="k").allowed
        assert generate.calls == []

    def test_a_generator_that_fails_closes_the_case(self, either, client):
        request_id = str(uuid.uuid4())
        with pytest.raises(TimeoutError):
            either().guard(LEAVE, [LEAVE_TEXT], Generator(TimeoutError()), request_id=request_id, **PERMIT)
        assert client.get(request_id).fail_reason == "TIMEOUT"


def test_when_the_gate_writes_the_answer_the_generator_is_not_called(running, client, relay, generate):
    claim = {"id": "c1", "text": LEAVE_TEXT, "evidenceIds": ["E1"]}
    contract = json.dumps({"schemaVersion": "v1", "summary": LEAVE_TEXT, "claims": [claim]})
    relay.faults["/completions"] = [
        {"choices": [{"message": {"content": contract}, "finish_reason": "stop"}]},
        400,
    ]
    model = f'[judge]\nurl = "{relay.url}/v1"\napi = "openai"\nmodel = "stand-in"'
    policy = policy_text("[answer]\ngenerate = true", judge="lexical").replace("[judge]", model)
    running.run("policy", "activate", "-", stdin=policy)
    try:
        written, failed = (client.guard(LEAVE, [LEAVE_TEXT], generate, **PERMIT) for _ in range(2))
    finally:
        running.use_policy(judge="lexical")
    assert written.allowed and "90 days" in written.answer
    assert (failed.allowed, failed.case.reason_code, generate.calls) == (False, "STOP.ANSWER_REJECTED", [])
