"""No stream of any adapter carries a word that the gate has not passed. The frameworks are the real ones."""

import asyncio
import uuid
from typing import Annotated, TypedDict, get_args

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_stream_writer
from langgraph.func import task
from langgraph.graph import END, START, StateGraph, add_messages
from langgraph.pregel import Pregel
from langgraph.types import Command, StreamMode
from llama_index.core import Settings, SummaryIndex, get_response_synthesizer
from llama_index.core.chat_engine import CondenseQuestionChatEngine
from llama_index.core.llms import CompletionResponse, MockLLM
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import TextNode
from pydantic import BaseModel

from gate.client.langchain import gated
from gate.client.langgraph import GateState, answer_node, gate_node
from gate.client.llamaindex import GatedSynthesizer
from tests.client.samples import LEAVE, LEAVE_TEXT, MEALS, MEALS_TEXT, PERMIT, POINTER

pytestmark = pytest.mark.server

INVENTED = "Zanzibar"
UNSUPPORTED = f"Employees get 60 days of paid parental leave in {INVENTED}."
GRAPH_MODES = get_args(StreamMode)


def question(text=LEAVE, passage=LEAVE_TEXT):
    return {"question": text, "documents": [Document(passage)]}


def thread():
    return {"configurable": {"thread_id": str(uuid.uuid4())}}


def chat_model(says):
    return GenericFakeChatModel(messages=iter([says]))


def collect(stream):
    async def drain():
        return [piece async for piece in stream]

    return asyncio.run(drain()) if hasattr(stream, "__aiter__") else list(stream)


class Tokens(BaseCallbackHandler):
    """The way that chat front ends stream."""

    def __init__(self):
        self.heard = []

    def on_llm_new_token(self, token, **_):
        self.heard.append(token)

    def on_llm_end(self, response, **_):
        self.heard.append(response)


def heard_by_callback(runnable, given, config):
    tokens = Tokens()
    return [runnable.invoke(given, config | {"callbacks": [tokens]}), tokens.heard]


def graph_stream(method, mode):
    return lambda app, *given: collect(getattr(app, method)(*given, stream_mode=mode, subgraphs=True))


RUNNABLE_STREAMS = {
    "stream": lambda runnable, *given: collect(runnable.stream(*given)),
    "astream": lambda runnable, *given: collect(runnable.astream(*given)),
    "events-v1": lambda runnable, *given: collect(runnable.astream_events(*given, version="v1")),
    "events-v2": lambda runnable, *given: collect(runnable.astream_events(*given, version="v2")),
    "log": lambda runnable, *given: collect(runnable.astream_log(*given)),
    "callback": heard_by_callback,
}
# One run streams all of a graph's modes at once.
GRAPH_STREAMS = RUNNABLE_STREAMS | {
    "every-mode": graph_stream("stream", list(GRAPH_MODES)),
    "every-mode-async": graph_stream("astream", list(GRAPH_MODES)),
}
if hasattr(Pregel, "stream_events"):
    GRAPH_STREAMS["events-v3"] = lambda app, *given: list(app.stream_events(*given, version="v3"))


class ChatState(GateState):
    messages: Annotated[list, add_messages]


def talkative(says):
    """A node that lets its words out in every way that it can."""

    @task
    def echo(message):
        return message.content

    def generate(state):
        message = chat_model(says).invoke("hello")
        echo(message).result()
        get_stream_writer()(message.content)
        return {"answer": message.content, "messages": [message]}

    return generate


def as_subgraph(generate):
    return StateGraph(ChatState).add_node("write", generate).add_edge(START, "write").compile()


def gate_only(client, schema=ChatState, on_allow="generate"):
    builder = StateGraph(schema).add_node("gate", gate_node(client, on_allow=on_allow, request=PERMIT))
    return builder.add_edge(START, "gate")


def wrapped(client, generate):
    return gate_only(client).add_node("generate", answer_node(client, generate)).compile(InMemorySaver())


def checked_afterwards(client, generate):
    builder = gate_only(client).add_node("generate", generate).add_node("check", answer_node(client))
    return builder.add_edge("generate", "check").compile(InMemorySaver())


def chain_in_a_node(client, generate):
    chain = gated(client, as_subgraph(generate) | (lambda state: state["answer"]), request=PERMIT)
    node = chain | (lambda result: {"answer": result["answer"], "case": result["case"].raw})
    return StateGraph(ChatState).add_node("chain", node).add_edge(START, "chain").compile(InMemorySaver())


def around(inner, schema=ChatState):
    return StateGraph(schema).add_node("inner", inner).add_edge(START, "inner")


def nested(build, depth=1):
    def outermost(client, generate):
        builder = build(client, generate).builder
        for _ in range(depth):
            builder = around(builder.compile())
        return builder.compile(InMemorySaver())

    return outermost


def called_from_a_function(client, generate):
    inner = wrapped(client, generate).builder.compile()
    return around(lambda state: inner.invoke(state)).compile(InMemorySaver())


def gate_in_a_subgraph(client, generate):
    builder = around(gate_only(client, on_allow=END).compile()).add_node("generate", generate)
    builder.add_node("check", answer_node(client)).add_edge("generate", "check")
    builder.add_conditional_edges("inner", lambda state: "generate" if state["allowed"] else END)
    return builder.compile(InMemorySaver())


def checked_by_the_parent(client, generate):
    builder = around(gate_only(client).add_node("generate", generate).compile())
    return builder.add_node("check", answer_node(client)).add_edge("inner", "check").compile(InMemorySaver())


def wrapped_a_step_later(client, generate):
    builder = gate_only(client, on_allow="prepare").add_node("prepare", lambda state: {})
    builder.add_node("generate", answer_node(client, generate)).add_edge("prepare", "generate")
    return builder.compile(InMemorySaver())


def quote(state):
    return {"answer": state["accepted"][0].page_content}


GRAPHS = {
    "wrapped": wrapped,
    "wrapped-subgraph": lambda client, generate: wrapped(client, as_subgraph(generate)),
    "checked-afterwards": checked_afterwards,
    "subgraph-checked-afterwards": lambda client, generate: checked_afterwards(client, as_subgraph(generate)),
    "chain-in-a-node": chain_in_a_node,
    "nested": nested(wrapped),
    "nested-checked-afterwards": nested(checked_afterwards),
    "gate-in-a-subgraph": gate_in_a_subgraph,
    "checked-by-the-parent": checked_by_the_parent,
}
CHAINS = {
    "piped": lambda says: (lambda given: given["question"]) | chat_model(says) | StrOutputParser(),
    "called": lambda says: RunnableLambda(lambda given: chat_model(says).invoke(given["question"])),
}


class Scripted(MockLLM):
    says: str = ""
    prompts: list = []

    def complete(self, prompt, formatted=False, **_):
        self.prompts.append(prompt)
        return CompletionResponse(text=self.says)

    def stream_complete(self, prompt, formatted=False, **_):
        self.prompts.append(prompt)
        return (CompletionResponse(text=self.says, delta=letter) for letter in self.says)


def llm_saying(says):
    llm = Scripted()
    llm.says, llm.prompts = says, []
    return llm


def query_engine(client, llm, metadata=None, request=PERMIT, **options):
    index = SummaryIndex([TextNode(text=LEAVE_TEXT, metadata=metadata or {})])
    inner = get_response_synthesizer(llm=llm, **options)
    return RetrieverQueryEngine(index.as_retriever(), GatedSynthesizer(client, inner, request=request))


def chat_pieces(engine, method):
    chat = CondenseQuestionChatEngine.from_defaults(
        engine, llm=MockLLM(), memory=ChatMemoryBuffer.from_defaults()
    )

    async def ask():
        response = await getattr(chat, method)(LEAVE)
        return [str(response)] if method == "achat" else [p async for p in response.async_response_gen()]

    if method.startswith("a"):
        return asyncio.run(ask())
    return [str(chat.chat(LEAVE))] if method == "chat" else list(chat.stream_chat(LEAVE).response_gen)


CHAT_METHODS = ["chat", "achat", "stream_chat", "astream_chat"]


@pytest.mark.usefixtures("checked_answers")
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::DeprecationWarning")
class TestWhenThePolicyChecksAnswers:
    @pytest.mark.parametrize("mode", RUNNABLE_STREAMS)
    @pytest.mark.parametrize("shape", CHAINS)
    def test_a_chain_streams_no_word_of_a_rejected_answer(self, client, shape, mode):
        chain = gated(client, CHAINS[shape](UNSUPPORTED), request=PERMIT)
        streamed = repr(RUNNABLE_STREAMS[mode](chain, question(), {}))
        assert "STOP.ANSWER_REJECTED" in streamed
        assert INVENTED not in streamed

    @pytest.mark.parametrize("mode", GRAPH_STREAMS)
    @pytest.mark.parametrize("shape", GRAPHS)
    def test_a_graph_streams_no_word_of_a_rejected_answer(self, client, shape, mode):
        app, config = GRAPHS[shape](client, talkative(UNSUPPORTED)), thread()
        streamed = repr(GRAPH_STREAMS[mode](app, question(), config))
        state = app.get_state(config).values
        assert state["case"]["reason_code"] == "STOP.ANSWER_REJECTED"
        assert INVENTED not in streamed + repr(state)

    @pytest.mark.parametrize(
        "build",
        [wrapped, checked_afterwards, gate_in_a_subgraph, checked_by_the_parent, wrapped_a_step_later],
    )
    def test_a_graph_ends_its_stream_with_the_verified_answer(self, client, build):
        *_, state = build(client, talkative(LEAVE_TEXT)).stream(question(), thread(), stream_mode="values")
        assert (
            state["allowed"] and state["answer"] == state["case"]["answer"] == state["messages"][-1].content
        )

    def test_a_wrapped_generator_leaves_no_draft_in_any_checkpoint(self, client):
        app, config = wrapped(client, lambda state: {"messages": [("ai", UNSUPPORTED)]}), thread()
        ((message, _),) = app.stream(question(), config, stream_mode="messages")
        assert message.content == app.get_state(config).values["case"]["user_message"]
        assert INVENTED not in repr(list(app.checkpointer.list(None)))

    @pytest.mark.parametrize(("durability", "is_stored"), [("async", True), ("exit", False)])
    def test_a_draft_checked_afterwards_is_stored_unless_the_run_saves_at_its_end(
        self, client, durability, is_stored
    ):
        app = checked_afterwards(client, talkative(UNSUPPORTED))
        app.invoke(question(), thread(), durability=durability)
        assert (INVENTED in repr(list(app.checkpointer.list(None)))) == is_stored

    def test_a_graph_that_never_checks_returns_no_draft(self, client):
        state = gate_only(client).add_node("generate", talkative(UNSUPPORTED)).compile().invoke(question())
        assert (state["answer"], state["case"]["state"]) == (None, "ANSWERING")

    def test_a_tracer_still_records_the_draft(self, client):
        tracer = RunCollectorCallbackHandler()
        gated(client, CHAINS["piped"](UNSUPPORTED), request=PERMIT).invoke(
            question(), {"callbacks": [tracer]}
        )
        assert INVENTED in repr(tracer.traced_runs[0].child_runs[0].outputs)

    @pytest.mark.parametrize("method", CHAT_METHODS)
    @pytest.mark.parametrize("streaming", [False, True])
    def test_a_chat_engine_gives_only_checked_text(self, client, method, streaming):
        rejected, passed = (
            "".join(chat_pieces(query_engine(client, llm_saying(says), streaming=streaming), method))
            for says in (UNSUPPORTED, LEAVE_TEXT)
        )
        assert rejected and INVENTED not in rejected
        assert LEAVE_TEXT in passed


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("mode", ["messages", "custom"])
@pytest.mark.parametrize("shape", ["wrapped", "checked-afterwards"])
def test_an_allowed_answer_streams_when_the_policy_does_not_check_it(client, shape, mode):
    assert INVENTED in repr(
        graph_stream("stream", mode)(GRAPHS[shape](client, talkative(INVENTED)), question(), thread())
    )


HELD_GRAPHS = {
    "wrapped": wrapped,
    "checked-afterwards": checked_afterwards,
    "nested": nested(wrapped),
    "nested-twice": nested(checked_afterwards, depth=2),
    "called-from-a-function": called_from_a_function,
    "gate-in-a-subgraph": gate_in_a_subgraph,
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("shape", HELD_GRAPHS)
@pytest.mark.parametrize("durability", ["async", "exit"])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_held_second_question_does_not_return_the_first_answer(client, shape, durability, is_async):
    app, config = HELD_GRAPHS[shape](client, quote), thread()

    def ask(given):
        if is_async:
            return asyncio.run(app.ainvoke(given, config, durability=durability))
        return app.invoke(given, config, durability=durability)

    assert ask(question())["answer"] == LEAVE_TEXT
    for given in (question(MEALS, POINTER), Command(resume=True), Command(resume=True)):
        for state in (ask(given), app.get_state(config).values):
            assert (state["allowed"], state["accepted"], state["case"]["state"]) == (False, [], "HELD")
            assert state["answer"] == state["case"]["user_message"]
    held = client.get(state["case"]["request_id"])
    client.observe(held, [MEALS_TEXT])
    for state in (ask(Command(resume=True)), app.get_state(config).values):
        assert (state["answer"], state["case"]["request_id"]) == (MEALS_TEXT, held.request_id)


@pytest.mark.parametrize("shape", HELD_GRAPHS)
def test_a_new_question_on_a_held_thread_is_judged_by_itself(client, shape):
    app, config = HELD_GRAPHS[shape](client, quote), thread()
    app.invoke(question(MEALS, POINTER), config)
    state = app.invoke(question(), config)
    assert (state["answer"], "__interrupt__" in state) == (LEAVE_TEXT, False)


def test_a_hold_leaves_alone_a_parent_whose_keys_mean_something_else(client):
    class Ticket(TypedDict):
        case: int
        answer: str

    inner = wrapped(client, quote).builder.compile()
    app = around(lambda _: inner.invoke(question(MEALS, POINTER)) and {}, Ticket).compile(InMemorySaver())
    state = app.invoke({"case": 7, "answer": "mine"}, thread())
    assert (state["case"], state["answer"], "__interrupt__" in state) == (7, "mine", True)


def test_a_graph_may_have_a_pydantic_state_and_a_generator_that_takes_the_config(client):
    class State(BaseModel):
        question: str
        documents: list
        accepted: list = []
        allowed: bool = False
        case: dict = {}
        answer: str | None = None

    def generate(state, config):
        return {"answer": state.accepted[0].page_content + config["configurable"]["thread_id"]}

    builder = gate_only(client, State).add_node("generate", answer_node(client, generate))
    app, config = builder.compile(InMemorySaver()), thread()
    client.observe(
        client.get(app.invoke(question(MEALS, POINTER), config)["case"]["request_id"]), [MEALS_TEXT]
    )
    assert (
        app.invoke(Command(resume=True), config)["answer"] == MEALS_TEXT + config["configurable"]["thread_id"]
    )


def test_an_edge_around_the_gate_does_not_reach_the_generator(client):
    builder = gate_only(client).add_node("generate", answer_node(client, talkative(UNSUPPORTED)))
    with pytest.raises(ValueError, match="no edge of its own"):
        builder.add_edge("gate", "generate").compile().invoke({"question": LEAVE, "documents": []})


@pytest.mark.parametrize("method", CHAT_METHODS)
@pytest.mark.parametrize("mode", ["compact", "tree_summarize", "accumulate", "context_only"])
def test_a_chat_engine_answers_in_every_response_mode(client, method, mode, monkeypatch):
    monkeypatch.setattr(Settings, "_llm", MockLLM())  # context_only ignores the model that it is given
    assert LEAVE_TEXT in "".join(
        chat_pieces(query_engine(client, llm_saying(LEAVE_TEXT), response_mode=mode), method)
    )


@pytest.mark.parametrize("method", ["stream_chat", "astream_chat"])
def test_a_chat_engine_streams_an_answer_in_pieces_and_a_stop_whole(client, method):
    llm = llm_saying("90")
    assert chat_pieces(query_engine(client, llm, response_mode="simple_summarize"), method) == ["9", "0"]
    (message,) = chat_pieces(query_engine(client, llm, request={}), method)
    assert message and len(llm.prompts) == 1


def test_llamaindex_prompts_with_the_judged_text_alone(client):
    llm, metadata = llm_saying("90"), {"window": UNSUPPORTED}
    response = query_engine(client, llm, metadata).query(LEAVE)
    assert LEAVE_TEXT in llm.prompts[0] and INVENTED not in llm.prompts[0]
    assert (response.source_nodes[0].metadata, response.source_nodes[0].node.excluded_llm_metadata_keys) == (
        metadata,
        [],
    )


def test_a_langchain_prompt_shows_the_judged_text_alone_and_code_still_reads_the_metadata(client):
    given = {"question": LEAVE, "documents": [Document(LEAVE_TEXT + "\0", metadata={"window": UNSUPPORTED})]}
    in_a_chain = gated(client, PromptTemplate.from_template("{documents}"), request=PERMIT).invoke(given)
    in_a_graph = wrapped(client, lambda state: {"answer": f"{state['accepted'][0]}"}).invoke(given, thread())
    for prompt in (in_a_chain["answer"].text, in_a_graph["answer"]):
        assert LEAVE_TEXT + "\ufffd" in prompt and INVENTED not in prompt
    assert in_a_chain["documents"][0].metadata == {"window": UNSUPPORTED}
