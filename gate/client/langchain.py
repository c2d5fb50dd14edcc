"""LangChain: a runnable between the retriever and the model. Needs the `langchain` extra."""

from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any, Unpack

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.base import RunnableLike, coerce_to_runnable
from langchain_core.runnables.utils import AddableDict

from gate.client.documents import AdapterOptions, Translator
from gate.client.langchain_documents import read_input, to_documents
from gate.client.langchain_drafts import unstreamed
from gate.client.records import Outcome
from gate.client.synchronous import Client

__all__ = ["gated", "preview_tap"]

Inputs = Mapping[str, Any]


def gated(
    client: Client,
    generator: RunnableLike[Any, Any],
    *,
    wait: float = 0,
    question_key: str = "question",
    documents_key: str = "documents",
    **options: Unpack[AdapterOptions],
) -> Runnable[Inputs, dict[str, Any]]:
    """Run `generator` only on an ALLOW, with the input's documents narrowed to the accepted ones.

    The output has `allowed`, `case`, the accepted documents and `answer`, which on a STOP or HOLD is the
    message for the asker. The answer streams, unless the policy has the gate check it first: then no
    stream or event carries the draft.
    """
    translator = Translator(options)
    model: Runnable[Any, Any] = coerce_to_runnable(generator)
    drafter = unstreamed(model)

    def report(outcome: Outcome[Any], documents: list[Any]) -> AddableDict:
        shown = documents if outcome.allowed else []
        return AddableDict({"allowed": outcome.allowed, "case": outcome.case, documents_key: shown})

    def finished(outcome: Outcome[Any], documents: list[Any]) -> AddableDict:
        return AddableDict(
            report(outcome, documents), answer=outcome.answer if outcome.allowed else outcome.message
        )

    def run(inputs: Inputs, config: RunnableConfig) -> Any:
        question, retrieved = read_input(inputs, question_key, documents_key)
        case = client.submit(question, translator.evidence(retrieved), **translator.fields(inputs))
        outcome = client.authorize(case, wait=wait)
        documents = to_documents(outcome.passages, retrieved)
        narrowed = {**inputs, documents_key: documents}
        if outcome.needs_generation and not outcome.needs_checking:
            return _Answering(model, narrowed, report(outcome, documents))
        return finished(client.generate(outcome, lambda _: drafter.invoke(narrowed, config)), documents)

    async def arun(inputs: Inputs, config: RunnableConfig) -> Any:
        question, retrieved = read_input(inputs, question_key, documents_key)
        async with client.to_async() as gate:
            case = await gate.submit(question, translator.evidence(retrieved), **translator.fields(inputs))
            outcome = await gate.authorize(case, wait=wait)
            documents = to_documents(outcome.passages, retrieved)
            narrowed = {**inputs, documents_key: documents}
            if outcome.needs_generation and not outcome.needs_checking:
                return _Answering(model, narrowed, report(outcome, documents))
            return finished(
                await gate.generate(outcome, lambda _: drafter.ainvoke(narrowed, config)), documents
            )

    return RunnableLambda(run, afunc=arun, name="StopFirst")


def preview_tap(
    client: Client,
    *,
    question_key: str = "question",
    documents_key: str = "documents",
    **options: Unpack[AdapterOptions],
) -> Runnable[Inputs, Inputs]:
    """Pass the input on untouched, and record in the background what the gate would have said."""
    translator = Translator(options)

    def tap(inputs: Inputs) -> Inputs:
        translator.tap(client, inputs, lambda: read_input(inputs, question_key, documents_key))
        return inputs

    return RunnableLambda(tap, name="StopFirstPreview")


class _Answering(Runnable[Any, AddableDict]):
    """The allowed generation. LangChain invokes or streams a runnable that a step returns."""

    def __init__(self, model: Runnable[Any, Any], inputs: Inputs, report: AddableDict) -> None:
        self._model, self._inputs, self._report = model, inputs, report

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> AddableDict:
        return AddableDict(self._report, answer=self._model.invoke(self._inputs, config))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> AddableDict:
        return AddableDict(self._report, answer=await self._model.ainvoke(self._inputs, config))

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[AddableDict]:
        yield self._report
        for piece in self._model.stream(self._inputs, config):
            yield AddableDict(answer=piece)

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[AddableDict]:
        yield self._report
        async for piece in self._model.astream(self._inputs, config):
            yield AddableDict(answer=piece)
