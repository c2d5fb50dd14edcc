"""A chat's messages, in any framework's form, as the request's `history`."""

from collections.abc import Iterable, Mapping
from typing import Any

from gate.request import KEPT_TURNS

_ROLES = {"human": "user", "ai": "assistant", "chatbot": "assistant", "model": "assistant"}
_NOT_PART_OF_THE_CHAT = ("system", "developer", "tool", "function")


def history_body(messages: Iterable[Any], question: str) -> list[dict[str, Any]]:
    """Takes dicts, `(role, content)` pairs, and LangChain's and LlamaIndex's messages."""
    if isinstance(messages, str | Mapping):
        raise TypeError("history must be a list of messages, oldest first")
    turns = [
        turn for turn in map(_turn, messages) if turn["content"] and turn["role"] not in _NOT_PART_OF_THE_CHAT
    ]
    # A chat's list of messages often ends with the question itself.
    if turns and turns[-1] == {"role": "user", "content": question}:
        turns.pop()
    return turns[-KEPT_TURNS:]


def _turn(message: Any) -> dict[str, Any]:
    match message:
        case {"role": role, "content": content} | [role, content]:
            pass
        case {"role": role, "tool_calls": _}:
            content = None
        case object(role=role, content=content) | object(type=role, content=content):
            pass
        case _:
            raise TypeError(f"A message in history needs a role and content, not {type(message).__name__}")
    name = str(getattr(role, "value", role)).lower().removesuffix("messagechunk")
    return {"role": _ROLES.get(name, name), "content": _text(content)}


def _text(content: Any) -> Any:
    """Content may be a list of blocks, of which only the text is sent."""
    if not isinstance(content, list):
        return content
    texts = (block.get("text") if isinstance(block, Mapping) else block for block in content)
    return "\n".join(text for text in texts if isinstance(text, str))
