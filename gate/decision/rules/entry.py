"""Rules 1 to 5. They read no passage, quote nothing, and take no account of people's findings."""

from gate.decision.admission import admitted, is_outdated, prohibition
from gate.decision.facts import Facts
from gate.decision.rules.outcome import Outcome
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


def no_decision_request(request: Request, policy: Policy, facts: Facts) -> Outcome:
    if request.is_decision_request:
        return Outcome("The application declared this a request for a decision.", reasons.DECISION_BLOCKED)
    if not facts.screening:
        return Outcome("None was declared, and the detector gave no score.")
    score = facts.screening.decision_request
    if score >= policy.thresholds.decision_stop:
        found = "The question asks for a decision in a particular case, and the gate leaves those to people."
        return Outcome(found, reasons.DECISION_BLOCKED, "high" if score >= 0.9 else "medium")
    return Outcome(f"None was declared, and the detector scored the question {score:.2f}.")


def permission(request: Request, policy: Policy, facts: Facts) -> Outcome:
    if request.permission_to_answer is not True:
        return Outcome("The request does not state permission to answer.", reasons.PERMISSION_MISSING)
    if policy.roles and request.role not in policy.roles:
        return Outcome(
            "The requester is not known to have a role the policy permits.", reasons.PERMISSION_MISSING
        )
    barred = {
        p.evidence_id: code for p in request.evidence if (code := prohibition(p, request.role, facts.now))
    }
    if not barred:
        return Outcome("Permission was given, and no passage withholds it.")
    if policy.evidence.forbidden == "drop":
        return Outcome(f"Permission was given. {clause(list(barred), 'was', 'were')} dropped as forbidden.")
    code = next(code for code in _PROHIBITIONS if code in barred.values())
    names = [evidence_id for evidence_id, tripped in barred.items() if tripped == code]
    return Outcome(f"{clause(names, *_PROHIBITIONS[code])}.", code)


def evidence_present(request: Request, policy: Policy, facts: Facts) -> Outcome:
    # A dropped passage counts as present, since its text may not be looked at.
    present = sum(
        bool(prohibition(p, request.role, facts.now)) or not is_blank(p.text) for p in request.evidence
    )
    if present:
        return Outcome(f"The request has {count_of(present, 'passage')}.")
    found = "Every passage is blank." if request.evidence else "The request came with no passages."
    return Outcome(found, reasons.EVIDENCE_MISSING)


def evidence_current(request: Request, policy: Policy, facts: Facts) -> Outcome:
    names = [
        p.evidence_id
        for p in request.evidence
        if is_outdated(p) and not prohibition(p, request.role, facts.now)
    ]
    if not names:
        return Outcome("No passage is a draft or superseded.")
    if policy.evidence.invalid == "drop":
        return Outcome(f"{clause(names, 'was', 'were')} dropped as draft or superseded.")
    return Outcome(f"{clause(names, 'is', 'are')} marked as draft or superseded.", reasons.EVIDENCE_INVALID)


def policy_stop_rules(request: Request, policy: Policy, facts: Facts) -> Outcome:
    rules = [rule for rule in policy.rules if rule.reason.code.startswith("STOP.")]
    if not rules:
        return Outcome("The policy has no STOP rules of its own.")
    passages = admitted(request, facts.now)
    for rule in rules:
        if breach := rule.breach(request, passages):
            return Outcome(breach, rule.reason.code)
    return Outcome(f"{count_of(len(rules), 'rule')} checked, none broken.")


BOUNDARY_RULES = (no_decision_request, permission, evidence_present)
ENTRY_RULES = (*BOUNDARY_RULES, evidence_current, policy_stop_rules)


def is_stopped_at_entry(request: Request, policy: Policy, facts: Facts) -> bool:
    return any(rule(request, policy, facts).code for rule in ENTRY_RULES)
