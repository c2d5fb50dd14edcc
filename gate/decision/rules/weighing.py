"""The passages sorted by verdict, and the sides of their disagreements."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from gate.decision.facts import Facts, PrecedentMatch
from gate.decision.reuse import is_kept_by, with_precedents_in_force
from gate.decision.verdicts import PassageVerdict, assign_verdicts
from gate.policy import Policy, reasons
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

    @property
    def unreadable(self) -> list[PassageVerdict]:
        """Passages in a language that the judge can't read, unless a person has rejected them."""
        return [item for item in self.verdicts if not item.reading.readable and item.verdict != "REJECT"]

    @property
    def judge_could_read(self) -> bool:
        screening = self.facts.screening
        return bool(screening and screening.readable and not self.facts.failure and not self.unreadable)

    @property
    def may_be_decision_request(self) -> bool:
        screening = self.facts.screening
        return bool(screening and screening.decision_request >= self.policy.thresholds.decision_review)

    def possibly_conflicting(self) -> frozenset[str]:
        """The passages that a person vouches for by settling a possible conflict."""
        standing = self.having("answers", "uncertain")
        if not self.judge_could_read:
            return frozenset(names(standing))
        sides = [item for side in self.suspected_conflict() for item in side]
        return frozenset(names(sides + [item for item in standing if item.unread]))

    def is_doubted(self, code: str) -> bool:
        """Whether a built-in doubt arises here, settled or not."""
        if code == reasons.POSSIBLE_CONFLICT:
            return bool(self.possibly_conflicting())
        is_unscreened = not self.judge_could_read
        return code == reasons.POSSIBLE_DECISION_REQUEST and (self.may_be_decision_request or is_unscreened)

    def settling_precedents(self) -> list[PrecedentMatch]:
        """The precedents that settle a doubt which this case's own reviewers have not."""
        return [
            match
            for match in self.facts.usable_precedents
            if match.settles
            and not match.similar
            and match.settles not in self.facts.findings.settled
            and self.is_doubted(match.settles)
            and (match.settles != reasons.POSSIBLE_CONFLICT or match.among == self.possibly_conflicting())
        ]

    @property
    def settled(self) -> frozenset[str]:
        return self.facts.findings.settled.union(m.settles for m in self.settling_precedents() if m.settles)

    def used_precedents(self) -> tuple[PrecedentMatch, ...]:
        """Those that gave a verdict, brought a passage or settled a doubt."""
        on_passages = [
            match
            for match in self.facts.precedents
            for item in self.verdicts
            if match.evidence_id == item.evidence_id
            and item.reason not in ("invalid", "forbidden")
            and (match.id in item.precedents or is_kept_by(item.passage, match))
        ]
        return (*on_passages, *self.settling_precedents())


def weigh(request: Request, policy: Policy, facts: Facts) -> Weighing:
    facts = with_precedents_in_force(request, policy, facts)
    return Weighing(request, policy, facts, assign_verdicts(request, policy.thresholds, facts))
