"""The policy's `[judge]` and `[thresholds]` tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import timedelta
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from gate.errors import InvalidInput
from gate.fields import read_choice, read_mapping, read_number, read_text
from gate.policy.durations import read_duration

KINDS = ("reader", "lexical", "llm")
_IMPORT_PATH = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*[:.][A-Za-z_]\w*", re.ASCII)
_LONGEST_TIMEOUT = timedelta(minutes=10)


@dataclass(frozen=True, slots=True)
class Thresholds:
    """Where signals become verdicts. Stored policies rely on these defaults, so they never change."""

    min_relevance: float = 0.1  # below: off_topic
    reject_scope: float = 0.25  # below: scope_mismatch
    min_scope: float = 0.5  # below: no ACCEPT
    max_ambiguity: float = 0.5  # above: no ACCEPT
    accept: float = 0.75  # answer confidence from here: ACCEPT
    uncertain: float = 0.25  # answer confidence from here: a person should read it
    conflict_stop: float = 0.85
    conflict_review: float = 0.5
    decision_stop: float = 0.7
    decision_review: float = 0.5


@dataclass(frozen=True, slots=True)
class JudgeSettings:
    """`url`, `model` and `api` name the language model, which `answer.generate` uses with any `kind`."""

    kind: str = "reader"  # one of KINDS, or a plug-in's import path
    url: str = "http://127.0.0.1:11434"
    model: str = ""
    api: str = "auto"  # "ollama", "openai", or by the URL: one with a path, such as /v1, is "openai"
    mode: str = "all"  # "uncertain": the model sees only what the reader could not settle
    timeout: timedelta = timedelta(seconds=30)  # for each call to the model or a plug-in


_ASCENDING = (
    ("reject_scope", "min_scope"),
    ("uncertain", "accept"),
    ("conflict_review", "conflict_stop"),
    ("decision_review", "decision_stop"),
)


def parse_thresholds(table: object) -> Thresholds:
    given = read_mapping(table, "thresholds", [f.name for f in fields(Thresholds)])
    thresholds = Thresholds(**{key: read_number(v, f"thresholds.{key}", 0.01, 1) for key, v in given.items()})
    for lower, upper in _ASCENDING:
        low, high = getattr(thresholds, lower), getattr(thresholds, upper)
        if low > high and lower in given:
            raise InvalidInput(f"thresholds.{lower}", f"must not be above thresholds.{upper} ({high:g})")
        if low > high:
            raise InvalidInput(f"thresholds.{upper}", f"must not be below thresholds.{lower} ({low:g})")
    return thresholds


def _read_kind(value: object, field: str) -> str:
    if isinstance(value, str) and (value in KINDS or _IMPORT_PATH.fullmatch(value)):
        return value
    raise InvalidInput(
        field, f"must be one of {', '.join(KINDS)}, or an import path such as my_package:MyJudge"
    )


def _read_url(value: object, field: str) -> str:
    url = read_text(value, field, 2_000)
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", url):
        raise InvalidInput(field, "must be an http or https address, such as http://127.0.0.1:11434")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InvalidInput(
            field, "must hold no password, query or fragment; a key goes in STOPFIRST_LLM_API_KEY"
        )
    return url.rstrip("/")


def _read_timeout(value: object, field: str) -> timedelta:
    timeout = read_duration(value, field)
    if timeout > _LONGEST_TIMEOUT:
        raise InvalidInput(field, "must be at most ten minutes")
    return timeout


_READERS: dict[str, Callable[[object, str], Any]] = {
    "kind": _read_kind,
    "url": _read_url,
    "model": partial(read_text, limit=200, blank=False),
    "api": partial(read_choice, choices=("auto", "ollama", "openai")),
    "mode": partial(read_choice, choices=("all", "uncertain")),
    "timeout": _read_timeout,
}


def parse_judge_settings(table: object) -> JudgeSettings:
    if isinstance(table, dict) and "api_key" in table:
        raise InvalidInput(
            "judge.api_key", "would be stored with the policy; set STOPFIRST_LLM_API_KEY instead"
        )
    given = read_mapping(table, "judge", _READERS)
    settings = JudgeSettings(**{key: _READERS[key](value, f"judge.{key}") for key, value in given.items()})
    if settings.kind == "llm" and not settings.model:
        raise InvalidInput("judge.model", 'is required when judge.kind is "llm"')
    return settings
