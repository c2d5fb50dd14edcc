"""A replay's running counts, for cases or for previews."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gate.policy import reasons
from reviews.policies.history import REFUSED

JUDGMENTS = ("ALLOW", "HOLD", "STOP")
_SECONDS_PER_DAY = 86_400


def judgment_of(code: str) -> str:
    return REFUSED if code == REFUSED else reasons.judgment_of(code)


def from_to_table(moves: Iterable[tuple[str, str, int]]) -> dict[str, dict[str, int]]:
    """A move is (code before, code after, count). REFUSED is a column only where it occurs."""
    cells: Counter[tuple[str, str]] = Counter()
    for before, after, count in moves:
        cells[judgment_of(before), judgment_of(after)] += count
    columns = (*JUDGMENTS, REFUSED) if any(after == REFUSED for _, after in cells) else JUDGMENTS
    return {before: {after: cells[before, after] for after in columns} for before in JUDGMENTS}


def describe_moves(table: Mapping[str, Mapping[str, int]]) -> list[str]:
    """Each change of judgment in a from-to table as a sentence, the largest first."""
    moves = [
        (n, before, after) for before, row in table.items() for after, n in row.items() if after != before
    ]
    return [
        f"{n:,} of {sum(table[before].values()):,} {before}s would become {after}"
        for n, before, after in sorted(moves, reverse=True)
        if n
    ]


@dataclass
class ReplayTally:
    last_id: int  # the replay covers nothing that arrived after it started
    cursor: int = 0
    total: int = 0
    erased: int = 0
    held_before: int = 0
    held_after: int = 0
    first_arrival: float | None = None
    last_arrival: float | None = None
    moves: dict[str, int] = field(default_factory=dict)  # by "BEFORE AFTER" reason codes
    gaps: dict[str, int] = field(default_factory=dict)

    @classmethod
    def restore(cls, progress: Mapping[str, Any], source: str) -> "ReplayTally":
        return cls(**progress[source])

    def count_arrival(self, timestamp: float) -> None:
        self.total += 1
        self.first_arrival = min(timestamp, self.first_arrival or timestamp)
        self.last_arrival = max(timestamp, self.last_arrival or timestamp)

    def count_move(self, before: str, after: str) -> None:
        key = f"{before} {after}"
        self.moves[key] = self.moves.get(key, 0) + 1

    def count_gap(self, gap: str) -> None:
        self.gaps[gap] = self.gaps.get(gap, 0) + 1

    def _moves(self) -> list[tuple[str, str, int]]:
        return [(key.partition(" ")[0], key.partition(" ")[2], count) for key, count in self.moves.items()]

    @property
    def changes(self) -> list[tuple[str, str, int]]:
        """Each change of reason code, the most frequent first."""
        return sorted((move for move in self._moves() if move[0] != move[1]), key=lambda move: -move[2])

    @property
    def changed(self) -> int:
        return sum(count for _, _, count in self.changes)

    @property
    def needs_signals(self) -> int:
        return sum(self.gaps.values())

    @property
    def replayed(self) -> int:
        return sum(self.moves.values())

    @property
    def table(self) -> dict[str, dict[str, int]]:
        return from_to_table(self._moves())

    @property
    def review_load(self) -> dict[str, float]:
        """The replayed requests that were held on arrival, and would be."""
        days = max(((self.last_arrival or 0) - (self.first_arrival or 0)) / _SECONDS_PER_DAY, 1)
        return {
            "held_before": self.held_before,
            "held_after": self.held_after,
            "per_day_before": round(self.held_before / days, 1),
            "per_day_after": round(self.held_after / days, 1),
        }
