"""The policy's plain tables. Stored policies rely on these defaults, so they never change."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Annotated

from gate.errors import InvalidInput
from gate.fields import read_count, read_flag, read_mapping, read_names, read_number, read_text
from gate.policy.durations import read_duration
from gate.policy.keys import Key, one_of, read_share
from gate.request import MAX_PASSAGES, ROUTE_REASONS

read_label = partial(read_text, limit=200, blank=False)


def _read_hold_timeout(value: object, path: str) -> timedelta | None:
    if value is None:
        raise InvalidInput(path, 'is required: a duration such as "24h", or "manual"')
    return None if value == "manual" else read_duration(value, path)


def _read_by_route(value: object, path: str) -> dict[str, timedelta | None]:
    given = read_mapping(value, path, ROUTE_REASONS)
    return {route: _read_hold_timeout(item, f"{path}.{route}") for route, item in given.items()}


@dataclass(frozen=True, slots=True)
class HoldSettings:
    """A timeout of None is "manual": only an admin or a judgment ends the hold."""

    timeout: Annotated[
        timedelta | None,
        Key(_read_hold_timeout, 'How long a held case waits before it expires. "manual" never expires.'),
    ]
    by_route: Annotated[
        Mapping[str, timedelta | None], Key(_read_by_route, "A table of other timeouts, by route reason.")
    ] = field(default_factory=dict)
    calendar: Annotated[
        str | None, Key(read_label, "The calendar whose open hours count. Without one, every hour counts.")
    ] = None
    contact: Annotated[
        str, Key(read_label, "Whom the asker can turn to. It stands for {contact} in the messages.")
    ] = "your support team"

    def timeout_for(self, route_reason: str) -> timedelta | None:
        return self.by_route.get(route_reason, self.timeout)


@dataclass(frozen=True, slots=True)
class AllowSettings:
    timeout: Annotated[timedelta, Key(read_duration, "How long the application has to use an ALLOW.")] = (
        timedelta(hours=24)
    )


@dataclass(frozen=True, slots=True)
class EvidenceSettings:
    min_accepted: Annotated[
        int,
        Key(partial(read_count, low=1, high=MAX_PASSAGES), "Distinct accepted passages that an ALLOW needs."),
    ] = 1
    on_insufficient: Annotated[
        str,
        Key(one_of("stop", "hold"), '"hold" waits for more when passages are on topic but don\'t answer.'),
    ] = "stop"
    invalid: Annotated[
        str, Key(one_of("stop", "drop"), '"drop" rejects a draft or superseded passage, and judges the rest.')
    ] = "stop"
    forbidden: Annotated[
        str, Key(one_of("stop", "drop"), '"drop" rejects a forbidden passage, and judges the rest.')
    ] = "stop"


@dataclass(frozen=True, slots=True)
class PermissionSettings:
    roles: Annotated[
        tuple[str, ...], Key(read_names, "If not empty, the requester's role must be in this list.")
    ] = ()


@dataclass(frozen=True, slots=True)
class ContextSettings:
    allowed_keys: Annotated[
        tuple[str, ...] | None, Key(read_names, "A request with any other key in context_stub is refused.")
    ] = None


@dataclass(frozen=True, slots=True)
class ReviewSettings:
    on_doubt: Annotated[
        str, Key(one_of("review", "stop"), '"stop" turns each doubt into a STOP, so that nobody reviews it.')
    ] = "review"
    reviewers: Annotated[
        int, Key(partial(read_count, low=1, high=2), "With 2, a review counts once a second person agrees.")
    ] = 1
    max_open: Annotated[
        int | None,
        Key(partial(read_count, low=0, high=10**9), "While this many cases are held, a new one is stopped."),
    ] = None
    spot_check_share: Annotated[
        float, Key(read_share, "The share of the gate's own judgments that people check afterwards.")
    ] = 0.0


@dataclass(frozen=True, slots=True)
class AnswerSettings:
    proof_packet: Annotated[bool, Key(read_flag, "Generated answers are checked, claim by claim.")] = False
    tagged_fallback: Annotated[
        bool, Key(read_flag, "A mostly supported answer is rendered from its supported claims.")
    ] = False
    generate: Annotated[bool, Key(read_flag, "Stop-First calls judge.model to write the answer.")] = False
    min_utilization: Annotated[
        float, Key(read_share, "The share of accepted passages that an answer must cite.")
    ] = 0.2
    min_support: Annotated[
        float,
        Key(partial(read_number, low=0.01, high=1), "The share of supported claims that the fallback needs."),
    ] = 0.7


@dataclass(frozen=True, slots=True)
class PrecedentSettings:
    reuse: Annotated[
        str,
        Key(
            one_of("off", "same", "similar"),
            'Reuse a reviewer\'s finding when the "same" or a "similar" question meets the same passage.',
        ),
    ] = "off"
    lifetime: Annotated[timedelta, Key(read_duration, "How long a reviewer's finding is reused.")] = (
        timedelta(days=90)
    )
    scope: Annotated[
        tuple[str, ...] | None,
        Key(read_names, "The context_stub keys that must match for a kept passage. Without it, all must."),
    ] = None
