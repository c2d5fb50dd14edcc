"""The judgment, as a pure function of request, policy and facts. The first rule that matches decides."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from gate.decision.facts import Facts, PrecedentMatch
from gate.decision.reuse import with_precedents_in_force, without_kept_passages
from gate.decision.rules.entry import EntryCheck, check_entry
from gate.decision.rules.evidence import EVIDENCE_RULES, waiting_on_people
from gate.decision.rules.result import RuleName, RuleResult
from gate.decision.rules.weighing import Weighing, weigh
from gate.decision.verdicts import PassageVerdict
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
    proof: tuple[str, ...]  # what each of `rules` found
    policy_version: str
    facts: Facts
    original_code: str | None = None  # the hold that this STOP would otherwise have been
    allow_until: datetime | None = None
    rules: tuple[RuleName, ...] = ()  # those that ran; the last one decided
    precedents: tuple[PrecedentMatch, ...] = ()  # those that it used
    weighing: Weighing | None = field(default=None, compare=False, repr=False)

    @property
    def reason_code(self) -> str:
        return self.reason.code

    @property
    def judgment(self) -> str:
        return reasons.judgment_of(self.reason.code)

    @property
    def accepted(self) -> tuple[PassageVerdict, ...]:
        return tuple(item for item in self.evidence if item.verdict == "ACCEPT")

    @property
    def precedent_ids(self) -> list[int]:
        return sorted({precedent.id for precedent in self.precedents})

    @property
    def fail_class(self) -> str | None:
        return self.facts.failure.fail_class if self.facts.failure and self._is_judge_failure else None

    @property
    def fail_reason(self) -> str | None:
        return self.facts.failure.fail_reason if self.facts.failure and self._is_judge_failure else None

    @property
    def _is_judge_failure(self) -> bool:
        return (self.original_code or self.reason_code) == reasons.JUDGE_UNAVAILABLE

    def to_dict(self) -> dict[str, Any]:
        """The judgment fields of a case."""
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
            "fail_class": self.fail_class,
            "fail_reason": self.fail_reason,
        }


def _apply_evidence_rules(weighing: Weighing) -> dict[RuleName, RuleResult]:
    results = {}
    for name, rule in EVIDENCE_RULES.items():
        if result := rule(weighing):
            results[name] = result
            if result.code:
                break
    if name != RuleName.NO_PLAIN_CONFLICT:
        results[name] = waiting_on_people(weighing) or results[name]
    return results


def _reason(policy: Policy, code: str) -> Reason:
    """A decision has no deadline, so a message that names one is given its general wording."""
    reason, message = policy.reasons[code], policy.user_message(code)
    return reason if message == reason.user_message else replace(reason, user_message=message)


def _stop_if_unable_to_wait(decision: Decision, request: Request, policy: Policy) -> Decision:
    """Turn a hold into a STOP where the caller, the policy or a full queue leaves no room for it."""
    code = decision.reason_code
    if code in (reasons.SECOND_REVIEW, reasons.EVIDENCE_REQUESTED):
        return decision
    if request.fields["on_hold"] == "stop":
        final, why = reasons.stop_code(code), "The application can't wait for a hold."
    elif code.startswith("REVIEW.") and policy.review.on_doubt == "stop":
        final, why = reasons.stop_code(code), "The policy stops on doubt."
    elif decision.facts.queue_full:
        final, why = reasons.REVIEW_CAPACITY, "The review queue is full."
    else:
        return decision
    rationale = f"{decision.rationale} {why}"
    return replace(
        decision, reason=_reason(policy, final), rationale=rationale, next_step=None, original_code=code
    )


def decide(request: Request, policy: Policy, facts: Facts, entry: EntryCheck | None = None) -> Decision:
    """`entry` saves running rules 1 to 5 again, where they were checked before the passages were read."""
    if policy.precedents.reuse == "off":
        request = without_kept_passages(request)
    facts = with_precedents_in_force(request, policy, facts)
    if not (entry and entry.holds_for(request, policy, facts)):
        entry = check_entry(request, policy, facts)
    weighing = None if entry.is_stopped else weigh(request, policy, facts)
    results = {**entry.results, **(_apply_evidence_rules(weighing) if weighing else {})}
    last = next(reversed(results.values()))
    decision = Decision(
        reason=_reason(policy, last.code or reasons.NO_ACCEPTABLE_EVIDENCE),
        rationale=last.found,
        confidence_level=last.confidence,
        next_step=last.next_step,
        evidence=weighing.verdicts if weighing else (),
        proof=tuple(result.found for result in results.values()),
        policy_version=policy.version,
        facts=facts,
        rules=tuple(results),
        precedents=weighing.used_precedents() if weighing else (),
        weighing=weighing,
    )
    if decision.judgment == "HOLD":
        return _stop_if_unable_to_wait(decision, request, policy)
    if decision.judgment == "ALLOW":
        ends = [item.passage.permission_expires for item in decision.evidence if item.reason != "forbidden"]
        return replace(decision, allow_until=min([facts.now + policy.allow.timeout, *filter(None, ends)]))
    return decision
