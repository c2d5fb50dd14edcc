"""Runs a generator so that its unchecked draft reaches none of the caller's streams."""

from collections.abc import Iterable, Mapping
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler, UsageMetadataCallbackHandler
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.tracers.base import AsyncBaseTracer, BaseTracer

# Through these keys of `configurable`, a step inside a LangGraph run writes to that run's streams.
PARENT_STREAM = "__pregel_stream"
RUNTIME = "__pregel_runtime"


def unstreamed(generator: Runnable[Any, Any]) -> Runnable[Any, Any]:
    return _Unstreamed(generator)


def recorders(handlers: Iterable[BaseCallbackHandler]) -> list[BaseCallbackHandler]:
    """Tracers and token counters. Any other handler might pass the draft on to the asker."""
    return [
        handler
        for handler in handlers
        if isinstance(handler, BaseTracer | AsyncBaseTracer | UsageMetadataCallbackHandler)
        and not hasattr(handler, "tap_output_aiter")  # the tracer behind `astream_log`
    ]


def without_streams(configurable: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in configurable.items() if key != PARENT_STREAM}
    if RUNTIME in kept:
        kept[RUNTIME] = kept[RUNTIME].override(stream_writer=lambda _: None)
    return kept


class _Unstreamed(Runnable[Any, Any]):
    def __init__(self, generator: Runnable[Any, Any]) -> None:
        # The lambda makes its config the current one, for a model that is called without being passed it.
        self._generator: Runnable[Any, Any] = RunnableLambda(lambda _: generator, name="StopFirstDraft")

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return self._generator.invoke(input, _quiet(config or {}))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self._generator.ainvoke(input, _quiet(config or {}))


def _quiet(config: RunnableConfig) -> RunnableConfig:
    callbacks = config.get("callbacks") or []
    if isinstance(callbacks, list):
        callbacks = recorders(callbacks)
    else:
        callbacks = callbacks.copy()
        callbacks.handlers = recorders(callbacks.handlers)
        callbacks.inheritable_handlers = recorders(callbacks.inheritable_handlers)
    return {**config, "callbacks": callbacks, "configurable": without_streams(config.get("configurable", {}))}
