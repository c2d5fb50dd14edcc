"""The adapters, with the real frameworks, against a running server."""

import asyncio
import threading
import uuid
from datetime import UTC, date, datetime

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from llama_index.core import get_response_synthesizer
from llama_index.core.llms import MockLLM
from llama_index.core.schema import NodeWithScore, TextNode

from gate.client import Client, GateUnavailable
from gate.client.langchain import gated, preview_tap
from gate.client.langgraph import GateState, answer_node, gate_node, preview_node
from gate.client.llamaindex import GatedSynthesizer, PreviewTap
from tests.client.samples import CANTEEN, LEAVE, LEAVE_TEXT, MEALS, MEALS_TEXT, PERMIT, POINTER

pytestmark = pytest.mark.server


def inputs(question, found):
    return {"question": question, "documents": [(Document(t, metadata=m), score) for t, m, score in found]}


def nodes(found):
    return [NodeWithScore(node=TextNode(text=t, metadata=m), score=score) for t, m, score in found]


def plain(*texts):
    return [(text, {}, None) for text in texts]


def call(runnable, is_async, *arguments):
    return asyncio.run(runnable.ainvoke(*arguments)) if is_async else runnable.invoke(*arguments)


def graph(client, model, **options):
    builder = StateGraph(GateState)
    builder.add_node("gate", gate_node(client, on_allow="generate", **options))
    builder.add_node("generate", lambda state: {"answer": model([d.page_content for d in state["accepted"]])})
    builder.add_node("check", answer_node(client))
    builder.add_edge(START, "gate")
    builder.add_edge("generate", "check")
    return builder.compile(checkpointer=InMemorySaver())


def thread():
    return {"configurable": {"thread_id": str(uuid.uuid4())}}


def ask_langchain(client, model, is_async, question, found, options):
    chain = gated(client, lambda given: model([d.page_content for d in given["documents"]]), **options)
    result = call(chain, is_async, inputs(question, found))
    return result["allowed"], result["answer"], result["case"].raw


def ask_langgraph(client, model, is_async, question, found, options):
    state = call(graph(client, model, **options), is_async, inputs(question, found), thread())
    return state["allowed"], state["answer"], state["case"]


def ask_llamaindex(client, model, is_async, question, found, options):
    async def aget_response(query_str, text_chunks):
        return model(text_chunks)

    inner = get_response_synthesizer(llm=MockLLM())
    inner.get_response, inner.aget_response = lambda query_str, text_chunks: model(text_chunks), aget_response
    wrapper = GatedSynthesizer(client, inner, **options)
    given = (question, nodes(found))
    response = asyncio.run(wrapper.asynthesize(*given)) if is_async else wrapper.synthesize(*given)
    return response.metadata["stopfirst"]["allowed"], str(response), response.metadata["stopfirst"]["case"]


@pytest.fixture
def seen():
    return []


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def is_async(request):
    return request.param


@pytest.fixture(params=[ask_langchain, ask_langgraph, ask_llamaindex])
def ask(request, client, seen, is_async):
    def ask(question, found, *, through=client, says=None, **options):
        def model(texts):
            seen.append(list(texts))
            return says or texts[0]

        return request.param(through, model, is_async, question, found, {"request": PERMIT, **options})

    return ask


def test_the_model_runs_on_an_allow_with_the_accepted_documents_only(ask, seen):
    allowed, answer, case = ask(LEAVE, plain(CANTEEN, LEAVE_TEXT))
    assert (allowed, answer, case["terminal_reason"]) == (True, LEAVE_TEXT, "downstream_action")
    assert seen == [[LEAVE_TEXT]]


def test_the_model_does_not_run_on_a_stop(ask, seen):
    allowed, answer, case = ask(LEAVE, [])
    assert (allowed, answer, case["reason_code"]) == (False, case["user_message"], "STOP.EVIDENCE_MISSING")
    assert seen == []


def test_the_model_does_not_run_when_the_gate_is_unreachable(ask, seen, dead_url):
    with Client(dead_url, "key", retries=0) as unreachable, pytest.raises(GateUnavailable):
        ask(LEAVE, plain(LEAVE_TEXT), through=unreachable)
    assert seen == []


def test_metadata_and_scores_are_sent_and_nothing_is_promoted_by_its_name(ask, relay, server_key):
    metadata = {"id": uuid.UUID(int=7), "day": date(2027, 3, 25), "source": "a.pdf", "allows_answer": False}
    with Client(relay.url, server_key) as watched:
        allowed, _, _ = ask(LEAVE, [(LEAVE_TEXT, metadata, 0.5)], through=watched)
    (sent,) = relay.bodies["/requests"][0]["evidence"]
    assert sent["metadata"] == metadata | {"id": str(uuid.UUID(int=7)), "day": "2027-03-25"}
    assert (allowed, sent["confidence"], sent["source"]) == (True, 0.5, "a.pdf")


def test_an_explicit_mapping_promotes_a_key(ask, seen):
    found = [(LEAVE_TEXT, {"acl": "hr", "until": datetime(2020, 1, 1, tzinfo=UTC)}, None)]
    assert ask(LEAVE, found, promote={"allowed_roles": "acl"})[2]["reason_code"].endswith("SCOPE_VIOLATED")
    assert ask(LEAVE, found, promote={"permission_expires": "until"})[2]["reason_code"].endswith("EXPIRED")
    with pytest.raises(ValueError, match="no metadata key 'alc'"):
        ask(LEAVE, found, promote={"allowed_roles": "alc"})
    assert seen == []


@pytest.mark.usefixtures("checked_answers")
class TestWhenThePolicyChecksAnswers:
    def test_a_supported_answer_comes_back_verified(self, ask):
        allowed, answer, case = ask(LEAVE, plain(LEAVE_TEXT))
        assert (allowed, answer) == (True, case["answer"])

    def test_an_unsupported_answer_is_withheld(self, ask):
        allowed, answer, case = ask(LEAVE, plain(LEAVE_TEXT), says=LEAVE_TEXT.replace("90", "60"))
        assert (allowed, answer, case["reason_code"]) == (False, case["user_message"], "STOP.ANSWER_REJECTED")


def test_options_that_would_be_silently_lost_are_refused(client):
    with pytest.raises(ValueError, match="alows_answer"):
        gated(client, str, promote={"alows_answer": "ok"})
    with pytest.raises(TypeError, match="request="):
        gated(client, str, permission_to_answer=True)


def test_langchain_sends_numpy_scores_chosen_keys_and_fields_from_the_input(relay, server_key):
    found = [(LEAVE_TEXT, {"page": np.int64(3), "vector": np.zeros(9000)}, np.float32(0.25))]
    with Client(relay.url, server_key) as watched:
        chain = gated(
            watched, str, metadata_keys=["page"], request=lambda given: {"requester": given["user"]}
        )
        chain.invoke(inputs(LEAVE, found) | {"user": {"role": "hr"}})
    (body,) = relay.bodies["/requests"]
    assert (body["evidence"][0]["metadata"], body["evidence"][0]["confidence"]) == ({"page": 3}, 0.25)
    assert body["requester"] == {"role": "hr"}


def test_langchain_streams_the_answer_after_the_judgment(client, is_async):
    model = (
        RunnableLambda(lambda given: given["question"])
        | FakeListChatModel(responses=["90"])
        | StrOutputParser()
    )
    chain, given = gated(client, model, request=PERMIT), inputs(LEAVE, plain(LEAVE_TEXT))

    async def collect():
        return [piece async for piece in chain.astream(given)]

    first, *pieces = asyncio.run(collect()) if is_async else chain.stream(given)
    assert first["allowed"] and [piece["answer"] for piece in pieces if piece["answer"]] == ["9", "0"]


@pytest.mark.parametrize("ask_once", [ask_langchain, ask_llamaindex])
def test_a_hold_is_a_result_and_can_be_waited_out(client, seen, is_async, ask_once):
    options = {"request": PERMIT | {"request_id": str(uuid.uuid4())}}
    allowed, _, case = ask_once(client, seen.append, is_async, MEALS, plain(POINTER), options)
    assert (allowed, case["state"], seen) == (False, "HELD", [])
    later = threading.Timer(0.2, client.observe, [client.get(case["request_id"]), [MEALS_TEXT]])
    later.start()
    result = ask_once(client, "".join, is_async, MEALS, plain(POINTER), options | {"wait": 60})
    later.join()
    assert result[:2] == (True, MEALS_TEXT)


def test_langgraph_interrupts_on_a_hold_and_only_the_gate_lets_it_go_on(client, seen, is_async):
    app, config = graph(client, seen.append, request=PERMIT), thread()
    held = call(app, is_async, inputs(MEALS, plain(POINTER)), config)["__interrupt__"][0].value
    for claim in ("ALLOW", True):
        again = call(app, is_async, Command(resume=claim), config)["__interrupt__"][0].value
        assert (again["request_id"], again["state"], seen) == (held["request_id"], "HELD", [])
    client.observe(client.get(held["request_id"]), [{"text": MEALS_TEXT, "source": "travel.pdf"}])
    state = call(app, is_async, Command(resume=True), config)
    assert (state["case"]["request_id"], seen) == (held["request_id"], [[MEALS_TEXT]])
    assert state["accepted"][0].metadata == {"source": "travel.pdf"}


def test_langgraph_ends_when_the_hold_closes_without_an_allow(client, seen):
    app, config = graph(client, seen.append, request=PERMIT), thread()
    client.withdraw(app.invoke(inputs(MEALS, plain(POINTER)), config)["__interrupt__"][0].value["request_id"])
    state = app.invoke(Command(resume=True), config)
    assert (state["allowed"], state["case"]["state"], seen) == (False, "CLOSED", [])


def test_langgraph_replayed_from_an_old_checkpoint_does_not_reuse_the_allow(client, seen):
    app, config = graph(client, seen.append, request=PERMIT), thread()
    first = app.invoke(inputs(LEAVE, plain(LEAVE_TEXT)), config)
    before_gate = next(past for past in app.get_state_history(config) if past.next == ("gate",))
    assert app.invoke(None, before_gate.config)["case"]["request_id"] != first["case"]["request_id"]


def test_llamaindex_streams_a_refusal_and_gates_bare_text(client):
    streaming = GatedSynthesizer(client, get_response_synthesizer(llm=MockLLM(), streaming=True))
    refusal = streaming.synthesize(LEAVE, nodes(plain(LEAVE_TEXT)))
    message = refusal.metadata["stopfirst"]["case"]["user_message"]
    assert ("".join(refusal.response_gen), refusal.source_nodes) == (message, [])
    assert "".join(streaming.get_response(LEAVE, [LEAVE_TEXT])) == message


def tap_langchain(client, found, **options):
    given = inputs(LEAVE, found)
    assert preview_tap(client, **options).invoke(given) is given


def tap_langgraph(client, found, **options):
    builder = StateGraph(GateState).add_node("tap", preview_node(client, **options)).add_edge(START, "tap")
    assert builder.compile().invoke(inputs(LEAVE, found)) == inputs(LEAVE, found)


def tap_llamaindex(client, found, **options):
    given = nodes(found)
    assert PreviewTap(client, **options).postprocess_nodes(given, query_str=LEAVE) is given


@pytest.mark.parametrize("tap", [tap_langchain, tap_langgraph, tap_llamaindex])
def test_a_preview_tap_returns_before_the_gate_replies(relay, server_key, tap):
    relay.open.clear()
    with Client(relay.url, server_key) as watched:
        tap(watched, plain(LEAVE_TEXT), request=PERMIT)
        assert (watched.tap.sent, watched.tap.failed) == (0, 0)
        relay.open.set()
        assert watched.tap.flush(30)
    assert (watched.tap.sent, list(relay.bodies)) == (1, ["/previews"])


@pytest.mark.parametrize("tap", [tap_langchain, tap_langgraph, tap_llamaindex])
def test_a_preview_tap_never_raises(dead_url, tap):
    with Client(dead_url, "key", retries=0) as unreachable:
        tap(unreachable, plain(LEAVE_TEXT))
        tap(unreachable, plain(LEAVE_TEXT), promote={"allowed_roles": "missing"})
    assert unreachable.tap.failed == 2


def test_a_preview_tap_drops_what_it_cannot_keep_up_with(relay, server_key, monkeypatch):
    monkeypatch.setattr("gate.client.tap._MAX_WAITING", 2)
    relay.open.clear()
    with Client(relay.url, server_key) as watched:
        for _ in range(5):
            watched.preview_later(LEAVE, [LEAVE_TEXT])
        relay.open.set()
    assert watched.tap.dropped == 3
