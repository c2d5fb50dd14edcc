"""The passages sorted by verdict, and the sides of their disagreements."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from gate.decision.facts import Facts
from gate.decision.verdicts import PassageVerdict
from gate.policy import Policy
from gate.request import Request

Side = tuple[PassageVerdict, ...]


def names(verdicts: Sequence[PassageVerdict]) -> list[str]:
    return [item.evidence_id for item in verdicts]


def count_distinct(verdicts: Sequence[PassageVerdict]) -> int:
    """Copies of one text count once, whatever their letter case, spacing or punctuation."""
    if len(verdicts) < 2:
        return len(verdicts)
    texts = (unicodedata.normalize("NFKC", item.passage.text).casefold() for item in verdicts)
    return len({"".join(filter(str.isalnum, text)) for text in texts})


@dataclass(frozen=True, slots=True)
class Weighing:
    request: Request
    policy: Policy
    facts: Facts
    verdicts: tuple[PassageVerdict, ...]

    def having(self, *wanted: str) -> list[PassageVerdict]:
        return [item for item in self.verdicts if item.reason in wanted]

    def sides(self, among: Sequence[PassageVerdict], strength: float) -> tuple[Side, ...]:
        """Passages that disagree at least this strongly, grouped by answer, the largest group first."""
        recorded = (
            self.facts.reading.disagreements if self.facts.reading else ()
        ) + self.facts.quote_disagreements
        ids = set(names(among))
        rivals = {
            frozenset((pair.first, pair.second))
            for pair in recorded
            if pair.strength >= strength and pair.first in ids and pair.second in ids
        }
        involved = {evidence_id for pair in rivals for evidence_id in pair}
        sides: list[list[PassageVerdict]] = []
        for item in (item for item in among if item.evidence_id in involved):
            allies = (s for s in sides if not any({item.evidence_id, o.evidence_id} in rivals for o in s))
            if side := next(allies, None):
                side.append(item)
            else:
                sides.append([item])
        return tuple(tuple(side) for side in sorted(sides, key=len, reverse=True))

    def plain_conflict(self) -> tuple[Side, ...]:
        return self.sides(self.having("answers"), self.policy.thresholds.conflict_stop)

    def suspected_conflict(self) -> tuple[Side, ...]:
        return self.sides(self.having("answers", "uncertain"), self.policy.thresholds.conflict_review)
