"""Matching a file's headings to the columns that a command reads."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from gate.errors import InvalidInput
from gate.files.cells import plain, shown

# Ignoring a misspelling of one of these could turn a STOP into an ALLOW.
_GUARDS = (
    "permission_to_answer",
    "permission_expires",
    "allows_answer",
    "allowed_roles",
    "is_decision_request",
    "superseded",
    "status",
)
_GUARD_SYNONYMS = {
    "permission_to_answer": r"permi(ssions?|t|tted)|(has|answer)permission|(can|may)answer",
    "permission_expires": r"permission(exp|end|until).*|expir(es|y|ation)(date)?",
    "allows_answer": r"allow(s|ed)?|answer(ing)?allowed|allow(s|ed)?(to)?answer(s|ing)?",
    "allowed_roles": r"roles(allowed)?|permittedroles",
    "is_decision_request": r"isdecision",
}


def squash(heading: str) -> str:
    """Make one heading of User Query, userQuery and user_query."""
    return re.sub(r"[\W_]+", "", plain(heading[:200]))


@dataclass(frozen=True)
class Columns:
    """What a command reads.

    `known` maps each column to its other names, best first. `required` columns must be in a table's header.
    Table rows that share a value in `group_by` make one record. `match` names columns that follow a pattern.
    A `guarded` file is refused when an unknown column looks like a misspelt permission field.
    """

    known: Mapping[str, Sequence[str]]
    required: Sequence[str] = ()
    group_by: str | None = None
    match: Callable[[str], str | None] | None = None
    guarded: bool = False

    @cached_property
    def _ranked_names(self) -> dict[str, tuple[str, int]]:
        return {
            squash(spelling): (name, rank)
            for name, aliases in self.known.items()
            for rank, spelling in enumerate([name, *aliases])
        }

    def identify(self, heading: str) -> tuple[str, int] | None:
        """The column that a heading names, and how far down its list of names the heading is."""
        if found := self._ranked_names.get(squash(heading)):
            return found
        name = self.match(heading[:200]) if self.match else None
        return (name, 0) if name else None

    def fit(self, headings: Iterable[object]) -> int:
        """How many known columns a row would give as the header; 0 if it lacks a required one."""
        found = {
            hit[0] for heading in headings if isinstance(heading, str) and (hit := self.identify(heading))
        }
        return len(found) if found.issuperset(self.required) else 0

    def resolve(self, headings: Iterable[str]) -> dict[str, str]:
        """Map each column to the heading that gives it."""
        best: dict[str, tuple[int, str]] = {}
        for heading in headings:
            found = self.identify(heading)
            if not found:
                if self.guarded:
                    _refuse_misspelt_guard(heading)
                continue
            name, rank = found
            if name in best and (best[name][0] == rank or name in _GUARDS):
                raise InvalidInput(
                    "", f"{shown(best[name][1])} and {shown(heading)} both give {name}; keep one"
                )
            if name not in best or rank < best[name][0]:
                best[name] = (rank, heading)
        return {name: heading for name, (_, heading) in best.items()}

    def missing_header(self, first_row: Sequence[object]) -> InvalidInput:
        wanted = " and ".join(
            f"{name} (or {', '.join(self.known[name])})" if self.known[name] else name
            for name in self.required
        )
        seen = ", ".join(shown(cell) for cell in first_row[:8] if cell not in (None, ""))
        return InvalidInput("", f"has no header row with {wanted or 'a known column'}; it starts with {seen}")


def _refuse_misspelt_guard(heading: str) -> None:
    name = squash(re.sub(r"(?i)^\W*(evidence|passage|context|chunk)[\W_]*\d*|\d+", "", heading[:200]))
    for guard in _GUARDS:
        synonyms = _GUARD_SYNONYMS.get(guard)
        close = difflib.SequenceMatcher(None, name, squash(guard)).ratio() >= 0.82
        if close or (synonyms and re.fullmatch(synonyms, name)):
            raise InvalidInput(
                "",
                f"{shown(heading)} is not a known field, and looks too much like {guard} to ignore; "
                "correct it or remove it",
            )
