"""For a graph that generates in a node of its own, and so writes the unchecked draft to its state.

Such a run streams nothing from the gate's node until `answer_node` has checked the draft. LangGraph has no
public way to do that, so this module reaches into the running loop. `answer_node(client, generate)` keeps
the draft out of the state, and does not depend on it.
"""

import warnings
from typing import Any

from langchain_core.runnables import RunnableConfig

from gate.client.langchain_drafts import recorders, without_streams
from gate.client.langgraph_nesting import running_loops, state_of

DRAFTING_NODE = "StopFirstGenerate"
CHECKING_NODE = "StopFirstAnswer"


def mute_until_checked(config: RunnableConfig, next_node: str) -> None:
    """Mute each graph from the gate's own out to the one that checks the answer."""
    try:
        own, *outer = running_loops(config)
        if _kind(own.nodes.get(next_node)) == DRAFTING_NODE:
            return
        for loop in (own, *outer):
            checkers = set(map(_kind, loop.nodes.values())) & {DRAFTING_NODE, CHECKING_NODE}
            if loop is own or checkers != {DRAFTING_NODE}:
                loop.stream = _MutedStream(loop, gate_loop=own)
            if checkers:
                return
    except (AttributeError, KeyError):
        warnings.warn(
            f"The node {next_node!r} may stream its answer before the gate has checked it. "
            "Make it answer_node(client, generate).",
            RuntimeWarning,
            stacklevel=1,
        )


def withheld_draft(config: RunnableConfig) -> dict[str, Any]:
    """What a muted subgraph wrote after its gate. It returns only the last state that it streamed."""
    streams = _muted_streams(config)
    return state_of(streams[0].gate_loop) if streams else {}


def unmute(config: RunnableConfig) -> None:
    for stream in _muted_streams(config):
        stream.restore()


def _muted_streams(config: RunnableConfig) -> list["_MutedStream"]:
    try:
        return [loop.stream for loop in running_loops(config) if isinstance(loop.stream, _MutedStream)]
    except (AttributeError, KeyError):
        return []  # then nothing was muted


def _kind(node: Any) -> str | None:
    return getattr(node and node.bound, "name", None)


class _MutedStream:
    """Takes the place of a loop's stream, and detaches the callbacks and writers that stream around it."""

    def __init__(self, loop: Any, gate_loop: Any) -> None:
        self.gate_loop = gate_loop
        self._loop, self._stream, self._gate_step = loop, loop.stream, loop.step
        self._config, manager = loop.config, loop.manager
        self._handlers = manager.handlers, manager.inheritable_handlers
        self.modes = loop.stream.modes
        manager.inheritable_handlers = recorders(manager.inheritable_handlers)
        if loop.is_nested:  # a subgraph may end before the check, and would report its last state
            manager.handlers = recorders(manager.handlers)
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
        loop.stream, loop.config = self._stream, self._config
        loop.manager.handlers, loop.manager.inheritable_handlers = self._handlers
