"""The policy file: one TOML document, read into a `Policy`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from datetime import datetime, timedelta
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from gate.errors import InvalidInput
from gate.fields import clean_text, read_list, read_mapping
from gate.policy.calendars import Calendar, parse_calendars
from gate.policy.conditions import ConditionInput
from gate.policy.errors import PolicyError, find_line
from gate.policy.judge_settings import JudgeSettings, Thresholds, parse_judge_settings, parse_thresholds
from gate.policy.keys import KeyDescription, describe_table, read_table
from gate.policy.messages import Ending, parse_messages, parse_replies, with_deadline
from gate.policy.queues import GENERAL_QUEUE, Queue, parse_queues
from gate.policy.reasons import Reason
from gate.policy.rules import CustomRule, parse_rule
from gate.policy.tables import (
    AllowSettings,
    AnswerSettings,
    ContextSettings,
    EvidenceSettings,
    HoldSettings,
    PermissionSettings,
    PrecedentSettings,
    ReviewSettings,
)
from gate.request import Request

__all__ = [
    "GENERAL_QUEUE",
    "KEYS",
    "MAX_POLICY_BYTES",
    "AnswerSettings",
    "Calendar",
    "Ending",
    "Policy",
    "PolicyError",
    "Queue",
    "parse_policy",
    "starter_policy",
]

POLICY_FORMAT = 1
MAX_POLICY_BYTES = 256 * 1024


@dataclass(frozen=True, slots=True)
class Policy:
    text: str
    version: str
    hold: HoldSettings
    allow: AllowSettings
    evidence: EvidenceSettings
    permission: PermissionSettings
    context: ContextSettings
    review: ReviewSettings
    precedents: PrecedentSettings
    answer: AnswerSettings
    judge: JudgeSettings
    thresholds: Thresholds
    calendars: Mapping[str, Calendar]
    queues: tuple[Queue, ...]  # in the order of matching; "general" is always among them
    rules: tuple[CustomRule, ...]
    reasons: Mapping[str, Reason]
    ending_messages: Mapping[Ending, str]
    replies: Mapping[str, str]  # saved replies, by title

    @property
    def allow_timeout(self) -> timedelta:
        return self.allow.timeout

    @property
    def roles(self) -> tuple[str, ...]:
        return self.permission.roles

    def check_context(self, request: Request) -> None:
        allowed_keys = self.context.allowed_keys
        for key in request.fields["context_stub"] or ():
            if allowed_keys is not None and key not in allowed_keys:
                allowed = ", ".join(allowed_keys) or "none"
                raise InvalidInput(f"context_stub.{key[:80]}", f"is not a key the policy allows ({allowed})")

    def queue_for(self, request: Request, application: str | None) -> Queue:
        """The first queue that matches. Dropped passages count too, so that they keep a case private."""
        subject = ConditionInput(request, request.evidence, application)
        matching = (queue for queue in self.queues if all(c.matches(subject) for c in queue.when))
        return next(matching, None) or self.queue_named(GENERAL_QUEUE)

    def queue_named(self, name: str) -> Queue:
        """The queue of this name, or the general queue if this policy has none of that name."""
        by_name = {queue.name: queue for queue in self.queues}
        return by_name.get(name) or by_name[GENERAL_QUEUE]

    def hold_deadline(self, queue: Queue, route_reason: str, start: datetime) -> datetime | None:
        """When a hold that begins at `start` expires, counted in the queue's open hours."""
        timeout = queue.hold_timeout(self.hold, route_reason)
        return queue.calendar.add(start, timeout) if timeout else None

    def user_message(
        self,
        reason_code: str,
        *,
        ending: Ending | None = None,
        deadline: datetime | None = None,
        queue: str = GENERAL_QUEUE,
    ) -> str:
        """What the asker is told. The deadline is written in the time zone of the queue's calendar."""
        message = self.ending_messages[ending] if ending else self.reasons[reason_code].user_message
        return with_deadline(message, deadline, self.queue_named(queue).calendar.zone)


# Each field of `Policy` that is a dataclass is a table of the file.
_TABLES: dict[str, Any] = {f.name: f.type for f in fields(Policy) if is_dataclass(f.type)}
_TABLE_PARSERS = {"judge": parse_judge_settings, "thresholds": parse_thresholds}
_OTHER_KEYS = (
    KeyDescription("format_version", POLICY_FORMAT, "The format of this file."),
    KeyDescription(
        "messages", None, "A table that rewords what the asker is told, by reason code or ending."
    ),
    KeyDescription("replies", None, "A table of saved replies for reviewers, by title."),
    KeyDescription("rules", None, "Conditions of your own that stop a request or send it to a person."),
)
KEYS: tuple[KeyDescription, ...] = (
    *(key for name, table in _TABLES.items() for key in describe_table(table, name)),
    *describe_table(Calendar, "calendars.NAME"),
    *describe_table(Queue, "queues"),
    *_OTHER_KEYS,
)


def _parse_table(name: str, value: object) -> Any:
    parse = _TABLE_PARSERS.get(name)
    return parse(value) if parse else read_table(_TABLES[name], value, name)


def _build(text: str, document: dict[str, Any], version: str) -> Policy:
    read_mapping(document, "", {key.path.partition(".")[0] for key in KEYS})
    if document.get("format_version", POLICY_FORMAT) != POLICY_FORMAT:
        raise InvalidInput("format_version", f"must be {POLICY_FORMAT}, the format that this release reads")
    tables = {name: _parse_table(name, document.get(name, {})) for name in _TABLES}
    if tables["answer"].generate and not tables["judge"].model:
        raise InvalidInput("answer.generate", "needs judge.model, the model that is to write the answers")
    listed = read_list(document.get("rules", []), "rules", 200)
    rules = tuple(parse_rule(item, f"rules[{i}]") for i, item in enumerate(listed))
    calendars = parse_calendars(document.get("calendars", {}))
    reasons, ending_messages = parse_messages(document.get("messages", {}), rules, tables["hold"].contact)
    return Policy(
        text=text,
        version=version,
        calendars=calendars,
        queues=parse_queues(document.get("queues", []), tables["hold"], calendars),
        rules=rules,
        reasons=reasons,
        ending_messages=ending_messages,
        replies=parse_replies(document.get("replies", {}), tables["hold"].contact),
        **tables,
    )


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
        raise PolicyError(error.field, error.problem, find_line(text, error.field)) from None


@cache
def starter_policy() -> Policy:
    """What a new workspace activates, and what `check` uses when given no policy."""
    thresholds = "".join(f"{name} = {value}\n" for name, value in asdict(Thresholds()).items())
    tables = files("gate.policy").joinpath("starter.toml").read_text(encoding="utf-8")
    return parse_policy(f"{tables}\n[thresholds]\n{thresholds}", "starter")
