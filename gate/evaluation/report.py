"""Everything that `stopfirst eval` reports, worked out once for both people and programs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from gate.evaluation import scoring
from gate.evaluation.scoring import Figures, Scored
from gate.evaluation.tradeoff import Point, tradeoff
from gate.policy import Policy

REPORT_FORMAT = 1


@dataclass(frozen=True, slots=True)
class EvalReport:
    policy: Policy
    sets: Mapping[str, Sequence[Scored]]
    figures: Mapping[str, Figures]
    mean: Figures
    mean_of: tuple[str, ...]
    misses: Sequence[Scored]
    points: Sequence[Point]

    @property
    def rows(self) -> list[Scored]:
        return [row for rows in self.sets.values() for row in rows]

    @property
    def by_hint(self) -> dict[str, Figures]:
        return scoring.figures_by_hint(self.rows)

    def to_dict(self) -> dict[str, Any]:
        facts = self.rows[0].decision.facts
        return {
            "format_version": REPORT_FORMAT,
            "policy_version": self.policy.version,
            "judge": facts.judge,
            "revision": facts.revision,
            "sets": [
                {"file": name, "rows": len(rows), **_plain(self.figures[name])}
                for name, rows in self.sets.items()
            ],
            "mean": _plain(self.mean),
            "intent_hints": {hint: _plain(figures) for hint, figures in self.by_hint.items()},
            "reason_codes": scoring.reason_counts(self.rows),
            "worst_misses": [
                {
                    "request_id": row.request.request_id,
                    "user_query": row.request.user_query,
                    "label": list(row.label),
                    "reason_code": row.decision.reason_code,
                    "rationale": row.decision.rationale,
                }
                for row in self.misses
            ],
            "tradeoff": [asdict(point) for point in self.points],
        }


def _plain(figures: Figures) -> dict[str, Any]:
    return {name: asdict(rate) for name, rate in figures.items()}


def build_report(sets: Mapping[str, Sequence[Scored]], policy: Policy, misses: int) -> EvalReport:
    sufficiency = scoring.sufficiency_sets(sets)
    return EvalReport(
        policy,
        sets,
        {name: scoring.figures_of(rows) for name, rows in sets.items()},
        scoring.mean_figures(sufficiency.values()),
        tuple(sufficiency),
        scoring.worst_misses((row for rows in sets.values() for row in rows), misses),
        tradeoff(sufficiency.values(), policy) if sufficiency else [],
    )
