"""LlamaIndex: a synthesiser that runs another only when allowed. Needs the `llamaindex` extra."""

from collections.abc import AsyncGenerator, Callable, Sequence
from typing import Any, Unpack

from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    PydanticResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.bridge.pydantic import PrivateAttr
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import MetadataMode, NodeWithScore, QueryBundle, TextNode

from gate.client.documents import AdapterOptions, Retrieved, Translator, accepted_documents
from gate.client.records import Outcome
from gate.client.synchronous import Client

__all__ = ["GatedSynthesizer", "PreviewTap"]


class GatedSynthesizer(BaseSynthesizer):
    """Runs `synthesizer` only on an ALLOW, and only on the accepted nodes.

    On a STOP or HOLD the response is the message for the asker. Every response has `allowed` and `case`
    under `metadata["stopfirst"]`.
    """

    def __init__(
        self,
        client: Client,
        synthesizer: BaseSynthesizer,
        *,
        wait: float = 0,
        **options: Unpack[AdapterOptions],
    ) -> None:
        # Without the inner model, the base class would load the default one.
        super().__init__(
            llm=synthesizer._llm,
            callback_manager=synthesizer.callback_manager,
            streaming=synthesizer._streaming,
        )
        self._client, self._inner, self._wait = client, synthesizer, wait
        self._translator = Translator(options)

    def synthesize(
        self,
        query: str | QueryBundle,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
        **response_kwargs: Any,
    ) -> RESPONSE_TYPE:
        question, retrieved = _read(query, nodes)
        evidence, fields = self._translator.evidence(retrieved), self._translator.fields(question)
        outcome = self._client.authorize(self._client.submit(question, evidence, **fields), wait=self._wait)
        accepted = accepted_documents(outcome.passages, retrieved, _node)

        def generate(_: object) -> Any:
            response = self._inner.synthesize(query, accepted, additional_source_nodes, **response_kwargs)
            return _content(response) if outcome.needs_checking else response

        return self._respond(self._client.generate(outcome, generate), accepted, _stream)

    async def asynthesize(
        self,
        query: str | QueryBundle,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
        **response_kwargs: Any,
    ) -> RESPONSE_TYPE:
        question, retrieved = _read(query, nodes)
        evidence, fields = self._translator.evidence(retrieved), self._translator.fields(question)
        async with self._client.to_async() as gate:
            outcome = await gate.authorize(await gate.submit(question, evidence, **fields), wait=self._wait)
            accepted = accepted_documents(outcome.passages, retrieved, _node)

            async def generate(_: object) -> Any:
                response = await self._inner.asynthesize(
                    query, accepted, additional_source_nodes, **response_kwargs
                )
                if outcome.needs_checking and isinstance(response, AsyncStreamingResponse):
                    response = await response.get_response()
                return _content(response) if outcome.needs_checking else response

            return self._respond(await gate.generate(outcome, generate), accepted, _async_stream)

    def get_response(self, query_str: str, text_chunks: Sequence[str], **response_kwargs: Any) -> Any:
        """Bare text goes through the gate too."""
        nodes = [_node(text, {}) for text in text_chunks]
        return _content(self.synthesize(query_str, nodes, **response_kwargs))

    async def aget_response(self, query_str: str, text_chunks: Sequence[str], **response_kwargs: Any) -> Any:
        nodes = [_node(text, {}) for text in text_chunks]
        return _content(await self.asynthesize(query_str, nodes, **response_kwargs))

    def _get_prompts(self) -> dict[str, Any]:
        return self._inner._get_prompts()

    def _update_prompts(self, prompts_dict: dict[str, Any]) -> None:
        self._inner._update_prompts(prompts_dict)

    def _respond(
        self, outcome: Outcome[Any], accepted: list[NodeWithScore], stream: Callable[[str], RESPONSE_TYPE]
    ) -> RESPONSE_TYPE:
        answer = outcome.answer if outcome.allowed else outcome.message
        if isinstance(answer, RESPONSE_TYPE):  # type: ignore[arg-type]
            response: RESPONSE_TYPE = answer  # type: ignore[assignment]
        else:
            response = stream(str(answer)) if self._streaming else Response(str(answer))
            response.source_nodes = accepted if outcome.allowed else []
        verdict = {"allowed": outcome.allowed, "case": outcome.case.raw}
        response.metadata = {**(response.metadata or {}), "stopfirst": verdict}
        return response


class PreviewTap(BaseNodePostprocessor):
    """Passes the nodes on untouched, and records in the background what the gate would have said."""

    _client: Client = PrivateAttr()
    _translator: Translator = PrivateAttr()

    def __init__(self, client: Client, **options: Unpack[AdapterOptions]) -> None:
        super().__init__()
        self._client, self._translator = client, Translator(options)

    @classmethod
    def class_name(cls) -> str:
        return "StopFirstPreviewTap"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        if query_bundle:
            self._translator.tap(self._client, query_bundle.query_str, lambda: _read(query_bundle, nodes))
        return nodes


def _read(query: str | QueryBundle, nodes: list[NodeWithScore]) -> tuple[str, list[Retrieved[NodeWithScore]]]:
    retrieved = [Retrieved(n, n.node.get_content(MetadataMode.NONE), n.node.metadata, n.score) for n in nodes]
    return query if isinstance(query, str) else query.query_str, retrieved


def _node(text: str, metadata: dict[str, Any]) -> NodeWithScore:
    return NodeWithScore(node=TextNode(text=text, metadata=metadata))


def _content(response: RESPONSE_TYPE) -> Any:
    return response.response if isinstance(response, Response | PydanticResponse) else response.response_gen


def _stream(text: str) -> StreamingResponse:
    return StreamingResponse(piece for piece in [text])


def _async_stream(text: str) -> AsyncStreamingResponse:
    async def whole() -> AsyncGenerator[str, None]:
        yield text

    return AsyncStreamingResponse(whole())
