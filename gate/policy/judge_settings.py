"""The policy's `[judge]` and `[thresholds]` tables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Annotated
from urllib.parse import urlsplit

from gate.errors import InvalidInput
from gate.fields import read_number, read_text
from gate.policy.durations import read_duration
from gate.policy.keys import Key, one_of, read_table
from gate.policy.tables import read_label

KINDS = ("reader", "lexical", "llm")
_IMPORT_PATH = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*[:.][A-Za-z_]\w*", re.ASCII)
_LONGEST_TIMEOUT = timedelta(minutes=10)


def _threshold(help_text: str) -> Key:
    return Key(partial(read_number, low=0.01, high=1), help_text)


@dataclass(frozen=True, slots=True)
class Thresholds:
    """Where signals become verdicts. Stored policies rely on these defaults, so they never change."""

    min_relevance: Annotated[float, _threshold("A passage with less relevance is off topic.")] = 0.1
    reject_scope: Annotated[float, _threshold("With less scope, it is about something else.")] = 0.25
    min_scope: Annotated[float, _threshold("With less scope, it can't be accepted.")] = 0.5
    max_ambiguity: Annotated[float, _threshold("With more ambiguity, it can't be accepted.")] = 0.5
    accept: Annotated[float, _threshold("From this answer confidence, it is accepted.")] = 0.75
    uncertain: Annotated[float, _threshold("From this answer confidence, a person should read it.")] = 0.25
    conflict_stop: Annotated[float, _threshold("A disagreement this strong stops the case.")] = 0.85
    conflict_review: Annotated[float, _threshold("A disagreement this strong goes to a person.")] = 0.5
    decision_stop: Annotated[float, _threshold("A decision request this likely is stopped.")] = 0.7
    decision_review: Annotated[float, _threshold("A decision request this likely goes to a person.")] = 0.5


_ASCENDING = (
    ("reject_scope", "min_scope"),
    ("uncertain", "accept"),
    ("conflict_review", "conflict_stop"),
    ("decision_review", "decision_stop"),
)


def parse_thresholds(table: object) -> Thresholds:
    thresholds = read_table(Thresholds, table, "thresholds")
    for lower, upper in _ASCENDING:
        low, high = getattr(thresholds, lower), getattr(thresholds, upper)
        if low > high and isinstance(table, Mapping) and lower in table:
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
    if "@" in parts.netloc or parts.fragment or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query):
        raise InvalidInput(
            field,
            "must hold no password, fragment or query but ?api-version=; a key goes in STOPFIRST_LLM_API_KEY",
        )
    return url.rstrip("/")


def _read_timeout(value: object, field: str) -> timedelta:
    timeout = read_duration(value, field)
    if timeout > _LONGEST_TIMEOUT:
        raise InvalidInput(field, "must be at most ten minutes")
    return timeout


@dataclass(frozen=True, slots=True)
class JudgeSettings:
    """`url`, `model` and `api` name the language model, which `answer.generate` uses with any `kind`."""

    kind: Annotated[str, Key(_read_kind, '"reader", "lexical", "llm", or the import path of a plug-in.')] = (
        "reader"
    )
    url: Annotated[str, Key(_read_url, "The address of the language model's server.")] = (
        "http://127.0.0.1:11434"
    )
    model: Annotated[str, Key(read_label, "The name of the language model.")] = ""
    api: Annotated[
        str,
        Key(
            one_of("auto", "ollama", "openai"),
            '"ollama" or "openai". "auto" is "openai" if the URL has a path.',
        ),
    ] = "auto"
    mode: Annotated[
        str, Key(one_of("all", "uncertain"), '"uncertain" shows the model only what the reader is unsure of.')
    ] = "all"
    timeout: Annotated[timedelta, Key(_read_timeout, "The limit on each call to the model or a plug-in.")] = (
        timedelta(seconds=30)
    )


def parse_judge_settings(table: object) -> JudgeSettings:
    if isinstance(table, dict) and "api_key" in table:
        raise InvalidInput(
            "judge.api_key", "would be stored with the policy; set STOPFIRST_LLM_API_KEY instead"
        )
    settings = read_table(JudgeSettings, table, "judge")
    if settings.kind == "llm" and not settings.model:
        raise InvalidInput("judge.model", 'is required when judge.kind is "llm"')
    return settings
