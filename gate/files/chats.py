"""Questions and chat history as tracing tools save them: inside an object, or as a list of messages."""

from typing import Any

from gate.errors import InvalidInput
from gate.files.cells import shown
from gate.files.structures import to_structure

Turn = dict[str, str]

_QUESTION_KEYS = {"user_query", "question", "user_input", "input", "query", "text", "content", "messages"}
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
_UNSPOKEN_ROLES = ("system", "developer", "tool", "function")


def to_chat(value: object) -> list[Turn] | None:
    """The turns in a question's cell, of which the last is the question. None if the cell is plain."""
    if isinstance(value, str) and value.rstrip().endswith(("?", "？")):
        return None  # a question may begin by quoting some JSON
    parsed = to_structure(value)
    if not isinstance(parsed, list | dict):
        return None
    if isinstance(parsed, dict) and not parsed.keys() & {"role", "type"}:
        return _chat_in_object(parsed)
    if isinstance(parsed, list) and len(parsed) == 1 and isinstance(parsed[0], str):
        return [{"role": "user", "content": parsed[0]}]
    turns = to_turns(parsed if isinstance(parsed, list) else [parsed])
    if not turns or turns[-1]["role"] != "user":
        raise InvalidInput("", "is a list of messages that does not end with the user's question")
    return turns


def _chat_in_object(wrapper: dict[str, Any]) -> list[Turn]:
    # Another key could withhold permission, so it is not passed over.
    keys = [key for key, value in wrapper.items() if value not in (None, "", [], {})]
    if len(keys) != 1 or keys[0] not in _QUESTION_KEYS:
        found = ", ".join(map(shown, keys[:8])) or "nothing"
        raise InvalidInput(
            "", f"is an object with {found}, not a question; put the question alone in the cell"
        )
    inner = wrapper[keys[0]]
    return to_chat(inner) or [{"role": "user", "content": _spoken_text(inner)}]


def to_turns(value: object) -> list[Turn]:
    """A list of messages as the request's `history` takes it. Instructions and tool calls are left out."""
    messages = to_structure(value)
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        raise InvalidInput("", 'must be a list of messages such as {"role": "user", "content": "…"}')
    turns = []
    for message in messages:
        role = str(message.get("role") or message.get("type")).lower()
        if role in _UNSPOKEN_ROLES or (message.get("tool_calls") and not message.get("content")):
            continue
        if role not in _ROLES:
            raise InvalidInput("", "has a message whose role is neither user nor assistant")
        turns.append({"role": _ROLES[role], "content": _spoken_text(message.get("content"))})
    return turns


def _spoken_text(content: object) -> str:
    """A message's content is text, or a list of parts that each have some."""
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise InvalidInput("", "has a message whose content is not text")
    return "\n".join(map(str, texts))
