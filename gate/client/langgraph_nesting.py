"""For a gate inside a subgraph. LangGraph has no public way to the graphs around a node, so this module
reaches into their running loops.
"""

import warnings
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.channels import LastValue
from langgraph.pregel import Pregel

# LangGraph stores the caller's `Command(update=...)` under this id, and applies it to an interrupted step.
_CALLER = "00000000-0000-0000-0000-000000000000"


def running_loops(config: RunnableConfig) -> list[Any]:
    """The loop of the node's own graph, and then those of the graphs around it."""
    loop = config["configurable"]["__pregel_call"].keywords["schedule_task"].__self__
    return [loop, *running_loops(loop.config)] if loop.is_nested else [loop]


def state_of(loop: Any) -> dict[str, Any]:
    return {key: loop.channels[key].get() for key in loop.output_keys if loop.channels[key].is_available()}


def write_to_outer_graphs(config: RunnableConfig, hold: Mapping[str, Any]) -> None:
    """An interrupted subgraph returns nothing, which would leave an earlier answer in its parent's state."""
    try:
        for inner, outer in pairwise(running_loops(config)):
            shared = _shared_keys(inner, outer)
            hold = {key: value for key, value in hold.items() if key in shared}
            _write(outer, hold)
    except (AttributeError, KeyError):
        message = "During this hold, a graph around the gate may keep an earlier question's answer."
        warnings.warn(message, RuntimeWarning, stacklevel=1)


def _shared_keys(inner: Any, outer: Any) -> Collection[str]:
    node = outer.nodes.get(inner.config["metadata"]["langgraph_node"])
    if node and isinstance(node.bound, Pregel):
        return set(inner.output_keys)
    # A function calls the subgraph. Unless it has passed `allowed` on, `case` may mean something else.
    filled = {key for key, channel in outer.channels.items() if channel.is_available()}
    return filled if "allowed" in filled else ()


def _write(loop: Any, values: Mapping[str, Any]) -> None:
    # A key takes one such write in a step, and a key with a reducer would add the value to the others.
    taken = {key for writer, key, _ in loop.checkpoint_pending_writes if writer == _CALLER}
    free = {key for key, channel in loop.channels.items() if isinstance(channel, LastValue)} - taken
    if writes := [(key, value) for key, value in values.items() if key in free]:
        loop.put_writes(_CALLER, writes)
        for key, value in writes:
            loop.channels[key].update([value])
        loop._emit("values", lambda: iter([state_of(loop)]))  # `invoke` returns the last state streamed
