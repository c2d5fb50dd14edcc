"""LlamaIndex: a synthesiser that runs another only when allowed. Needs the `llamaindex` extra."""

import copy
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
from llama_index.core.response_synthesizers import Accumulate, BaseSynthesizer
from llama_index.core.schema import MetadataMode, NodeWithScore, QueryBundle, TextNode

from gate.client.documents import AdapterOptions, Retrieved, Translator, accepted_documents
from gate.client.records import Outcome
from gate.client.synchronous import Client
from gate.request import Passage

__all__ = ["GatedSynthesizer", "PreviewTap"]


class GatedSynthesizer(BaseSynthesizer):
    """Runs `synthesizer` only on an ALLOW, and only on the text of the accepted nodes.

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
        streaming = self._streaming
        outcome = self._client.authorize(self._client.submit(question, evidence, **fields), wait=self._wait)
        accepted = accepted_documents(outcome.passages, retrieved, _node)

        def generate(passages: Sequence[Passage]) -> Any:
            writer, judged = self._writer(streaming, outcome), _as_judged(accepted, passages)
            response = writer.synthesize(query, judged, additional_source_nodes, **response_kwargs)
            return _content(response) if outcome.needs_checking else response

        finished = self._client.generate(outcome, generate)
        return _respond(finished, accepted, _stream if streaming else Response)

    async def asynthesize(
        self,
        query: str | QueryBundle,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
        **response_kwargs: Any,
    ) -> RESPONSE_TYPE:
        question, retrieved = _read(query, nodes)
        evidence, fields = self._translator.evidence(retrieved), self._translator.fields(question)
        streaming = self._streaming
        async with self._client.to_async() as gate:
            outcome = await gate.authorize(await gate.submit(question, evidence, **fields), wait=self._wait)
            accepted = accepted_documents(outcome.passages, retrieved, _node)

            async def generate(passages: Sequence[Passage]) -> Any:
                writer, judged = self._writer(streaming, outcome), _as_judged(accepted, passages)
                response = await writer.asynthesize(query, judged, additional_source_nodes, **response_kwargs)
                return _content(response) if outcome.needs_checking else response

            finished = await gate.generate(outcome, generate)
        return _respond(finished, accepted, _async_stream if streaming else Response)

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

    def _writer(self, streaming: bool, outcome: Outcome[Any]) -> BaseSynthesizer:
        """A chat engine switches streaming on for one call, so each call gets a copy with its own setting."""
        writer = copy.copy(self._inner)
        writer._streaming = streaming and not outcome.needs_checking and not isinstance(writer, Accumulate)
        return writer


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


def _as_judged(accepted: Sequence[NodeWithScore], passages: Sequence[Passage]) -> list[NodeWithScore]:
    """LlamaIndex would put a node's metadata and images in the prompt, and the gate judged neither."""
    return [
        NodeWithScore(
            node=TextNode(
                id_=found.node_id,
                text=passage.text,
                metadata=found.metadata,
                excluded_llm_metadata_keys=list(found.metadata),
            ),
            score=found.score,
        )
        for found, passage in zip(accepted, passages, strict=True)
    ]


def _respond(
    outcome: Outcome[Any], accepted: list[NodeWithScore], wrap: Callable[[str], RESPONSE_TYPE]
) -> RESPONSE_TYPE:
    """`wrap` makes the kind of response that the caller expects, where the synthesiser made another."""
    answer: Any = outcome.answer if outcome.allowed else outcome.message
    written = isinstance(answer, Response | PydanticResponse | StreamingResponse | AsyncStreamingResponse)
    as_expected = wrap is Response or isinstance(answer, StreamingResponse | AsyncStreamingResponse)
    response: RESPONSE_TYPE = answer if written and as_expected else wrap(str(answer))
    additional = answer.source_nodes[len(accepted) :] if written else []
    response.source_nodes = [*accepted, *additional] if outcome.allowed else []
    verdict = {"allowed": outcome.allowed, "case": outcome.case.raw}
    response.metadata = {**((written and answer.metadata) or {}), "stopfirst": verdict}
    return response


def _content(response: RESPONSE_TYPE) -> Any:
    return response.response if isinstance(response, Response | PydanticResponse) else response.response_gen


def _stream(text: str) -> StreamingResponse:
    return StreamingResponse(piece for piece in [text])


def _async_stream(text: str) -> AsyncStreamingResponse:
    async def whole() -> AsyncGenerator[str, None]:
        yield text

    return AsyncStreamingResponse(whole())
