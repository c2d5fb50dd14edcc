"""One call for structured output, to Ollama or an OpenAI-compatible server."""

import time
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from gate.errors import JudgeError
from gate.judges.deadline import Deadline
from gate.judges.llm.replies import parse_reply
from gate.judges.llm.transport import ServerRefused, post
from gate.policy.judge_settings import JudgeSettings

# Ollama reloads the model whenever this changes, so every call asks for the same size.
OLLAMA_CONTEXT_TOKENS = 24_576
# A model's thinking counts against the limit on its reply.
_THINKING_TOKENS = 4_096
_REASONING_MODEL_TOKENS = 25_000
_UNSUPPORTED_BY_AZURE = ("minItems", "maxItems")

_refused_parameters: dict[tuple[str, str], frozenset[str]] = {}
"""What each server and model has refused, so that only the first call has to find out."""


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
    body = {"model": settings.model, "messages": messages, "stream": False}
    ask = _ask_ollama if _speaks_ollama(settings) else _ask_openai
    seconds = settings.timeout.total_seconds()
    give_up = time.monotonic() + seconds
    return parse_reply(_deadline(seconds).call(lambda: ask(settings, body, schema, max_tokens, give_up)))


def _ask_ollama(
    settings: JudgeSettings, body: dict[str, Any], schema: dict[str, Any], max_tokens: int, give_up: float
) -> bytes:
    options = {
        "temperature": 0,
        "num_predict": max_tokens + _THINKING_TOKENS,
        "num_ctx": OLLAMA_CONTEXT_TOKENS,
    }
    # Unless `truncate` and `shift` are off, Ollama silently drops the start of a prompt that does not fit.
    extra = {"format": schema, "think": False, "truncate": False, "shift": False, "options": options}
    return post(_endpoint(settings, "/api/chat"), body | extra, give_up)


def _ask_openai(
    settings: JudgeSettings, body: dict[str, Any], schema: dict[str, Any], max_tokens: int, give_up: float
) -> bytes:
    """A model's name does not tell which parameters it takes, so those that the server names are dropped."""
    url = _endpoint(settings, "/chat/completions")
    shape = {"name": "reply", "strict": True, "schema": _portable(schema)}
    body = body | {"response_format": {"type": "json_schema", "json_schema": shape}}
    refused = _refused_parameters.get((url, settings.model), frozenset())
    while True:
        limit = (
            {"max_completion_tokens": max_tokens + _REASONING_MODEL_TOKENS}
            if "max_tokens" in refused
            else {"max_tokens": max_tokens + _THINKING_TOKENS}
        )
        optional = {name: value for name, value in {"temperature": 0, **limit}.items() if name not in refused}
        try:
            received = post(url, body | optional, give_up)
        except ServerRefused as refusal:
            named = {name for name in optional if name in refusal.reason}
            if refusal.status not in (400, 422) or not named:
                raise
            refused |= named
        else:
            _refused_parameters[url, settings.model] = refused
            return received


def _portable(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: _portable(value) for key, value in schema.items() if key not in _UNSUPPORTED_BY_AZURE}


def _endpoint(settings: JudgeSettings, path: str) -> str:
    parts = urlsplit(settings.url)
    return parts._replace(path=parts.path.rstrip("/").removesuffix(path) + path).geturl()


def _speaks_ollama(settings: JudgeSettings) -> bool:
    if settings.api == "auto":
        return urlsplit(settings.url).path in ("", "/api/chat")
    return settings.api == "ollama"


@lru_cache(maxsize=8)
def _deadline(seconds: float) -> Deadline:
    return Deadline("The model server", seconds)
