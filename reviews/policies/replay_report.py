"""A whole replay at once, as the command line reports it. Nothing is stored."""

import random
from collections.abc import Callable
from datetime import datetime
from typing import Any

from gate.policy import Policy
from reviews.models import Application, Case
from reviews.policies.history import SOURCES, rows_of
from reviews.policies.replay import ReplayedJudgment, begin_tally, caveats, judge_gap, replay_batch
from reviews.policies.tally import ReplayTally, judgment_of
from reviews.policies.versions import active_version

REPORT_FORMAT = 1

Row = dict[str, Any]
ReportProgress = Callable[[int, int | None], None]


def _row(finding: ReplayedJudgment, applications: dict[int, str]) -> Row:
    subject = finding.subject
    own_id = (
        {"trace_id": str(subject.trace_id)}
        if isinstance(subject, Case)
        else {"preview_id": str(subject.preview_id)}
    )
    return {
        "request_id": subject.request_id,
        **own_id,
        "application": applications.get(subject.application_id),
        "cycle": finding.cycle,
        "from": judgment_of(finding.before),
        "from_reason_code": finding.before,
    }


def _with_result(row: Row, after: str) -> Row:
    return row | {"to": judgment_of(after), "to_reason_code": after}


def _summary(tally: ReplayTally) -> Row:
    return {
        "total": tally.total,
        "changed": tally.changed,
        "not_replayable": tally.erased,
        "needs_signals": tally.needs_signals,
        "missing_signals": tally.gaps,
        "judgments": tally.table,
        "review_load": tally.review_load,
    }


def replay_now(policy: Policy, *, since: datetime | None, sample: int, report: ReportProgress) -> Row:
    """`sample` is how many cases, and how many previews, that lack signals the judge should read."""
    begun = {source: begin_tally(source, since) for source in SOURCES}
    total = sum(count for _, count in begun.values())
    applications = dict(Application.objects.values_list("pk", "name"))
    results = {}
    for source, (tally, _) in begun.items():
        changed, gaps = [], []
        while tally.cursor < tally.last_id:
            for finding in replay_batch(source, policy, since, tally):
                if not finding.gap:
                    changed.append(_with_result(_row(finding, applications), finding.after))
                elif sample:
                    gaps.append((finding.subject.pk, _row(finding, applications)))
            report(sum(each.total for each, _ in begun.values()), total)
        chosen, judged = random.sample(gaps, min(sample, len(gaps))), []
        for done, (pk, row) in enumerate(chosen, 1):
            if after := judge_gap(rows_of(source).get(pk=pk), row["cycle"], policy):
                judged.append(_with_result(row, after))
            report(done, len(chosen))
        results[source] = _summary(tally) | {"cases": changed, "sample": judged}
    return {
        "format_version": REPORT_FORMAT,
        **results["cases"],
        "previews": results["previews"],
        "notes": caveats(policy, active_version().policy),
    }
