"""History, feedback, reviewers' replies and tracing, against a running server."""

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from llama_index.core.llms import ChatMessage
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from gate.client import Client, GateRefused, GateUnavailable
from gate.client.langchain import gated
from gate.client.payloads import jsonable, request_body
from tests.client.samples import LEAVE, LEAVE_TEXT, MEALS, MEALS_TEXT, PERMIT, POINTER

pytestmark = pytest.mark.server

TURNS = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "Hello."}]


@pytest.mark.parametrize(
    "history",
    [
        TURNS,
        [("system", "Be brief."), ("human", "hi"), ("ai", "Hello."), ("human", LEAVE)],
        [TURNS[0], {"role": "assistant", "tool_calls": []}, TURNS[1] | {"id": "m2"}],
        [
            SystemMessage("Be brief."),
            HumanMessage([{"type": "text", "text": "hi"}, {"type": "image_url", "image_url": "a.png"}]),
            AIMessage(""),
            ToolMessage("found", tool_call_id="1"),
            AIMessage("Hello."),
        ],
        [ChatMessage(**turn) for turn in TURNS],
    ],
)
def test_history_is_taken_in_each_frameworks_form(history):
    assert request_body(LEAVE, [], {"history": history})["history"] == TURNS


def test_history_that_is_no_list_of_messages_is_refused():
    for history in ("hi", ["hi"]):
        with pytest.raises(TypeError, match="history"):
            request_body(LEAVE, [], {"history": history})


def test_an_adapter_sends_the_last_turns_and_the_gate_takes_them(relay, server_key):
    given = {"question": LEAVE, "documents": [Document(LEAVE_TEXT)], "chat": TURNS * 30}
    with Client(relay.url, server_key) as watched:
        assert gated(watched, str, request=lambda given: PERMIT | {"history": given["chat"]}).invoke(given)[
            "allowed"
        ]
    assert relay.bodies["/requests"][0]["history"] == TURNS * 10


def test_feedback_reaches_the_trace(either):
    gate = either()
    case = gate.submit(LEAVE, [], **PERMIT)
    rated = gate.feedback(case.request_id, "bad", "It is in the handbook.")
    assert (rated.state, rated.queue, rated.precedents) == ("STOPPED", "general", [])
    assert gate.trace(case.request_id)[-1]["data"]["rating"] == "bad"


def test_bytes_are_decoded_in_their_own_encoding():
    text = "Сотрудникам положено 28 дней отпуска в год."
    assert jsonable([text.encode("cp1251"), text.encode()]) == [text, text]


def test_bulky_metadata_is_refused_with_the_option_that_mends_it(client):
    given = {"question": LEAVE, "documents": [Document(LEAVE_TEXT, metadata={"vector": [0.125] * 9_000})]}
    with pytest.raises(GateRefused, match=r"422.*metadata_keys"):
        gated(client, str).invoke(given)


@pytest.fixture
def tracing(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    return exporter


def test_each_judgment_is_a_span_with_a_link_and_none_of_the_users_words(either, running, tracing):
    gate = either()
    with trace.get_tracer("application").start_as_current_span("chat") as chat:
        case = gate.submit(MEALS, [POINTER], **PERMIT)
        gate.authorize(case)
        gate.observe(case, [MEALS_TEXT])
    *spans, _ = tracing.get_finished_spans()
    codes = [span.attributes["stopfirst.reason_code"] for span in spans]
    assert codes == ["HOLD.INSUFFICIENT_EVIDENCE", "ALLOW.SUFFICIENT_EVIDENCE"]
    for span in spans:
        assert span.attributes["stopfirst.case_url"] == f"{running.url}/cases/{case.trace_id}/"
        assert span.parent.span_id == chat.get_span_context().span_id and span.status.is_ok
        assert "meal" not in span.to_json() and case.request_id not in span.to_json()


def test_an_unreachable_gate_is_a_span_with_an_error(either, dead_url, tracing):
    with pytest.raises(GateUnavailable):
        either(dead_url, retries=0).submit(LEAVE, [])
    (span,) = tracing.get_finished_spans()
    assert (span.status.is_ok, span.attributes["error.type"]) == (False, "GateUnavailable")
