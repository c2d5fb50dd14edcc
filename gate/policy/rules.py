"""The policy's own `[[rules]]`. They can stop or hold a request, and never allow one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from gate.errors import InvalidInput
from gate.fields import read_list, read_mapping, read_text
from gate.policy import reasons
from gate.policy.conditions import Condition, ConditionInput, parse_conditions
from gate.policy.reasons import Guidance, Reason
from gate.request import Passage, Request

_CODE = re.compile(r"(STOP|REVIEW)\.[A-Z][A-Z0-9_]{0,55}")


@dataclass(frozen=True, slots=True)
class CustomRule:
    reason: Reason
    explanation: str
    when: tuple[Condition, ...]
    require: tuple[Condition, ...]

    def breach(
        self, request: Request, passages: Sequence[Passage], application: str | None = None
    ) -> str | None:
        """A sentence on what broke the rule. It names fields and passages, and quotes no value."""
        subject = ConditionInput(request, passages, application)
        per_passage = any(c.reads_passage and not c.any_passage for c in self.when + self.require)
        for passage in passages if per_passage else [None]:
            if not all(c.holds(subject, passage, in_doubt=True) for c in self.when):
                continue
            failed = [c for c in self.require if not c.holds(subject, passage, in_doubt=False)]
            if failed or not self.require:
                return f"{self.explanation} {_describe_breach((failed or self.when)[0], subject, passage)}"
        return None


def _describe_breach(condition: Condition, subject: ConditionInput, passage: Passage | None) -> str:
    if condition.any_passage:
        return f"The request breaks this rule: see {condition.field} in its passages."
    missing = condition.missing_paths(subject, passage)
    cause = f"{missing[0]} is missing" if missing else f"see {condition.field}"
    return f"{passage.evidence_id if passage else 'The request'} breaks this rule: {cause}."


def _parse_guidance(value: object, field: str) -> Guidance:
    given = read_mapping(value, field, ("action", "description"))
    return Guidance(
        read_text(given.get("action"), f"{field}.action", 80, blank=False),
        read_text(given.get("description"), f"{field}.description", 500, blank=False),
    )


def parse_rule(value: object, field: str) -> CustomRule:
    given = read_mapping(value, field, ("code", "explanation", "user_message", "guidance", "when", "require"))
    code = read_text(given.get("code"), f"{field}.code", 200)
    if not _CODE.fullmatch(code):
        raise InvalidInput(f"{field}.code", "must be STOP.NAME or REVIEW.NAME in capitals; no rule can allow")
    if code in reasons.REASONS or reasons.stop_code(code) in reasons.REASONS:
        raise InvalidInput(f"{field}.code", "has the name of a built-in code; choose another")
    when = parse_conditions(given.get("when", []), f"{field}.when")
    require = parse_conditions(given.get("require", []), f"{field}.require")
    if not when and not require:
        raise InvalidInput(field, "needs at least one condition, under when or require")
    stops = code.startswith("STOP.")
    listed = read_list(given.get("guidance", []), f"{field}.guidance", 20)
    guidance = tuple(_parse_guidance(item, f"{field}.guidance[{i}]") for i, item in enumerate(listed))
    message = given.get("user_message", reasons.STOPPED_MESSAGE if stops else reasons.REVIEW_MESSAGE)
    reason = Reason(
        code=code,
        label=reasons.label_of(code),
        user_message=read_text(message, f"{field}.user_message", 500, blank=False),
        guidance=guidance or (reasons.ASK_A_PERSON if stops else reasons.WAIT,),
    )
    explanation = read_text(given.get("explanation"), f"{field}.explanation", 500, blank=False)
    return CustomRule(reason, explanation, when, require)
