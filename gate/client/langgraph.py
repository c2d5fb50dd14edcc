"""LangGraph: a node that interrupts on a HOLD and resumes. Needs the `langgraph` extra."""

import uuid
from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from langchain_core.documents import Document
from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.func import task
from langgraph.graph import END
from langgraph.types import Command, interrupt

from gate.client import langchain
from gate.client.documents import AdapterOptions, Translator
from gate.client.langchain_documents import read_input, to_documents
from gate.client.records import Case, Outcome
from gate.client.synchronous import Client

__all__ = ["GateState", "answer_node", "gate_node", "preview_node"]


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

    A hold that outlasts `wait` seconds interrupts the graph with the case. Resuming makes the node ask the
    gate again: the value resumed with is ignored, so it cannot allow anything.
    """
    translator = Translator(options)

    # A resumed node runs again from its start. A task's result is checkpointed, so it submits only once.
    @task
    def submit(state: Any) -> list[str]:
        question, retrieved = read_input(state, question_key, documents_key)
        case = client.submit(question, translator.evidence(retrieved), **translator.fields(state))
        return [case.request_id, str(uuid.uuid4())]

    @task
    async def asubmit(state: Any) -> list[str]:
        question, retrieved = read_input(state, question_key, documents_key)
        async with client.to_async() as gate:
            case = await gate.submit(question, translator.evidence(retrieved), **translator.fields(state))
        return [case.request_id, str(uuid.uuid4())]

    def route(state: Any, outcome: Outcome[Any]) -> Command[str]:
        accepted = to_documents(outcome.passages, read_input(state, question_key, documents_key)[1])
        update = _update(outcome) | {"accepted": accepted}
        return Command(update=update, goto=on_allow if outcome.needs_generation else on_stop)

    def run(state: Any) -> Command[str]:
        request_id, key = submit(state).result()
        outcome = client.authorize(request_id, wait=wait, idempotency_key=key)
        while outcome.held:  # each earlier resume is replayed before a new interrupt is raised
            interrupt(outcome.case.raw)
        return route(state, outcome)

    async def arun(state: Any) -> Command[str]:
        request_id, key = await asubmit(state)
        async with client.to_async() as gate:
            outcome = await gate.authorize(request_id, wait=wait, idempotency_key=key)
        while outcome.held:
            interrupt(outcome.case.raw)
        return route(state, outcome)

    return RunnableLambda(run, afunc=arun, name="StopFirst")


def answer_node(client: Client) -> Runnable[Any, dict[str, Any]]:
    """Goes after generation. Where the policy checks answers, it replaces `answer` with the result."""

    def check(state: Any) -> dict[str, Any]:
        values = state if isinstance(state, Mapping) else vars(state)
        outcome: Outcome[Any] = Outcome(Case.from_reply(values["case"]), values["allowed"])
        if not outcome.needs_checking:
            return {}
        return _update(client.generate(outcome, lambda _: values["answer"]))

    return RunnableLambda(check, name="StopFirstAnswer")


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


def _update(outcome: Outcome[Any]) -> dict[str, Any]:
    answer = outcome.answer if outcome.allowed else outcome.message
    return {"allowed": outcome.allowed, "case": outcome.case.raw, "answer": answer}
