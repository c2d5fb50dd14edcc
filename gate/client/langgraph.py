"""LangGraph: a node that interrupts on a HOLD and resumes. Needs the `langgraph` extra."""

import uuid
from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.func import task
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt

from gate.client import langchain
from gate.client.documents import AdapterOptions, Translator
from gate.client.langchain_documents import read_input, to_documents
from gate.client.langchain_drafts import unstreamed
from gate.client.langgraph_muting import (
    CHECKING_NODE,
    DRAFTING_NODE,
    mute_until_checked,
    unmute,
    withheld_draft,
)
from gate.client.langgraph_nesting import write_to_outer_graphs
from gate.client.records import Case, Outcome
from gate.client.synchronous import Client

__all__ = ["GateState", "answer_node", "gate_node", "preview_node"]

_HELD_REQUEST = "stopfirst_held_request"


class GateState(TypedDict, total=False):
    """The keys that the nodes read and write. Extend it, or declare the same keys."""

    question: str
    documents: list[Any]
    accepted: list[Document]
    allowed: bool
    case: dict[str, Any]
    answer: Any


def gate_node(
    client: Client,
    *,
    on_allow: str,
    on_stop: str = END,
    wait: float = 0,
    question_key: str = "question",
    documents_key: str = "documents",
    **options: Unpack[AdapterOptions],
) -> Runnable[Any, Command[str]]:
    """Go to `on_allow` once an ALLOW is consumed, else to `on_stop`. Give the node no edge of its own.

    A hold that outlasts `wait` seconds is written to the state, and then interrupts the graph with the case.
    Resuming makes the node ask the gate again. The value resumed with is ignored, so it allows nothing.
    """
    translator = Translator(options)

    # A resumed node runs again from its start. A task's result is checkpointed, so it submits only once.
    @task
    def submit(state: Any) -> list[str]:
        if not (request_id := _held_request(state)):
            question, retrieved = read_input(state, question_key, documents_key)
            case = client.submit(question, translator.evidence(retrieved), **translator.fields(state))
            request_id = case.request_id
        return [request_id, str(uuid.uuid4())]

    @task
    async def asubmit(state: Any, result: list[str]) -> list[str]:
        if not (request_id := _held_request(state)):
            question, retrieved = read_input(state, question_key, documents_key)
            async with client.to_async() as gate:
                case = await gate.submit(question, translator.evidence(retrieved), **translator.fields(state))
            request_id = case.request_id
        result += [request_id, str(uuid.uuid4())]
        return result

    def route(state: Any, outcome: Outcome[Any], config: RunnableConfig) -> Command[str]:
        while outcome.held and _held_request(state):  # earlier resumes are replayed before it raises again
            interrupt(outcome.case.raw)
        question, retrieved = read_input(state, question_key, documents_key)
        update = _update(outcome) | {"accepted": to_documents(outcome.passages, retrieved)}
        if outcome.held:
            # An interrupted step writes nothing, which would leave an earlier question's answer in the
            # state. So this step writes the hold, and sends the node a second step that interrupts.
            write_to_outer_graphs(config, update)
            documents = [item.document for item in retrieved]
            held = {_HELD_REQUEST: outcome.case.request_id, question_key: question, documents_key: documents}
            return Command(update=update, goto=Send(config["metadata"]["langgraph_node"], held))
        if outcome.needs_checking:
            mute_until_checked(config, on_allow)
        return Command(update=update, goto=on_allow if outcome.needs_generation else on_stop)

    # The step that interrupts follows one that has waited, so it waits again only once it is resumed.
    def run(state: Any, config: RunnableConfig) -> Command[str]:
        request_id, key = submit(state).result()
        if _held_request(state) and (case := client.get(request_id)).state == "HELD":
            interrupt(case.raw)
        return route(state, client.authorize(request_id, wait=wait, idempotency_key=key), config)

    async def arun(state: Any, config: RunnableConfig) -> Command[str]:
        result: list[str] = []  # under `astream_events`, a task of LangGraph 1.2 or older returns None
        request_id, key = await asubmit(state, result) or result
        async with client.to_async() as gate:
            if _held_request(state) and (case := await gate.get(request_id)).state == "HELD":
                interrupt(case.raw)
            return route(state, await gate.authorize(request_id, wait=wait, idempotency_key=key), config)

    return RunnableLambda(run, afunc=arun, name="StopFirst")


def answer_node(client: Client, generate: Any = None) -> Runnable[Any, Any]:
    """The node for `on_allow`. It runs `generate`, which is a node that returns `answer` or `messages`.

    Where the policy checks answers, nothing of the draft is streamed or written to the state: only the
    gate's verified text, or its message. Without `generate`, it checks the `answer` of the node before it.
    """
    if generate is None:
        return _checking_node(client)
    builder: Any = StateGraph(dict)
    builder.add_node("generate", generate, input_schema=dict).add_edge(START, "generate")
    node = builder.nodes["generate"].runnable
    # In a graph of its own, the tasks that the generator starts do not report to the caller's stream.
    drafter = unstreamed(builder.compile(checkpointer=False))

    def run(state: Any, config: RunnableConfig) -> Any:
        outcome, written = _authorized(state), {}
        if not outcome.needs_checking:
            return node.invoke(state, config)

        def draft(_: object) -> Any:
            written.update(drafter.invoke(state, config))
            return _draft_in(written)

        return _checked_update(client.generate(outcome, draft), written, config)

    async def arun(state: Any, config: RunnableConfig) -> Any:
        outcome, written = _authorized(state), {}
        if not outcome.needs_checking:
            return await node.ainvoke(state, config)

        async def draft(_: object) -> Any:
            written.update(await drafter.ainvoke(state, config))
            return _draft_in(written)

        async with client.to_async() as gate:
            return _checked_update(await gate.generate(outcome, draft), written, config)

    return RunnableLambda(run, afunc=arun, name=DRAFTING_NODE)


def _checking_node(client: Client) -> Runnable[Any, dict[str, Any]]:
    def check(state: Any, config: RunnableConfig) -> dict[str, Any]:
        values = _values(state)
        outcome: Outcome[Any] = Outcome(Case.from_reply(values["case"]), values["allowed"])
        if not outcome.needs_checking:
            return {}
        if values.get("answer") is None:
            values = {**values, **withheld_draft(config)}
        update = _update(client.generate(outcome, lambda _: values["answer"]))
        *earlier, last = values.get("messages") or [None]
        # `add_messages` gives every message an id, and replaces the one whose id it is given again.
        if isinstance(last, AIMessage) and all(getattr(message, "id", None) for message in earlier):
            update["messages"] = [*earlier, AIMessage(update["answer"], id=last.id)]
        unmute(config)
        return update

    return RunnableLambda(check, name=CHECKING_NODE)


def preview_node(
    client: Client,
    *,
    question_key: str = "question",
    documents_key: str = "documents",
    **options: Unpack[AdapterOptions],
) -> Runnable[Any, dict[str, Any]]:
    """Change nothing in the state, and record in the background what the gate would have said."""
    tap = langchain.preview_tap(client, question_key=question_key, documents_key=documents_key, **options)
    return tap | RunnableLambda(lambda _: {})


def _values(state: Any) -> Mapping[str, Any]:
    return state if isinstance(state, Mapping) else vars(state)


def _held_request(state: Any) -> str | None:
    return state.get(_HELD_REQUEST) if isinstance(state, Mapping) else None


def _authorized(state: Any) -> Outcome[Any]:
    values = _values(state)
    if not values.get("allowed"):
        raise ValueError("answer_node was reached without an ALLOW. Give gate_node no edge of its own")
    return Outcome(Case.from_reply(values["case"]), allowed=True)


def _draft_in(written: Mapping[str, Any]) -> Any:
    if written.get("answer") is not None:
        return written["answer"]
    if not (messages := written.get("messages")):
        raise TypeError("the policy checks answers, so the generator must return `answer` or `messages`")
    return convert_to_messages(messages if isinstance(messages, list) else [messages])[-1]


def _checked_update(
    outcome: Outcome[Any], written: Mapping[str, Any], config: RunnableConfig
) -> dict[str, Any]:
    """The generator's other keys are left out, since the gate has checked none of them."""
    unmute(config)  # the run is muted if another node stands between the gate and this one
    update = _update(outcome)
    return update | {"messages": [AIMessage(update["answer"])]} if "messages" in written else update


def _update(outcome: Outcome[Any]) -> dict[str, Any]:
    answer = outcome.answer if outcome.allowed else outcome.message
    return {"allowed": outcome.allowed, "case": outcome.case.raw, "answer": answer}
