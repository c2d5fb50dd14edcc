"""The rules' names, and what one rule found."""

from dataclasses import dataclass
from enum import StrEnum


class RuleName(StrEnum):
    """Traces store these, so a name never changes. They are listed in the order that the rules run."""

    NO_DECISION_REQUEST = "no_decision_request"
    PERMISSION = "permission"
    EVIDENCE_PRESENT = "evidence_present"
    EVIDENCE_CURRENT = "evidence_current"
    POLICY_STOP_RULES = "policy_stop_rules"
    JUDGE_COULD_READ = "judge_could_read"
    NO_PLAIN_CONFLICT = "no_plain_conflict"
    ASKS_A_QUESTION = "asks_a_question"
    SOMETHING_TO_GO_ON = "something_to_go_on"
    NO_OPEN_DOUBT = "no_open_doubt"
    ENOUGH_ACCEPTED = "enough_accepted"
    SUFFICIENT = "sufficient"

    @property
    def number(self) -> int:
        return _NUMBERS[self]


# The numbers that the manual uses. Older traces hold only a number, so these never change either.
NUMBERED_RULES = (
    RuleName.NO_DECISION_REQUEST,
    RuleName.PERMISSION,
    RuleName.EVIDENCE_PRESENT,
    RuleName.EVIDENCE_CURRENT,
    RuleName.POLICY_STOP_RULES,
    RuleName.JUDGE_COULD_READ,
    RuleName.NO_PLAIN_CONFLICT,
    RuleName.SOMETHING_TO_GO_ON,
    RuleName.NO_OPEN_DOUBT,
    RuleName.ENOUGH_ACCEPTED,
    RuleName.SUFFICIENT,
)
# A rule that was added later shares the number of the rule that it runs before.
_NUMBERS = {rule: number for number, rule in enumerate(NUMBERED_RULES, 1)} | {RuleName.ASKS_A_QUESTION: 8}


@dataclass(frozen=True, slots=True)
class RuleResult:
    """With a `code` the rule matched, and `found` is the rationale. Without one, the case passed it."""

    found: str
    code: str | None = None
    confidence: str = "high"
    next_step: str | None = None
