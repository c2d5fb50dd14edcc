"""The JSON object in a model server's reply."""

import json
from typing import Any

from gate.errors import JudgeError


def parse_reply(received: bytes) -> dict[str, Any]:
    try:
        reply = json.loads(received)
        return _object_in(_content(reply["choices"][0] if "choices" in reply else reply))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise JudgeError(
            "The model's reply was not the JSON object that was asked for.", "SCHEMA_ERROR"
        ) from None


def _content(choice: dict[str, Any]) -> str:
    ending = choice.get("finish_reason") or choice.get("done_reason")
    if ending == "content_filter":
        raise JudgeError("The model server's content filter refused the request.")
    if ending == "length" or choice.get("done") is False:
        raise JudgeError("The model's reply was cut short.", "SCHEMA_ERROR")
    if choice["message"].get("refusal"):  # its words may quote the request, so they are not kept
        raise JudgeError("The model refused the request.")
    content: str = choice["message"]["content"] or ""
    if not content.strip():
        raise JudgeError("The model's reply was empty.", "SCHEMA_ERROR")
    return content


def _object_in(content: str) -> dict[str, Any]:
    """Thinking, prose and a code fence may surround the object. Two objects are no verdict."""
    try:
        whole = json.loads(content)
    except ValueError:
        text = content.rpartition("</think>")[2]
        start = text.index("{")
        whole, end = json.JSONDecoder().raw_decode(text, start)
        if "<think>" in text[:start] or "{" in text[end:]:
            raise ValueError("unfinished thinking, or more than one object") from None
    if not isinstance(whole, dict):
        raise ValueError("not an object")
    return whole
