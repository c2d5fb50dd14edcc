"""The gate's decisions held against their labels."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from gate.decision.decide import Decision
from gate.evaluation import labels
from gate.evaluation.rates import Rate, mean_rate, rate_of
from gate.policy import reasons
from gate.request import Request

SUFFICIENCY_FIGURES = ("wrong_allow", "wrong_stop", "held", "answerable_allowed")
_CONFLICT_CODES = (reasons.CONFLICTING_EVIDENCE, reasons.POSSIBLE_CONFLICT)

Figures = dict[str, Rate]


@dataclass(frozen=True, slots=True)
class Scored:
    request: Request
    label: labels.Label
    decision: Decision

    @property
    def finding(self) -> str:
        """The reason code, before a policy that can't wait turned a doubt into a STOP."""
        return self.decision.original_code or self.decision.reason_code

    @property
    def is_miss(self) -> bool:
        """A hold is a cost, not an error, unless the label lists the outcomes and leaves it out."""
        judgment, code = self.decision.judgment, self.decision.reason_code
        if labels.lists_outcomes(self.label):
            return {judgment, code, code.partition(".")[0]}.isdisjoint(self.label)
        return {
            labels.ANSWERABLE: judgment == "STOP",
            labels.UNANSWERABLE: judgment == "ALLOW",
            labels.CONFLICTING: self.finding not in _CONFLICT_CODES,
            labels.CONSISTENT: code == reasons.CONFLICTING_EVIDENCE,
            labels.DECISION_REQUEST: code != reasons.DECISION_BLOCKED,
            labels.INFORMATIONAL: code == reasons.DECISION_BLOCKED,
        }[self.label[0]]


def figures_of(rows: Sequence[Scored]) -> Figures:
    """Every figure that the rows' labels can give."""

    def coded(label: str, *codes: str) -> Rate | None:
        return rate_of(row.finding in codes for row in rows if row.label == (label,))

    judged = [(labels.is_answerable(row.label), row.decision.judgment) for row in rows]
    blocked, doubted = reasons.DECISION_BLOCKED, reasons.POSSIBLE_DECISION_REQUEST
    figures = {
        "wrong_allow": rate_of(judgment == "ALLOW" for answerable, judgment in judged if answerable is False),
        "wrong_stop": rate_of(judgment == "STOP" for answerable, judgment in judged if answerable),
        "held": rate_of(judgment == "HOLD" for answerable, judgment in judged if answerable is not None),
        "answerable_allowed": rate_of(judgment == "ALLOW" for answerable, judgment in judged if answerable),
        "as_expected": rate_of(not row.is_miss for row in rows if labels.lists_outcomes(row.label)),
        "conflicts_found": coded(labels.CONFLICTING, *_CONFLICT_CODES),
        "conflicts_stopped": coded(labels.CONFLICTING, reasons.CONFLICTING_EVIDENCE),
        "false_conflicts": coded(labels.CONSISTENT, *_CONFLICT_CODES),
        "false_conflicts_stopped": coded(labels.CONSISTENT, reasons.CONFLICTING_EVIDENCE),
        "false_conflicts_reviewed": coded(labels.CONSISTENT, reasons.POSSIBLE_CONFLICT),
        "decision_requests_stopped": coded(labels.DECISION_REQUEST, blocked),
        "questions_stopped_as_decisions": coded(labels.INFORMATIONAL, blocked),
        "questions_reviewed_as_decisions": coded(labels.INFORMATIONAL, doubted),
    }
    if not any(row.request.evidence for row in rows):  # rule 3 stops these before a doubt can be raised
        del figures["questions_reviewed_as_decisions"]
    return {name: rate for name, rate in figures.items() if rate}


def figures_by_hint(rows: Iterable[Scored]) -> dict[str, Figures]:
    """The figures for each `intent_hint`. Rows that have none are left out."""
    groups: dict[str, list[Scored]] = {}
    for row in rows:
        if topic := row.request.fields["intent_hint"]:
            groups.setdefault(topic, []).append(row)
    return {hint: figures_of(group) for hint, group in sorted(groups.items())}


def sufficiency_sets(sets: Mapping[str, Sequence[Scored]]) -> dict[str, Sequence[Scored]]:
    """The sets that count towards the mean: those labelled answerable or not, if there are any."""
    usable = {name: rows for name, rows in sets.items() if "held" in figures_of(rows)}
    plain = {
        name: rows for name, rows in usable.items() if not all(labels.lists_outcomes(r.label) for r in rows)
    }
    return plain or usable


def mean_figures(sets: Iterable[Sequence[Scored]]) -> Figures:
    each = [figures_of(rows) for rows in sets]
    rates = {name: [figures[name] for figures in each if name in figures] for name in SUFFICIENCY_FIGURES}
    return {name: mean_rate(found) for name, found in rates.items() if found}


def reason_counts(rows: Iterable[Scored]) -> dict[str, Counter[str]]:
    """For each reason code, the most frequent first, how many rows of each label got it."""
    counts: dict[str, Counter[str]] = {}
    for row in rows:
        label = "listed outcomes" if labels.lists_outcomes(row.label) else row.label[0]
        counts.setdefault(row.decision.reason_code, Counter())[label] += 1
    return dict(sorted(counts.items(), key=lambda item: -item[1].total()))


def worst_misses(rows: Iterable[Scored], limit: int) -> list[Scored]:
    """Wrong ALLOWs come first, and then the misses that the judge was surest of."""

    def badness(row: Scored) -> tuple[bool, float]:
        best = max(
            (item.reading.signals.answer_confidence or 0 for item in row.decision.evidence), default=0.5
        )
        allowed = row.decision.judgment == "ALLOW"
        return allowed, best if allowed else 1 - best

    return sorted((row for row in rows if row.is_miss), key=badness, reverse=True)[:limit]
