"""The gate's error rates, estimated from spot checks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from gate.evaluation.rates import Rate, wilson_interval
from reviews.models.policies import SpotCheck

Kind = SpotCheck.Kind
Label = SpotCheck.Label


@dataclass(frozen=True)
class Question:
    title: str
    meaning: str
    counted: Collection[str]


QUESTIONS = {
    Kind.ALLOW: Question(
        "Wrong ALLOWs",
        "ALLOWs whose passages don't answer or disagree, or that ask for a decision",
        (Label.UNANSWERABLE, Label.CONFLICTING, Label.DECISION_REQUEST),
    ),
    Kind.EVIDENCE: Question(
        "Wrong STOPs for evidence", "STOPs for evidence whose passages do answer", (Label.ANSWERABLE,)
    ),
    Kind.DECISION: Question(
        "Wrong STOPs for a decision",
        "STOPs for a decision request that only ask for information",
        (Label.ANSWERABLE, Label.UNANSWERABLE, Label.CONFLICTING),
    ),
    Kind.CAPACITY: Question(
        "Answers lost to a full queue", "STOPs for capacity whose passages do answer", (Label.ANSWERABLE,)
    ),
    Kind.HOLD: Question(
        "Answerable holds", "Previews that would be held, whose passages do answer", (Label.ANSWERABLE,)
    ),
}


@dataclass(frozen=True)
class ErrorRate:
    kind: str
    question: Question
    rate: Rate | None  # its count and total are the labels themselves; its share and interval are weighted
    effective_size: float
    stands_for: int  # the estimated number of such judgments
    waiting: int
    unsure: int


def _estimate(kind: Kind, by_share: Mapping[float, Counter[str]]) -> ErrorRate:
    """A label stands for 1/share judgments, and for the checks drawn with it that have no label."""
    question, groups = QUESTIONS[kind], []
    for share, labels in by_share.items():
        if checked := labels.total() - labels[""] - labels[Label.UNSURE]:
            wrong = sum(labels[label] for label in question.counted)
            groups.append((labels.total() / checked / share, checked, wrong))
    rate, effective = None, 0.0
    if groups:
        mass = sum(weight * checked for weight, checked, _ in groups)
        estimate = sum(weight * wrong for weight, _, wrong in groups) / mass
        effective = mass**2 / sum(weight**2 * checked for weight, checked, _ in groups)  # Kish
        # The interval is that of an even sample which holds as much information.
        low, high = wilson_interval(min(estimate, 1) * effective, effective)
        count, total = sum(wrong for _, _, wrong in groups), sum(checked for _, checked, _ in groups)
        rate = Rate(count, total, estimate, low, high)
    return ErrorRate(
        kind,
        question,
        rate,
        effective,
        stands_for=round(sum(labels.total() / share for share, labels in by_share.items())),
        waiting=sum(labels[""] for labels in by_share.values()),
        unsure=sum(labels[Label.UNSURE] for labels in by_share.values()),
    )


def error_rates(checks: QuerySet[SpotCheck], *, of_previews: bool) -> list[ErrorRate]:
    counted: dict[str, dict[float, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    rows = checks.filter(case__isnull=of_previews).values_list("kind", "share", "label").annotate(Count("pk"))
    for kind, share, label, count in rows:
        counted[kind][share][label] = count
    return [
        _estimate(kind, counted[kind])
        for kind in Kind
        if kind != (Kind.CAPACITY if of_previews else Kind.HOLD)
    ]
