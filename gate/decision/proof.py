"""A recorded judgment laid out rule by rule: what each rule requires under the policy, and what it found."""

from dataclasses import dataclass
from typing import Literal

from gate.decision.events import FinalDecision
from gate.decision.rules.result import NUMBERED_RULES, RuleName
from gate.policy import Policy
from gate.text.phrases import count_of, join_names


@dataclass(frozen=True, slots=True)
class ProofLine:
    number: int
    name: str
    required: str
    found: str  # empty for a rule that was not reached, and once the case is erased
    status: Literal["passed", "decided", "not_reached"]


def _requirements(policy: Policy) -> dict[RuleName, tuple[str, str]]:
    """Each rule's title and requirement."""
    limits, evidence, roles = policy.thresholds, policy.evidence, policy.permission.roles
    role = f", and the requester's role is among {join_names(roles)}" if roles else ""
    forbidden = (
        "Forbidden passages are dropped." if evidence.forbidden == "drop" else "No passage is forbidden."
    )
    own_codes = [rule.reason.code for rule in policy.rules if rule.reason.code.startswith("STOP.")]
    lead = "is on topic" if evidence.on_insufficient == "hold" else "names a document that has the answer"
    return {
        RuleName.NO_DECISION_REQUEST: (
            "No decision request",
            f"None is declared, and the detector scores below {limits.decision_stop:g}.",
        ),
        RuleName.PERMISSION: ("Permission", f"permission_to_answer is true{role}. {forbidden}"),
        RuleName.EVIDENCE_PRESENT: ("Evidence is present", "At least one passage has text."),
        RuleName.EVIDENCE_CURRENT: (
            "Evidence is current",
            "Drafts and superseded passages are dropped."
            if evidence.invalid == "drop"
            else "No passage is a draft or superseded.",
        ),
        RuleName.POLICY_STOP_RULES: (
            "The policy's STOP rules",
            f"None is broken: {join_names(own_codes)}." if own_codes else "None is broken.",
        ),
        RuleName.JUDGE_COULD_READ: (
            "The judge could read",
            "The judge worked and knows the language, or a person stood in for it.",
        ),
        RuleName.NO_PLAIN_CONFLICT: (
            "No plain conflict",
            f"No accepted passages disagree with a strength of {limits.conflict_stop:g} or more.",
        ),
        RuleName.ASKS_A_QUESTION: (
            "A question is asked",
            "The message is more than a greeting or thanks, and does not ask for a person.",
        ),
        RuleName.SOMETHING_TO_GO_ON: (
            "Something to go on",
            f"A passage is accepted, is uncertain or {lead}.",
        ),
        RuleName.NO_OPEN_DOUBT: (
            "No open doubt",
            f"The decision score is below {limits.decision_review:g} and conflicts are below "
            f"{limits.conflict_review:g}, with no relevant passage unread, no reliance on uncertain passages "
            "and no REVIEW rule broken; or a person settled the doubt.",
        ),
        RuleName.ENOUGH_ACCEPTED: (
            "Enough evidence",
            f"At least {count_of(evidence.min_accepted, 'distinct passage')} accepted: by a person, or with "
            f"answer confidence from {limits.accept:g}, scope from {limits.min_scope:g} and ambiguity up to "
            f"{limits.max_ambiguity:g}.",
        ),
        RuleName.SUFFICIENT: ("Allow", "Every rule above is passed."),
    }


def proof_of(judgment: FinalDecision, policy: Policy) -> list[ProofLine]:
    # Older traces hold only the number of the rule that decided.
    ran = [RuleName(name) for name in judgment.rules or NUMBERED_RULES[: judgment.rule]]
    found, requirements = dict(zip(ran, judgment.proof, strict=False)), _requirements(policy)
    return [
        ProofLine(
            rule.number,
            *requirements[rule],
            found.get(rule, ""),
            "decided" if rule == ran[-1] else "passed" if rule in ran else "not_reached",
        )
        for rule in (*ran, *NUMBERED_RULES[ran[-1].number :])
    ]
