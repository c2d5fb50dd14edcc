"""The judgment, as a pure function of request, policy and facts. The first rule that matches decides."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from gate.decision.facts import Facts
from gate.decision.rules.entry import ENTRY_RULES
from gate.decision.rules.evidence import EVIDENCE_RULES, waiting_on_people
from gate.decision.rules.outcome import Outcome
from gate.decision.rules.weighing import Weighing
from gate.decision.verdicts import PassageVerdict, assign_verdicts
from gate.policy import Policy, reasons
from gate.policy.reasons import Reason
from gate.request import Request


@dataclass(frozen=True, slots=True)
class Decision:
    reason: Reason
    rationale: str
    confidence_level: str
    next_step: str | None
    evidence: tuple[PassageVerdict, ...]  # empty when one of rules 1 to 5 stopped the request
    proof: tuple[str, ...]  # what each rule found, from rule 1 to the one that decided
    policy_version: str
    facts: Facts
    original_code: str | None = None  # the hold that this STOP would otherwise have been
    allow_until: datetime | None = None

    @property
    def reason_code(self) -> str:
        return self.reason.code

    @property
    def judgment(self) -> str:
        return reasons.judgment_of(self.reason.code)

    @property
    def accepted(self) -> tuple[PassageVerdict, ...]:
        return tuple(item for item in self.evidence if item.verdict == "ACCEPT")

    def to_dict(self) -> dict[str, Any]:
        """The judgment fields of a case."""
        judge_failed = (self.original_code or self.reason_code) == reasons.JUDGE_UNAVAILABLE
        failure = self.facts.failure if judge_failed else None
        return {
            "judgment": self.judgment,
            "reason_code": self.reason_code,
            "rationale": self.rationale,
            "user_message": self.reason.user_message,
            "confidence_level": self.confidence_level,
            "next_step": self.next_step,
            "guidance": [{"action": g.action, "description": g.description} for g in self.reason.guidance],
            "evidence": [item.to_dict() for item in self.evidence],
            "policy_version": self.policy_version,
            "fail_class": failure and failure.fail_class,
            "fail_reason": failure and failure.fail_reason,
        }


def _apply_rules(request: Request, policy: Policy, facts: Facts) -> tuple[list[Outcome], Weighing | None]:
    outcomes = []
    for entry_rule in ENTRY_RULES:
        outcomes.append(entry_rule(request, policy, facts))
        if outcomes[-1].code:
            return outcomes, None
    weighing = Weighing(request, policy, facts, assign_verdicts(request, policy.thresholds, facts))
    for rule in EVIDENCE_RULES:
        outcomes.append(rule(weighing))
        if outcomes[-1].code:
            break
    if outcomes[-1].code != reasons.CONFLICTING_EVIDENCE:
        outcomes[-1] = waiting_on_people(weighing) or outcomes[-1]
    return outcomes, weighing


def _refuse_to_wait(decision: Decision, request: Request, policy: Policy) -> Decision:
    """Turn a hold into a STOP where the caller, the policy or a full queue leaves no room for it."""
    code = decision.reason_code
    if code in (reasons.SECOND_REVIEW, reasons.EVIDENCE_REQUESTED):
        return decision
    if request.on_hold == "stop":
        final, why = reasons.stop_code(code), "The application can't wait for a hold."
    elif code.startswith("REVIEW.") and policy.review.on_doubt == "stop":
        final, why = reasons.stop_code(code), "The policy stops on doubt."
    elif decision.facts.queue_full:
        final, why = reasons.REVIEW_CAPACITY, "The review queue is full."
    else:
        return decision
    rationale = f"{decision.rationale} {why}"
    return replace(
        decision, reason=policy.reasons[final], rationale=rationale, next_step=None, original_code=code
    )


def decide(request: Request, policy: Policy, facts: Facts) -> Decision:
    outcomes, weighing = _apply_rules(request, policy, facts)
    last = outcomes[-1]
    decision = Decision(
        reason=policy.reasons[last.code or reasons.NO_ACCEPTABLE_EVIDENCE],
        rationale=last.found,
        confidence_level=last.confidence,
        next_step=last.next_step,
        evidence=weighing.verdicts if weighing else (),
        proof=tuple(outcome.found for outcome in outcomes),
        policy_version=policy.version,
        facts=facts,
    )
    if decision.judgment == "HOLD":
        return _refuse_to_wait(decision, request, policy)
    if decision.judgment == "ALLOW":
        ends = [item.passage.permission_expires for item in decision.evidence if item.reason != "forbidden"]
        return replace(decision, allow_until=min([facts.now + policy.allow_timeout, *filter(None, ends)]))
    return decision
