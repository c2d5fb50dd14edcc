"""Conditions on a request and its passages, as `[[rules]]` and `[[queues]]` write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gate.errors import InvalidInput
from gate.fields import is_blank, read_flag, read_list, read_mapping, read_number, read_text
from gate.request import Passage, Request

_PLAIN_FIELDS = (
    "requester.id",
    "requester.role",
    "user_query",
    "intent_hint",
    "route_reason",
    "application",
    "source",
)
_NESTED_FIELD = re.compile(r"(context_stub|metadata)(\.[^.]+)+")
_PASSAGE_ROOTS = ("metadata", "source")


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


def _searchable(value: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", _as_text(value)).split())


def _contains(value: object, operand: list[object]) -> bool:
    """A text contains its substrings, and a list contains its items."""
    if isinstance(value, list):
        return any(_among(item, operand) for item in value)
    text = _searchable(value)
    return any(_searchable(wanted) in text for wanted in operand)


_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": _among,
    "one_of": _among,
    "not_equals": _not_among,
    "none_of": _not_among,
    "contains": _contains,
    "at_least": lambda value, operand: _as_number(value) >= operand,
    "at_most": lambda value, operand: _as_number(value) <= operand,
    "equals_field": _same,
    "in_field": lambda value, other: isinstance(other, list) and any(_same(value, item) for item in other),
}


def _is_missing(value: object) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and is_blank(value))


@dataclass(frozen=True, slots=True)
class ConditionInput:
    """Everything that a condition can read."""

    request: Request
    passages: Sequence[Passage]
    application: str | None

    def look_up(self, path: str, passage: Passage | None) -> Any:
        if path == "application":
            return self.application
        root, *keys = path.split(".")
        value = getattr(passage, root, None) if root in _PASSAGE_ROOTS else self.request.values()[root]
        for key in keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        return value


@dataclass(frozen=True, slots=True)
class Condition:
    field: str
    test: str | None  # None asks only that the field is there
    operand: Any
    optional: bool
    any_passage: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.field, self.operand) if self.test and self.test.endswith("_field") else (self.field,)

    @property
    def reads_passage(self) -> bool:
        return any(path.partition(".")[0] in _PASSAGE_ROOTS for path in self.paths)

    def missing_paths(self, subject: ConditionInput, passage: Passage | None) -> list[str]:
        return [path for path in self.paths if _is_missing(subject.look_up(path, passage))]

    def holds(self, subject: ConditionInput, passage: Passage | None, *, in_doubt: bool) -> bool:
        """The test in a rule. A missing or unusable field gives `in_doubt`, which breaks the rule."""
        if not self.any_passage:
            return self._holds_for(subject, passage, in_doubt)
        passages = subject.passages
        if self.optional:
            # A passage without the field must not be the one that satisfies the condition.
            passages = [p for p in passages if self.field not in self.missing_paths(subject, p)]
            if not passages:
                return not in_doubt
        return any(self._holds_for(subject, each, in_doubt) for each in passages)

    def matches(self, subject: ConditionInput) -> bool:
        """The test in a queue, where a missing or unusable field does not match."""
        if not self.reads_passage:
            return self._matches_for(subject, None)
        results = [self._matches_for(subject, passage) for passage in subject.passages]
        return any(results) if self.any_passage else bool(results) and all(results)

    def _holds_for(self, subject: ConditionInput, passage: Passage | None, in_doubt: bool) -> bool:
        if missing := self.missing_paths(subject, passage):
            excused = self.optional and self.field in missing
            return in_doubt != excused
        results = self._results(subject, passage)
        # A list trips the rule if any of its items would.
        return in_doubt if not results or in_doubt in results else not in_doubt

    def _matches_for(self, subject: ConditionInput, passage: Passage | None) -> bool:
        if self.missing_paths(subject, passage):
            return False
        results = self._results(subject, passage)
        return results == {True} if self.test in ("not_equals", "none_of") else True in results

    def _results(self, subject: ConditionInput, passage: Passage | None) -> set[bool]:
        """The test's result for each item of the field. It is empty if the field has the wrong type."""
        if not self.test:
            return {True}
        value, *other = (subject.look_up(path, passage) for path in self.paths)
        if self.test == "contains" and self.field == "user_query":
            # A follow-up may name its subject only in the self-contained form.
            value = f"{value}\n{subject.request.fields['standalone_query'] or ''}"
        items = value if isinstance(value, list) and self.test != "contains" else [value]
        try:
            return {_TESTS[self.test](item, other[0] if other else self.operand) for item in items}
        except (TypeError, ValueError, OverflowError):
            return set()


def _read_path(value: object, field: str) -> str:
    path = read_text(value, field, 200)
    if path not in _PLAIN_FIELDS and not _NESTED_FIELD.fullmatch(path):
        raise InvalidInput(
            field, f"must be one of context_stub.KEY, metadata.KEY, {', '.join(_PLAIN_FIELDS)}"
        )
    return path


def _read_operand(test: str, value: object, field: str) -> Any:
    if test.endswith("_field"):
        return _read_path(value, field)
    if test.startswith("at_"):
        return read_number(value, field)
    several = test.endswith("_of") or (test == "contains" and isinstance(value, list))
    items = read_list(value, field, 1000) if several else [value]
    if not all(isinstance(item, str | int | float) for item in items):
        raise InvalidInput(field, "takes only text, numbers, true and false")
    if test == "contains" and not (items and all(map(_searchable, items))):
        raise InvalidInput(field, "needs something to look for, and no blank value")
    return items


def _parse_condition(value: object, field: str) -> Condition:
    given = read_mapping(value, field, ["field", "optional", "any", *_TESTS])
    tests = [key for key in given if key in _TESTS]
    if len(tests) > 1:
        raise InvalidInput(field, f"has both {tests[0]} and {tests[1]}; write a condition for each")
    test = tests[0] if tests else None
    condition = Condition(
        field=_read_path(given.get("field"), f"{field}.field"),
        test=test,
        operand=_read_operand(test, given[test], f"{field}.{test}") if test else None,
        optional=read_flag(given.get("optional", False), f"{field}.optional"),
        any_passage=read_flag(given.get("any", False), f"{field}.any"),
    )
    # `any` chooses among passages, so it means nothing for a field of the request.
    return condition if condition.reads_passage else replace(condition, any_passage=False)


def parse_conditions(value: object, field: str) -> tuple[Condition, ...]:
    listed = read_list([value] if isinstance(value, Mapping) else value, field, 50)
    return tuple(_parse_condition(item, f"{field}[{i}]") for i, item in enumerate(listed))
