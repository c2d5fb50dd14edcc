"""The error for a policy that can't be used, and how its line is found."""

import re

from gate.errors import InvalidInput


class PolicyError(InvalidInput):
    """A policy that can't be used. `line` is where the fault is, when that can be told."""

    def __init__(self, field: str, problem: str, line: int | None = None) -> None:
        super().__init__(field, problem)
        self.line = line

    def __str__(self) -> str:
        return f"line {self.line}: {super().__str__()}" if self.line else super().__str__()


def find_line(text: str, field: str) -> int | None:
    """tomllib keeps no positions, so follow the field's path down the text as far as it can be found."""
    lines = [line if not line.lstrip().startswith("#") else "" for line in text.split("\n")]
    position = None
    for depth, (name, index) in enumerate(re.findall(r"([^.\[\]]+)(?:\[(\d+)\])?", field)):
        key = re.compile(rf"(^|[\[{{,.])\s*[\"']?{re.escape(name)}[\"']?\s*[\]=.]")
        found = [n for n in range(position or 0, len(lines)) if key.search(lines[n])]
        if depth == 0 and index:
            found = [n for n in found if re.match(rf"\s*\[\[\s*{re.escape(name)}\s*\]\]", lines[n])][
                int(index) :
            ]
        if not found:
            break
        position = found[0]
    return None if position is None else position + 1
