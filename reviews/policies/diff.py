"""The lines that differ between two policy texts."""

from dataclasses import dataclass
from difflib import SequenceMatcher

_CONTEXT = 3


@dataclass(frozen=True, slots=True)
class DiffLine:
    change: str  # "same", "removed" or "added"
    number: int  # in the old text for a removed line, and otherwise in the new
    text: str


def diff_hunks(old: str, new: str) -> list[list[DiffLine]]:
    before, after = old.rstrip("\n").split("\n"), new.rstrip("\n").split("\n")
    hunks = []
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
        lines = []
        for tag, old_start, old_end, new_start, new_end in group:
            if tag != "equal":
                lines += [DiffLine("removed", n + 1, before[n]) for n in range(old_start, old_end)]
            change = "same" if tag == "equal" else "added"
            lines += [DiffLine(change, n + 1, after[n]) for n in range(new_start, new_end)]
        hunks.append(lines)
    return hunks
