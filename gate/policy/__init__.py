"""The policy file: its tables, their defaults, and errors that name the key and the line."""

import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from functools import cache, partial
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

from gate.errors import InvalidInput
from gate.fields import (
    clean_text,
    read_choice,
    read_count,
    read_flag,
    read_list,
    read_mapping,
    read_names,
    read_number,
    read_text,
)
from gate.policy import reasons
from gate.policy.conditions import CustomRule, parse_rule
from gate.policy.durations import read_duration
from gate.policy.judge_settings import JudgeSettings, Thresholds, parse_judge_settings, parse_thresholds
from gate.policy.reasons import Reason
from gate.request import MAX_PASSAGES, ROUTE_REASONS, Request

POLICY_FORMAT = 1
MAX_POLICY_BYTES = 256 * 1024


class PolicyError(InvalidInput):
    """A policy that can't be used. `line` is where the fault is, when that can be told."""

    def __init__(self, field: str, problem: str, line: int | None = None) -> None:
        super().__init__(field, problem)
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {super().__str__()}" if self.line else super().__str__()


@dataclass(frozen=True, slots=True)
class HoldSettings:
    timeout: timedelta | None  # None is "manual": only an admin or a judgment ends the hold
    by_route: Mapping[str, timedelta | None]

    def timeout_for(self, route_reason: str) -> timedelta | None:
        return self.by_route.get(route_reason, self.timeout)


@dataclass(frozen=True, slots=True)
class EvidenceSettings:
    min_accepted: int = 1
    on_insufficient: str = "stop"
    invalid: str = "stop"
    forbidden: str = "stop"


@dataclass(frozen=True, slots=True)
class ReviewSettings:
    on_doubt: str = "review"
    reviewers: int = 1
    max_open: int | None = None
    spot_check_share: float = 0.0


@dataclass(frozen=True, slots=True)
class AnswerSettings:
    proof_packet: bool = False
    tagged_fallback: bool = False
    generate: bool = False
    min_utilization: float = 0.2
    min_support: float = 0.7


@dataclass(frozen=True, slots=True)
class Policy:
    text: str
    version: str
    hold: HoldSettings
    allow_timeout: timedelta
    judge: JudgeSettings
    thresholds: Thresholds
    evidence: EvidenceSettings
    roles: tuple[str, ...]
    context_keys: tuple[str, ...] | None
    review: ReviewSettings
    answer: AnswerSettings
    rules: tuple[CustomRule, ...]
    reasons: Mapping[str, Reason]

    def check_context(self, request: Request) -> None:
        for key in request.context_stub or ():
            if self.context_keys is not None and key not in self.context_keys:
                allowed = ", ".join(self.context_keys) or "none"
                raise InvalidInput(f"context_stub.{key[:80]}", f"is not a key the policy allows ({allowed})")


def _read_hold_timeout(value: object, field: str) -> timedelta | None:
    return None if value == "manual" else read_duration(value, field)


def _read_by_route(value: object, field: str) -> dict[str, timedelta | None]:
    given = read_mapping(value, field, ROUTE_REASONS)
    return {route: _read_hold_timeout(item, f"{field}.{route}") for route, item in given.items()}


_share = partial(read_number, low=0, high=1)
_stop_or_drop = partial(read_choice, choices=("stop", "drop"))
TABLES: dict[str, dict[str, Callable[[Any, str], Any]]] = {
    "hold": {"timeout": _read_hold_timeout, "by_route": _read_by_route},
    "allow": {"timeout": read_duration},
    "evidence": {
        "min_accepted": partial(read_count, low=1, high=MAX_PASSAGES),
        "on_insufficient": partial(read_choice, choices=("stop", "hold")),
        "invalid": _stop_or_drop,
        "forbidden": _stop_or_drop,
    },
    "permission": {"roles": read_names},
    "context": {"allowed_keys": read_names},
    "review": {
        "on_doubt": partial(read_choice, choices=("review", "stop")),
        "reviewers": partial(read_count, low=1, high=2),
        "max_open": partial(read_count, low=0, high=10**9),
        "spot_check_share": _share,
    },
    "answer": {
        "proof_packet": read_flag,
        "tagged_fallback": read_flag,
        "generate": read_flag,
        "min_utilization": _share,
        "min_support": partial(read_number, low=0.01, high=1),
    },
}


def _read_reasons(rules: tuple[CustomRule, ...], messages: object) -> dict[str, Reason]:
    known = dict(reasons.REASONS)
    for i, rule in enumerate(rules):
        code = rule.reason.code
        if code in known or reasons.stop_code(code) in known:
            raise InvalidInput(f"rules[{i}].code", "has the name of an earlier rule; choose another")
        known[code] = rule.reason
        known.setdefault(reasons.stop_code(code), reasons.stopped(rule.reason))
    for code, message in read_mapping(_flatten(messages), "messages", known).items():
        wording = read_text(message, f"messages.{code}", 500, blank=False)
        known[code] = replace(known[code], user_message=wording)
    return known


def _flatten(messages: object) -> object:
    """TOML reads an unquoted `STOP.X = …` as a nested table."""
    if not isinstance(messages, dict):
        return messages
    flat: dict[str, object] = {}
    for key, value in messages.items():
        flat |= {f"{key}.{name}": v for name, v in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def _build(text: str, document: dict[str, Any], version: str) -> Policy:
    read_mapping(document, "", ["format_version", "judge", "thresholds", "rules", "messages", *TABLES])
    if document.get("format_version", POLICY_FORMAT) != POLICY_FORMAT:
        raise InvalidInput("format_version", f"must be {POLICY_FORMAT}, the format that this release reads")
    tables = {}
    for name, readers in TABLES.items():
        given = read_mapping(document.get(name, {}), name, readers)
        tables[name] = {key: readers[key](value, f"{name}.{key}") for key, value in given.items()}
    if "timeout" not in tables["hold"]:
        raise InvalidInput("hold.timeout", 'is required: a duration such as "24h", or "manual"')
    judge = parse_judge_settings(document.get("judge", {}))
    if tables["answer"].get("generate") and not judge.model:
        raise InvalidInput("answer.generate", "needs judge.model, the model that is to write the answers")
    listed = read_list(document.get("rules", []), "rules", 200)
    rules = tuple(parse_rule(item, f"rules[{i}]") for i, item in enumerate(listed))
    return Policy(
        text=text,
        version=version,
        hold=HoldSettings(tables["hold"]["timeout"], tables["hold"].get("by_route", {})),
        allow_timeout=tables["allow"].get("timeout", timedelta(hours=24)),
        judge=judge,
        thresholds=parse_thresholds(document.get("thresholds", {})),
        evidence=EvidenceSettings(**tables["evidence"]),
        roles=tables["permission"].get("roles", ()),
        context_keys=tables["context"].get("allowed_keys"),
        review=ReviewSettings(**tables["review"]),
        answer=AnswerSettings(**tables["answer"]),
        rules=rules,
        reasons=_read_reasons(rules, document.get("messages", {})),
    )


def _find_line(text: str, field: str) -> int | None:
    """tomllib keeps no positions, so follow the field's path down the text as far as it can be found."""
    lines = [line if not line.lstrip().startswith("#") else "" for line in text.split("\n")]
    position = None
    for depth, (name, index) in enumerate(re.findall(r"([^.\[\]]+)(?:\[(\d+)\])?", field)):
        key = re.compile(rf"(^|[\[{{,.])\s*[\"']?{re.escape(name)}[\"']?\s*[\]=.]")
        found = [n for n in range(position or 0, len(lines)) if key.search(lines[n])]
        if depth == 0 and index:
            found = [n for n in found if re.match(rf"\s*\[\[\s*{re.escape(name)}\s*\]\]", lines[n])][
                int(index) :
            ]
        if not found:
            break
        position = found[0]
    return None if position is None else position + 1


def parse_policy(text: str, version: str | None = None) -> Policy:
    """Read a policy, or raise `PolicyError`. Without a `version`, it is named for its text's digest."""
    if text != clean_text(text) or len(text.encode()) > MAX_POLICY_BYTES:
        raise PolicyError("policy", f"must be plain text of at most {MAX_POLICY_BYTES // 1024} KB")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        raise PolicyError("policy", f"is not valid TOML: {error}", line) from None
    try:
        return _build(text, document, version or sha256(text.encode()).hexdigest()[:12])
    except InvalidInput as error:
        raise PolicyError(error.field, error.problem, _find_line(text, error.field)) from None


def read_policy_file(path: str | Path) -> Policy:
    """Read a policy as editors save it: UTF-8 or UTF-16 with or without a mark, or Windows-1252."""
    try:
        with open(0, "rb", closefd=False) if str(path) == "-" else Path(path).open("rb") as file:
            raw = file.read(2 * MAX_POLICY_BYTES + 3)
    except OSError as error:
        raise PolicyError(str(path), f"can't be read: {error.strerror}") from None
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    return parse_policy(re.sub(r"\r\n?", "\n", text))


@cache
def starter_policy() -> Policy:
    """What a new workspace activates, and what `check` uses when given no policy."""
    thresholds = "".join(f"{name} = {value}\n" for name, value in asdict(Thresholds()).items())
    tables = files("gate.policy").joinpath("starter.toml").read_text(encoding="utf-8")
    return parse_policy(f"{tables}\n[thresholds]\n{thresholds}", "starter")
