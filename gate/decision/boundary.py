"""Rules 1 to 3 on three booleans, for callers that have no passages to show."""

from dataclasses import dataclass
from datetime import UTC, datetime

from gate.decision.facts import Facts
from gate.decision.rules.entry import BOUNDARY_RULES
from gate.policy import starter_policy
from gate.request import Passage, Request


@dataclass(frozen=True, slots=True)
class BoundaryResult:
    decision: str
    reason: str
    explanation: str
    next_actions: list[str]


def boundary_gate(
    retrieved_docs: object,
    permission_to_answer: object,
    is_decision_request: object,
    adapter_suggestion: object = None,
) -> BoundaryResult:
    """STOP or ALLOW at the boundary alone. Permission needs `True` itself, and the adapter has no say."""
    request = Request.build(
        request_id="boundary",
        user_query="",
        route_reason="boundary_risk",
        evidence=(Passage("E1", "retrieved"),) if retrieved_docs else (),
        permission_to_answer=permission_to_answer is True,
        is_decision_request=bool(is_decision_request),
        adapter_suggestion=adapter_suggestion,
    )
    policy, facts = starter_policy(), Facts(datetime.now(UTC))
    for rule in BOUNDARY_RULES.values():
        result = rule(request, policy, facts)
        if result.code:
            actions = [item.description for item in policy.reasons[result.code].guidance]
            return BoundaryResult("STOP", result.code, result.found, actions)
    explanation = "No decision is asked for, permission is given and documents exist. No passage was read."
    return BoundaryResult("ALLOW", "ALLOW", explanation, ["Check that the documents answer the question."])
