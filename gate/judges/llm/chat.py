"""One call for structured output, to Ollama or an OpenAI-compatible server."""

import json
import os
import re
import time
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import httpx

from gate.errors import JudgeError
from gate.judges.deadline import Deadline
from gate.policy.judge_settings import JudgeSettings

_LARGEST_REPLY = 1024 * 1024
_WRAPPING = re.compile(r"\A\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?)?|```\s*\Z", re.DOTALL)
_STATUS_ADVICE = {
    401: " Check STOPFIRST_LLM_API_KEY.",
    403: " Check STOPFIRST_LLM_API_KEY.",
    404: " Check judge.url and judge.model.",
}


def ask_model(
    settings: JudgeSettings,
    *,
    instructions: str,
    message: str,
    schema: dict[str, Any],
    max_tokens: int = 2048,
) -> dict[str, Any]:
    """The model's reply as a JSON object. Servers may ignore `schema`, so the caller checks its fields."""
    if not settings.model:
        raise JudgeError("No language model is configured: set judge.model in the policy.")
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": message}]
    body: dict[str, Any] = {"model": settings.model, "messages": messages, "stream": False}
    if _speaks_ollama(settings):
        # Ollama silently drops what does not fit its context, and reloads the model when the size changes.
        needed = len((instructions + message).encode()) // 3 + max_tokens
        options = {"temperature": 0, "num_predict": max_tokens, "num_ctx": 1 << max(needed.bit_length(), 13)}
        path, body = "/api/chat", body | {"format": schema, "think": False, "options": options}
    else:
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
        path = "/chat/completions"
        body |= {"response_format": shape, "temperature": 0, "max_tokens": max_tokens}
    seconds = settings.timeout.total_seconds()
    url = settings.url.removesuffix(path) + path
    return _parse(_deadline(seconds).call(lambda: _post(url, body, seconds)))


def _speaks_ollama(settings: JudgeSettings) -> bool:
    if settings.api == "auto":
        return urlsplit(settings.url).path in ("", "/api/chat")
    return settings.api == "ollama"


@lru_cache(maxsize=8)
def _deadline(seconds: float) -> Deadline:
    return Deadline("The model server", seconds)


@lru_cache(maxsize=1)
def _client() -> httpx.Client:
    return httpx.Client(trust_env=False)


def _post(url: str, body: dict[str, Any], seconds: float) -> bytes:
    key = os.environ.get("STOPFIRST_LLM_API_KEY", "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise JudgeError("STOPFIRST_LLM_API_KEY holds characters that no key has.")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    give_up = time.monotonic() + seconds
    received = bytearray()
    try:
        with _client().stream("POST", url, json=body, headers=headers, timeout=seconds) as response:
            if (status := response.status_code) != 200:
                advice = _STATUS_ADVICE.get(status, "")
                raise JudgeError(f"The model server replied with HTTP {status}.{advice}", "TRANSPORT_ERROR")
            for chunk in response.iter_bytes():
                received += chunk
                if time.monotonic() > give_up:
                    raise httpx.ReadTimeout("The reply only trickled in.")
                if len(received) > _LARGEST_REPLY:
                    raise JudgeError("The model's reply is larger than 1 MB.", "SCHEMA_ERROR")
    except httpx.TimeoutException as error:
        raise JudgeError(f"The model server did not answer within {seconds:g} seconds.", "TIMEOUT") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        problem = f"Could not reach the model server ({type(error).__name__}). Check judge.url."
        raise JudgeError(problem, "TRANSPORT_ERROR") from error
    return bytes(received)


def _parse(received: bytes) -> dict[str, Any]:
    try:
        reply = json.loads(received)
        choice = reply["choices"][0] if "choices" in reply else reply
        if (
            "length" in (choice.get("finish_reason"), choice.get("done_reason"))
            or choice.get("done") is False
        ):
            raise JudgeError("The model's reply was cut short.", "SCHEMA_ERROR")
        content = choice["message"]["content"]
        if not content or not content.strip():
            raise JudgeError("The model's reply was empty.", "SCHEMA_ERROR")
        parsed = json.loads(_WRAPPING.sub("", content))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise JudgeError("The model's reply was not the JSON object that was asked for.", "SCHEMA_ERROR")
    return parsed
