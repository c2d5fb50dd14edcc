"""The ways to tell cases apart. Charts count and lists filter by the same expression, so they agree."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import F, Q, Value, When

from gate.errors import FAIL_CLASSES
from gate.policy import reasons
from reviews import wording
from reviews.states import State, TerminalReason

OUTAGE_CODES = (reasons.JUDGE_UNAVAILABLE, reasons.stop_code(reasons.JUDGE_UNAVAILABLE))
JUDGMENTS = {"ALLOW": "ALLOW", "HOLD": "HOLD", "STOP": "STOP", "OUTAGE": "Judge outage"}
RESOLVED = ("allowed", "stopped", "declined", "closed")
# Each span of time runs from its start up to the next one's.
TIME_SPANS = {
    "Under 5 min": timedelta(0),
    "5 to 30 min": timedelta(minutes=5),
    "30 min to 2 h": timedelta(minutes=30),
    "2 to 8 h": timedelta(hours=2),
    "8 to 24 h": timedelta(hours=8),
    "1 to 3 days": timedelta(days=1),
    "3 days or more": timedelta(days=3),
}
_SPAN_KEYS = ("0", "5m", "30m", "2h", "8h", "1d", "3d")
_SHARES = {"0": "Under 20%", "20": "20–39%", "40": "40–59%", "60": "60–79%", "80": "80–99%", "100": "100%"}


@dataclass(frozen=True)
class Dimension:
    """`choices` gives each value its words, in order. With none, any value is taken."""

    label: str
    expression: Any
    choices: Mapping[str, str] = field(default_factory=dict)


def _words(*values: str) -> dict[str, str]:
    return {value: wording.in_plain_words(value) for value in values}


def _first_match(*branches: tuple[Q, str], otherwise: str = "") -> models.Case:
    """`otherwise` names the column to fall back on."""
    return models.Case(
        *(When(condition, then=Value(value)) for condition, value in branches),
        default=F(otherwise) if otherwise else Value(""),
        output_field=models.CharField(),
    )


def _share(label: str, column: str) -> Dimension:
    branches = ((Q(**{f"{column}__gte": int(least) / 100}), least) for least in reversed(_SHARES))
    return Dimension(label, _first_match(*branches), _SHARES)


def _time_to_resolve() -> Dimension:
    starts = reversed(list(zip(_SPAN_KEYS, TIME_SPANS.values(), strict=True))[1:])
    expression = _first_match(
        (Q(left_hold_at=None) | Q(state=State.HOLD_EXPIRED), ""),
        *((Q(left_hold_at__gte=F("created_at") + start), key) for key, start in starts),
        (Q(left_hold_at__isnull=False), _SPAN_KEYS[0]),
    )
    return Dimension("Time to resolve", expression, dict(zip(_SPAN_KEYS, TIME_SPANS, strict=True)))


# An outage can also end as a full queue's STOP, or as an answer that could not be checked.
_OUTAGE = (
    Q(reason_code__in=OUTAGE_CODES)
    | (Q(reason_code=reasons.REVIEW_CAPACITY) & ~Q(fail_class=""))
    | Q(fail_reason="JUDGE_ERROR")
)
_FIRST_OUTAGE = Q(first_reason_code__in=OUTAGE_CODES) | (Q(cycle=1) & _OUTAGE)
_HOLD_RESULT = _first_match(
    (~Q(first_judgment="HOLD"), ""),
    (Q(state=State.HELD), "waiting"),
    (Q(state=State.HOLD_EXPIRED), "expired"),
    (Q(judgment="ALLOW") | Q(reason_code=reasons.ANSWER_REJECTED), "allowed"),
    (Q(reason_code=reasons.REVIEWER_DECLINED), "declined"),
    (Q(judgment="STOP"), "stopped"),
    (Q(judgment="HOLD"), "closed"),
)
# Stopped for want of a passage that answers, or expired while waiting for one.
UNANSWERED = Q(
    reason_code__in=(
        reasons.EVIDENCE_MISSING,
        reasons.NO_ACCEPTABLE_EVIDENCE,
        reasons.stop_code(reasons.INSUFFICIENT_EVIDENCE),
    )
) | Q(reason_code__in=(reasons.INSUFFICIENT_EVIDENCE, reasons.EVIDENCE_REQUESTED), state=State.HOLD_EXPIRED)
# A hold that is waiting, or that ended unread, needed a person too.
_EFFORT = _first_match(
    (Q(reviewed=True) | (Q(judgment="HOLD") & ~_OUTAGE), "person"),
    (Q(review_saved=True), "saved"),
    (Q(review_saved=False), "gate"),
)

DIMENSIONS = {
    "application": Dimension("Application", F("application_id")),
    "route_reason": Dimension("Sent because", F("route_reason"), wording.ROUTE_REASONS),
    "queue": Dimension("Queue", F("queue")),
    "judgment": Dimension("Judgment", _first_match((_OUTAGE, "OUTAGE"), otherwise="judgment"), JUDGMENTS),
    "reason_code": Dimension("Reason", F("reason_code")),
    "confidence_level": Dimension("Confidence", F("confidence_level"), _words("low", "medium", "high")),
    "first_judgment": Dimension(
        "First judgment", _first_match((_FIRST_OUTAGE, "OUTAGE"), otherwise="first_judgment"), JUDGMENTS
    ),
    "first_reason_code": Dimension("First reason", F("first_reason_code")),
    "state": Dimension("State", F("state"), wording.STATES),
    "terminal_reason": Dimension(
        "Ending",
        _first_match((Q(terminal_reason=""), "open"), otherwise="terminal_reason"),
        {
            TerminalReason.DOWNSTREAM_ACTION: "Used",
            TerminalReason.STOPPED: "Stopped",
            TerminalReason.TIMEOUT: "Expired",
            TerminalReason.MANUAL_CLOSE: "Declined, closed or withdrawn",
            "open": "Still open",
        },
    ),
    "hold": Dimension(
        "Result of the hold",
        _HOLD_RESULT,
        _words("allowed", "stopped", "declined")
        | {"closed": "Closed or withdrawn", "expired": "Expired", "waiting": "Still waiting"},
    ),
    "resolved_in": _time_to_resolve(),
    "review": Dimension(
        "Review",
        _first_match((Q(judge_reversed=True), "reversed"), (Q(reviewed=True), "not_reversed")),
        {"not_reversed": "Judge not reversed", "reversed": "Judge reversed"},
    ),
    "effort": Dimension(
        "Effort",
        _EFFORT,
        {"person": "Needed a person", "saved": "Saved by a precedent", "gate": "Settled by the gate"},
    ),
    "unanswered": Dimension("No document answered", _first_match((UNANSWERED, "yes")), {"yes": "yes"}),
    "rating": Dimension("Asker’s rating", F("rating"), _words("good", "bad")),
    "answer": Dimension("Answer", F("answer_outcome"), _words("passed", "fallback", "failed")),
    "fail_reason": Dimension("Failure", F("fail_reason"), _words(*FAIL_CLASSES)),
    "support": _share("Claims supported", "support_ratio"),
    "utilization": _share("Evidence used", "utilization"),
}
CASE_EXPRESSIONS = {name: dimension.expression for name, dimension in DIMENSIONS.items()}
PREVIEW_EXPRESSIONS = {
    **{
        name: CASE_EXPRESSIONS[name]
        for name in ("application", "queue", "route_reason", "reason_code", "confidence_level")
    },
    "judgment": _first_match((Q(reason_code__in=OUTAGE_CODES), "OUTAGE"), otherwise="judgment"),
}
