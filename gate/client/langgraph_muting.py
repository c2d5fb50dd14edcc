"""For a graph that generates in a node of its own, and so writes the unchecked draft to its state.

Such a run streams nothing from the gate's node until `answer_node` has checked the draft. LangGraph has no
public way to do that, so this module reaches into the running loop. `answer_node(client, generate)` keeps
the draft out of the state, and does not depend on it.
"""

import warnings
from typing import Any

from langchain_core.runnables import RunnableConfig

from gate.client.langchain_drafts import recorders, without_streams

DRAFTING_NODE = "StopFirstGenerate"


def mute_until_checked(config: RunnableConfig, next_node: str) -> None:
    try:
        loop = _running_loop(config)
        if getattr(loop.nodes[next_node].bound, "name", None) != DRAFTING_NODE:
            loop.stream = _MutedStream(loop)
    except (AttributeError, KeyError):
        warnings.warn(
            f"The node {next_node!r} may stream its answer before the gate has checked it. "
            "Make it answer_node(client, generate).",
            RuntimeWarning,
            stacklevel=1,
        )


def unmute(config: RunnableConfig) -> None:
    try:
        stream = _running_loop(config).stream
    except (AttributeError, KeyError):
        return  # then nothing was muted
    if isinstance(stream, _MutedStream):
        stream.restore()


def _running_loop(config: RunnableConfig) -> Any:
    return config["configurable"]["__pregel_call"].keywords["schedule_task"].__self__


class _MutedStream:
    """Takes the place of a loop's stream, and detaches the callbacks and writers that stream around it."""

    def __init__(self, loop: Any) -> None:
        self._loop, self._stream, self._gate_step = loop, loop.stream, loop.step
        self._handlers, self._config = loop.manager.inheritable_handlers, loop.config
        self.modes = loop.stream.modes
        loop.manager.inheritable_handlers = recorders(self._handlers)
        loop.config = {
            **loop.config,
            "callbacks": None,
            "configurable": without_streams(loop.config["configurable"]),
        }

    def __call__(self, chunk: tuple[Any, str, Any]) -> None:
        _, mode, payload = chunk
        if self._loop.step == self._gate_step or (mode == "updates" and "__interrupt__" in payload):
            self._stream(chunk)

    def restore(self) -> None:
        loop = self._loop
        loop.stream, loop.config, loop.manager.inheritable_handlers = (
            self._stream,
            self._config,
            self._handlers,
        )
