"""Gathers the workspace's labels for calibration, and turns a result into a draft."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from django.db.models import Q

from gate.evaluation.calibration import Calibration, Example, Levels, calibrate
from gate.evaluation.labels import ANSWERABLE
from gate.policy import Policy
from reviews.errors import Conflict
from reviews.models import Case, PolicyVersion
from reviews.models.policies import SpotCheck
from reviews.policies.history import SOURCES, Past, load_past, replay_judgment, rows_of, same_judge
from reviews.policies.thresholds import with_thresholds
from reviews.policies.versions import store_version
from reviews.quality.labels import READ_BY_AN_OPERATOR, operators_label
from reviews.quality.sampling import kind_of_check

# These keep a calibration to a few seconds. Unlabelled requests only give the strata's sizes and the load.
_LATEST_LABELS = 6000
_UNLABELLED_SAMPLE = 4000
# A precedent is a person's finding, and a disputed case is checked because someone complained.
_NO_SAMPLE_OF_THE_JUDGE = (SpotCheck.Kind.REUSED_ALLOW, SpotCheck.Kind.REUSED_STOP, SpotCheck.Kind.DISPUTED)


def _comparable_versions(policy: Policy) -> list[int]:
    """Those with the same judge. Versions whose requests could not be drawn for a spot check are left out."""
    same = [v for v in PolicyVersion.objects.all() if same_judge(v.policy.judge, policy.judge)]
    checked = [version for version in same if version.policy.review.spot_check_share]
    return [version.pk for version in checked or same]


def _population(source: str, versions: list[int]) -> Iterator[tuple[Past, str | None, float]]:
    """Requests with their labels and weights: all that people read, and a random sample of the others."""
    link, random_id = ("case", "trace_id") if source == "cases" else ("preview", "preview_id")
    checks = SpotCheck.objects.filter(cycle=1, **{f"{link}__isnull": False}).exclude(label="")
    checks = checks.exclude(kind__in=_NO_SAMPLE_OF_THE_JUDGE)
    was_read = Q(pk__in=checks.values(link)) | (READ_BY_AN_OPERATOR if source == "cases" else Q())
    rows = rows_of(source).filter(policy_version__in=versions, erased_at=None)
    if source == "cases":
        rows = rows.filter(by_precedent=False)
    read = list(rows.filter(was_read).reverse()[:_LATEST_LABELS])
    others = rows.exclude(was_read).filter(pk__gt=read[-1].pk if len(read) == _LATEST_LABELS else 0)
    checked = dict(checks.values_list(link, "label"))
    for past in load_past(read):
        yield past, checked.get(past.subject.pk) or operators_label(past), 1
    sample = list(others.order_by(random_id)[:_UNLABELLED_SAMPLE])
    weight = others.count() / len(sample) if sample else 1
    for past in load_past(sample):
        yield past, None, weight


def _stratum(past: Past) -> Hashable:
    then = past.judgments[0]
    if kind_of_check(past.subject, then.request, then.reason_code):
        return "spot check", past.policy.review.spot_check_share
    return type(past.subject).__name__, then.reason_code


def _examples(policy: Policy, levels: Levels) -> list[Example]:
    versions, found = _comparable_versions(policy), []
    for source in SOURCES:
        for past, label, weight in _population(source, versions):
            if not past.judgments or replay_judgment(past.judgments[0], past.policy, policy)[1]:
                continue
            then, subject = past.judgments[0], past.subject
            if then.facts.precedents:
                continue
            random_id = subject.trace_id if isinstance(subject, Case) else subject.preview_id
            example = Example(
                stratum=_stratum(past),
                judgments=levels.judgments(then.request, replace(then.facts, queue_full=False)),
                wrong_to_allow=None if label is None else label != ANSWERABLE,  # "can't tell" counts as wrong
                draw=random_id.int % 2**48 / 2**48,
                weight=weight,
            )
            found.append((then.facts.now, then.facts.revision, example))
    # Another revision of the judge gives other signals, so its labels say nothing about these thresholds.
    latest = max(((at, revision) for at, revision, _ in found if revision), default=(None, ""))[1]
    return [example for _, revision, example in found if revision in (latest, "")]


def calibrate_version(version: PolicyVersion, *, risk: float, confidence: float) -> Calibration:
    levels = Levels(version.policy)
    examples, current = _examples(version.policy, levels), version.policy.thresholds.accept
    return calibrate(examples, levels.accepts, risk=risk, confidence=confidence, current=current)


def propose_draft(*, version: PolicyVersion, risk: float, confidence: float, actor: str) -> PolicyVersion:
    """Stores `version` with the calibrated threshold. It activates nothing."""
    result = calibrate_version(version, risk=risk, confidence=confidence)
    if not result.chosen:
        raise Conflict("not_enough_labels", "The labels support no threshold at that risk and confidence.")
    note = (
        f"Calibrated from {version.label} on {result.labels:,} labels: at most {risk * 100:g}% of ALLOWs "
        f"wrong, with {confidence * 100:g}% confidence."
    )
    text = with_thresholds(version.text, accept=result.chosen.accept)
    return store_version(text=text, actor=actor, note=note)
