"""The gate's error rates, estimated from spot checks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from gate.evaluation.rates import Rate, wilson_interval
from reviews.models.policies import SpotCheck
from reviews.quality.spot_checks import REUSED, WRONG_ALLOW, WRONG_STOP

Kind = SpotCheck.Kind
Label = SpotCheck.Label


@dataclass(frozen=True)
class ErrorKind:
    title: str
    meaning: str
    counted: Collection[str]


ERROR_KINDS = {
    Kind.ALLOW: ErrorKind(
        "Wrong ALLOWs",
        "the judge's own ALLOWs whose passages don't answer or disagree, or that ask for a decision",
        WRONG_ALLOW,
    ),
    Kind.EVIDENCE: ErrorKind(
        "Wrong STOPs for lack of evidence",
        "STOPs for missing or conflicting evidence whose passages do answer",
        (Label.ANSWERABLE,),
    ),
    Kind.DECISION: ErrorKind(
        "Wrong STOPs for a decision",
        "questions stopped as asking for a decision that only ask for information",
        (Label.ANSWERABLE, Label.UNANSWERABLE, Label.CONFLICTING),
    ),
    Kind.CAPACITY: ErrorKind(
        "Answers lost to a full queue",
        "cases stopped by a full queue whose passages do answer",
        (Label.ANSWERABLE,),
    ),
    Kind.REUSED_ALLOW: ErrorKind(
        "Wrong ALLOWs from precedents",
        "ALLOWs that used a precedent, whose passages don't answer or disagree, or that ask for a decision",
        WRONG_ALLOW,
    ),
    Kind.REUSED_STOP: ErrorKind(
        "Wrong STOPs from precedents", "STOPs that used a precedent, whose passages do answer", WRONG_STOP
    ),
    Kind.HOLD: ErrorKind(
        "Answerable holds", "previews that would be held, whose passages do answer", (Label.ANSWERABLE,)
    ),
}


@dataclass(frozen=True)
class ErrorRate:
    kind: str
    error: ErrorKind
    rate: Rate | None  # its count and total are the labels themselves; its share and interval are weighted
    effective_size: float
    stands_for: int  # the estimated number of such judgments
    waiting: int
    unsure: int


def _estimate(kind: Kind, by_share: Mapping[float, Counter[str]]) -> ErrorRate:
    """Each label is weighted by the inverse of its chance of being drawn and then checked."""
    error, groups = ERROR_KINDS[kind], []
    for share, labels in by_share.items():
        if checked := labels.total() - labels[""] - labels[Label.UNSURE]:
            wrong = sum(labels[label] for label in error.counted)
            groups.append((labels.total() / checked / share, checked, wrong))
    rate, effective = None, 0.0
    if groups:
        mass = sum(weight * checked for weight, checked, _ in groups)
        estimate = sum(weight * wrong for weight, _, wrong in groups) / mass
        effective = mass**2 / sum(weight**2 * checked for weight, checked, _ in groups)  # Kish's formula
        # The interval is Wilson's, for an unweighted sample of the effective size.
        low, high = wilson_interval(min(estimate, 1) * effective, effective)
        count, total = sum(wrong for _, _, wrong in groups), sum(checked for _, checked, _ in groups)
        rate = Rate(count, total, estimate, low, high)
    return ErrorRate(
        kind,
        error,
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
    absent = (Kind.CAPACITY, *REUSED) if of_previews else (Kind.HOLD,)
    return [_estimate(kind, counted[kind]) for kind in ERROR_KINDS if kind not in absent]


def count_disputes(checks: QuerySet[SpotCheck]) -> dict[str, int]:
    """Askers choose which cases to dispute, so these are counts, and estimate no rate."""
    is_allow = Q(case__judgment="ALLOW")
    return checks.filter(kind=Kind.DISPUTED).aggregate(
        total=Count("pk"),
        waiting=Count("pk", filter=Q(label="")),
        wrong_allows=Count("pk", filter=is_allow & Q(label__in=WRONG_ALLOW)),
        wrong_stops=Count("pk", filter=Q(case__judgment="STOP", label__in=WRONG_STOP)),
    )
