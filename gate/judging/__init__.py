"""One request from start to judgment, with no database."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from gate.decision.decide import Decision, decide
from gate.decision.facts import Facts
from gate.judges.protocol import Judge
from gate.judging.gather import gather
from gate.policy import Policy, starter_policy
from gate.request import Request, parse_request


def judge_request(
    request: Request | Mapping[str, Any],
    policy: Policy | None = None,
    judge: Judge | None = None,
    now: datetime | None = None,
) -> Decision:
    """Judge a request, by default with the starter policy, that policy's judge and the present time."""
    parsed = request if isinstance(request, Request) else parse_request(request)
    policy = policy or starter_policy()
    policy.check_context(parsed)
    return decide(parsed, policy, *gather(parsed, policy, judge, Facts(now or datetime.now(UTC))))
