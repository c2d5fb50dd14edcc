"""Rules 1 to 5. They read no passage, quote nothing, and take no account of findings or precedents."""

from collections.abc import Mapping
from dataclasses import dataclass

from gate.decision.admission import admitted, is_outdated, prohibition
from gate.decision.facts import Facts
from gate.decision.rules.result import RuleName, RuleResult
from gate.fields import is_blank
from gate.policy import Policy, reasons
from gate.request import Request
from gate.text.phrases import clause, count_of

_PROHIBITIONS = {
    reasons.PERMISSION_MISSING: ("forbids answering", "forbid answering"),
    reasons.PERMISSION_EXPIRED: ("has a permission that expired", "have permissions that expired"),
    reasons.SCOPE_VIOLATED: (
        "is limited to roles that the requester is not known to have",
        "are limited to roles that the requester is not known to have",
    ),
}


def no_decision_request(request: Request, policy: Policy, facts: Facts) -> RuleResult:
    if request.fields["is_decision_request"]:
        return RuleResult("The application declared this a request for a decision.", reasons.DECISION_BLOCKED)
    if not facts.screening:
        return RuleResult("None was declared, and the detector gave no score.")
    score = facts.screening.decision_request
    if score >= policy.thresholds.decision_stop:
        found = "The question asks for a decision in a particular case, and the gate leaves those to people."
        return RuleResult(found, reasons.DECISION_BLOCKED, "high" if score >= 0.9 else "medium")
    return RuleResult(f"None was declared, and the detector scored the question {score:.2f}.")


def permission(request: Request, policy: Policy, facts: Facts) -> RuleResult:
    if request.fields["permission_to_answer"] is not True:
        return RuleResult("The request does not state permission to answer.", reasons.PERMISSION_MISSING)
    if policy.permission.roles and request.role not in policy.permission.roles:
        return RuleResult(
            "The requester is not known to have a role the policy permits.", reasons.PERMISSION_MISSING
        )
    barred = {
        p.evidence_id: code for p in request.evidence if (code := prohibition(p, request.role, facts.now))
    }
    if not barred:
        return RuleResult("Permission was given, and no passage withholds it.")
    if policy.evidence.forbidden == "drop":
        return RuleResult(
            f"Permission was given. {clause(list(barred), 'was', 'were')} dropped as forbidden."
        )
    code = next(code for code in _PROHIBITIONS if code in barred.values())
    names = [evidence_id for evidence_id, tripped in barred.items() if tripped == code]
    return RuleResult(f"{clause(names, *_PROHIBITIONS[code])}.", code)


def evidence_present(request: Request, policy: Policy, facts: Facts) -> RuleResult:
    # A dropped passage counts as present, since its text may not be looked at.
    present = sum(
        bool(prohibition(p, request.role, facts.now)) or not is_blank(p.text) for p in request.evidence
    )
    if present:
        return RuleResult(f"The request has {count_of(present, 'passage')}.")
    found = "Every passage is blank." if request.evidence else "The request came with no passages."
    return RuleResult(found, reasons.EVIDENCE_MISSING)


def evidence_current(request: Request, policy: Policy, facts: Facts) -> RuleResult:
    names = [
        p.evidence_id
        for p in request.evidence
        if is_outdated(p)
        and p.evidence_id not in facts.withdrawn
        and not prohibition(p, request.role, facts.now)
    ]
    withdrawn = [p.evidence_id for p in request.evidence if p.evidence_id in facts.withdrawn]
    dropped = f" {clause(withdrawn, 'was', 'were')} dropped as withdrawn." if withdrawn else ""
    if not names:
        return RuleResult(f"No passage is a draft or superseded.{dropped}")
    if policy.evidence.invalid == "drop":
        return RuleResult(f"{clause(names, 'was', 'were')} dropped as draft or superseded.{dropped}")
    return RuleResult(
        f"{clause(names, 'is', 'are')} marked as draft or superseded.", reasons.EVIDENCE_INVALID
    )


def policy_stop_rules(request: Request, policy: Policy, facts: Facts) -> RuleResult:
    rules = [rule for rule in policy.rules if rule.reason.code.startswith("STOP.")]
    if not rules:
        return RuleResult("The policy has no STOP rules of its own.")
    passages = admitted(request, facts.now, facts.withdrawn)
    for rule in rules:
        if breach := rule.breach(request, passages, facts.application):
            return RuleResult(breach, rule.reason.code)
    return RuleResult(f"{count_of(len(rules), 'rule')} checked, none broken.")


BOUNDARY_RULES = {
    RuleName.NO_DECISION_REQUEST: no_decision_request,
    RuleName.PERMISSION: permission,
    RuleName.EVIDENCE_PRESENT: evidence_present,
}
ENTRY_RULES = BOUNDARY_RULES | {
    RuleName.EVIDENCE_CURRENT: evidence_current,
    RuleName.POLICY_STOP_RULES: policy_stop_rules,
}


@dataclass(frozen=True, slots=True)
class EntryCheck:
    """What rules 1 to 5 found, up to the first that stopped the request, and what they were given."""

    request: Request
    policy: Policy
    facts: Facts
    results: Mapping[RuleName, RuleResult]

    @property
    def is_stopped(self) -> bool:
        return any(result.code for result in self.results.values())

    def holds_for(self, request: Request, policy: Policy, facts: Facts) -> bool:
        """False if an input of these rules has changed, or a permission expired while the judge read."""
        then = self.facts
        expiries = filter(None, (passage.permission_expires for passage in request.evidence))
        return (
            request is self.request
            and policy is self.policy
            and (facts.screening, facts.application) == (then.screening, then.application)
            and facts.withdrawn == then.withdrawn
            and all((expiry <= facts.now) == (expiry <= then.now) for expiry in expiries)
        )


def check_entry(request: Request, policy: Policy, facts: Facts) -> EntryCheck:
    results = {}
    for name, rule in ENTRY_RULES.items():
        results[name] = rule(request, policy, facts)
        if results[name].code:
            break
    return EntryCheck(request, policy, facts, results)


def is_stopped_at_entry(request: Request, policy: Policy, facts: Facts) -> bool:
    return check_entry(request, policy, facts).is_stopped
