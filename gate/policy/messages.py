"""What the asker is told: `[messages]` by reason code or by ending, and reviewers' saved `[replies]`."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any, Literal

from gate.errors import InvalidInput
from gate.fields import read_mapping, read_text
from gate.policy import reasons
from gate.policy.reasons import Reason
from gate.policy.rules import CustomRule

Ending = Literal["expired", "withdrawn", "closed"]

ENDING_MESSAGES: Mapping[Ending, str] = {
    "expired": "This question could not be answered in time. Please ask again if you still need an answer.",
    "withdrawn": "This question was withdrawn before it was answered.",
    "closed": "This question was closed without an answer.",
}
MAX_MESSAGE_CHARS = 500
MAX_REPLY_CHARS = 4_000
_MAX_REPLIES = 100


def _reasons_of(rules: tuple[CustomRule, ...]) -> dict[str, Reason]:
    known = dict(reasons.REASONS)
    for i, rule in enumerate(rules):
        code = rule.reason.code
        if code in known or reasons.stop_code(code) in known:
            raise InvalidInput(f"rules[{i}].code", "has the name of an earlier rule; choose another")
        known[code] = rule.reason
        known.setdefault(reasons.stop_code(code), reasons.stopped(rule.reason))
    return known


def flatten_codes(messages: Any) -> Any:
    """TOML reads an unquoted `STOP.X = …` as a nested table."""
    if not isinstance(messages, dict):
        return messages
    flat: dict[str, object] = {}
    for key, value in messages.items():
        flat |= {f"{key}.{name}": v for name, v in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def parse_messages(
    table: object, rules: tuple[CustomRule, ...], contact: str
) -> tuple[dict[str, Reason], dict[Ending, str]]:
    """Every reason that the policy can give, and the message of each ending, in the policy's wording."""
    known = _reasons_of(rules)
    wordings = {code: reason.user_message for code, reason in known.items()}
    wordings.update(ENDING_MESSAGES.items())
    for key, message in read_mapping(flatten_codes(table), "messages", wordings).items():
        wordings[key] = read_text(message, f"messages.{key}", MAX_MESSAGE_CHARS, blank=False)
    wordings = {key: wording.replace("{contact}", contact) for key, wording in wordings.items()}
    return (
        {code: replace(reason, user_message=wordings[code]) for code, reason in known.items()},
        {ending: wordings[ending] for ending in ENDING_MESSAGES},
    )


def with_deadline(message: str, deadline: datetime | None, zone: tzinfo) -> str:
    """Fill in `{deadline}`. It is written in figures, because the message may be in any language."""
    if "{deadline}" not in message:
        return message
    written = f"{deadline.astimezone(zone):%Y-%m-%d %H:%M %Z}" if deadline else "a later date"
    return message.replace("{deadline}", written)


def parse_replies(table: object, contact: str) -> dict[str, str]:
    if not isinstance(table, Mapping) or len(table) > _MAX_REPLIES:
        raise InvalidInput(
            "replies", f'must be a table of at most {_MAX_REPLIES} lines like "Title" = "Text"'
        )
    replies = {}
    for title, text in table.items():
        path = f"replies.{title[:80]}"
        reply = read_text(text, path, MAX_REPLY_CHARS, blank=False)
        replies[read_text(title, path, 80, blank=False)] = reply.replace("{contact}", contact)
    return replies
