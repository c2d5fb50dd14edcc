"""The policy's own `[[rules]]`: declarative conditions that can stop or hold, and never allow."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gate.errors import InvalidInput
from gate.fields import is_blank, read_flag, read_list, read_mapping, read_number, read_text
from gate.policy import reasons
from gate.policy.reasons import Guidance, Reason
from gate.request import Passage, Request

_CODE = re.compile(r"(STOP|REVIEW)\.[A-Z][A-Z0-9_]{0,55}")
_PATH = re.compile(r"(context_stub|metadata)(\.[^.]+)+|requester\.(id|role)")


def _as_text(value: object) -> str:
    """Literals match loosely, so that "Secret" or "TRUE" from a spreadsheet can't slip past a rule."""
    if isinstance(value, Mapping | list):
        raise TypeError("not a plain value")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip().casefold()


def _as_number(value: Any) -> float:
    if isinstance(value, bool) or math.isnan(float(value)):
        raise TypeError("not a number")
    return float(value)


def _among(value: object, operand: list[object]) -> bool:
    return _as_text(value) in map(_as_text, operand)


def _not_among(value: object, operand: list[object]) -> bool:
    return not _among(value, operand)


def _same(value: object, other: object) -> bool:
    return type(value) is type(other) and value == other


_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": _among,
    "one_of": _among,
    "not_equals": _not_among,
    "none_of": _not_among,
    "at_least": lambda value, operand: _as_number(value) >= operand,
    "at_most": lambda value, operand: _as_number(value) <= operand,
    "equals_field": _same,
    "in_field": lambda value, other: isinstance(other, list) and any(_same(value, item) for item in other),
}


def _is_missing(value: object) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and is_blank(value))


def _look_up(path: str, request: Request, passage: Passage | None) -> Any:
    root, *keys = path.split(".")
    value = getattr(passage if root == "metadata" else request, root, None)
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


@dataclass(frozen=True, slots=True)
class Condition:
    field: str
    test: str | None  # None asks only that the field is there
    operand: Any
    optional: bool

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.field, self.operand) if self.test and self.test.endswith("_field") else (self.field,)

    def holds(self, request: Request, passage: Passage | None, *, in_doubt: bool) -> bool:
        """`in_doubt` is the answer that trips the rule: it stands for a missing or unusable field."""
        value, *other = (_look_up(path, request, passage) for path in self.paths)
        if _is_missing(value):
            return in_doubt != self.optional
        if other and _is_missing(other[0]):
            return in_doubt
        if not self.test:
            return True
        test, operand = _TESTS[self.test], other[0] if other else self.operand
        try:
            results = {test(item, operand) for item in (value if isinstance(value, list) else [value])}
        except (TypeError, ValueError, OverflowError):
            return in_doubt
        # A list trips the rule if any of its items would.
        return in_doubt if in_doubt in results else not in_doubt


@dataclass(frozen=True, slots=True)
class CustomRule:
    reason: Reason
    explanation: str
    when: tuple[Condition, ...]
    require: tuple[Condition, ...]

    def breach(self, request: Request, passages: Sequence[Passage]) -> str | None:
        """A sentence on what broke the rule. It names fields and passages, and quotes no value."""
        conditions = self.when + self.require
        per_passage = any(path.startswith("metadata.") for c in conditions for path in c.paths)
        for passage in passages if per_passage else [None]:
            if not all(c.holds(request, passage, in_doubt=True) for c in self.when):
                continue
            failed = [c for c in self.require if not c.holds(request, passage, in_doubt=False)]
            if failed or not self.require:
                subject = passage.evidence_id if passage else "The request"
                paths = (failed or self.when)[0].paths
                missing = [path for path in paths if _is_missing(_look_up(path, request, passage))]
                found = f"{missing[0]} is missing" if missing else f"see {paths[0]}"
                return f"{self.explanation} {subject} breaks this rule: {found}."
        return None


def _read_path(value: object, field: str) -> str:
    path = read_text(value, field, 200)
    if not _PATH.fullmatch(path):
        raise InvalidInput(field, "must be context_stub.KEY, metadata.KEY, requester.id or requester.role")
    return path


def _read_operand(test: str, value: object, field: str) -> Any:
    if test.endswith("_field"):
        return _read_path(value, field)
    if test.startswith("at_"):
        return read_number(value, field)
    items = read_list(value, field, 1000) if test.endswith("_of") else [value]
    if not all(isinstance(item, str | int | float) for item in items):
        raise InvalidInput(field, "takes only text, numbers, true and false")
    return items


def _parse_conditions(value: object, field: str) -> tuple[Condition, ...]:
    conditions = []
    for i, item in enumerate(read_list([value] if isinstance(value, Mapping) else value, field, 50)):
        here = f"{field}[{i}]"
        given = read_mapping(item, here, ["field", "optional", *_TESTS])
        tests = [key for key in given if key in _TESTS]
        if len(tests) > 1:
            raise InvalidInput(here, f"has both {tests[0]} and {tests[1]}; write a condition for each")
        test = tests[0] if tests else None
        conditions.append(
            Condition(
                field=_read_path(given.get("field"), f"{here}.field"),
                test=test,
                operand=_read_operand(test, given[test], f"{here}.{test}") if test else None,
                optional=read_flag(given.get("optional", False), f"{here}.optional"),
            )
        )
    return tuple(conditions)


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
    when = _parse_conditions(given.get("when", []), f"{field}.when")
    require = _parse_conditions(given.get("require", []), f"{field}.require")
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
