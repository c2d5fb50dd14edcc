"""What a policy would have done to past cases and previews. It reads them, and writes to none."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Max, QuerySet

from gate.policy import Policy
from reviews.models import Case
from reviews.models.policies import Preview
from reviews.policies.editing import with_values
from reviews.policies.history import Past, judge_again, load_past, replay_judgment, rows_of
from reviews.policies.tally import ReplayTally, judgment_of

BATCH = 1000
_REUSE_ORDER = ("off", "same", "similar")


@dataclass(frozen=True, slots=True)
class ReplayedJudgment:
    """The judgment to report for a case. With a `gap`, `after` is unknown."""

    subject: Case | Preview
    cycle: int
    before: str
    after: str
    gap: str


def _in_period(source: str, since: datetime | None) -> QuerySet[Any]:
    return rows_of(source).filter(created_at__gte=since) if since else rows_of(source)


def begin_tally(source: str, since: datetime | None) -> tuple[ReplayTally, int]:
    """An empty tally, and how many rows it will cover."""
    last_id = rows_of(source).aggregate(last=Max("pk"))["last"] or 0
    return ReplayTally(last_id), _in_period(source, since).filter(pk__lte=last_id).count()


def _replayed_cycles(past: Past, policy: Policy) -> Iterator[ReplayedJudgment]:
    """Each cycle until the policy would have ended the case, since later cycles would not have happened."""
    for then in past.judgments:
        after, gap = replay_judgment(then, past.policy, policy)
        yield ReplayedJudgment(past.subject, then.cycle, then.reason_code, after, gap)
        if gap or judgment_of(after) != "HOLD":
            return


def _count(past: Past, policy: Policy, tally: ReplayTally) -> ReplayedJudgment | None:
    tally.count_arrival(past.subject.created_at.timestamp())
    if not past.judgments:
        tally.erased += 1
        return None
    replayed = list(_replayed_cycles(past, policy))
    first, last = replayed[0], replayed[-1]
    if last.gap:
        tally.count_gap(last.gap)
        return last
    tally.held_before += judgment_of(first.before) == "HOLD"
    tally.held_after += judgment_of(first.after) == "HOLD"
    # A change of judgment matters more than an earlier change of reason alone.
    changed = [each for each in replayed if each.before != each.after]
    reported = changed[-1] if changed else last
    tally.count_move(reported.before, reported.after)
    return reported if changed else None


def replay_batch(
    source: str, policy: Policy, since: datetime | None, tally: ReplayTally
) -> list[ReplayedJudgment]:
    """Replay the next rows into `tally`. It is complete when its cursor reaches `last_id`."""
    rows = list(_in_period(source, since).filter(pk__gt=tally.cursor, pk__lte=tally.last_id)[:BATCH])
    replayed = [each for past in load_past(rows) if (each := _count(past, policy, tally))]
    tally.cursor = rows[-1].pk if len(rows) == BATCH else tally.last_id
    return replayed


def judge_gap(subject: Case | Preview, cycle: int, policy: Policy) -> str:
    """The reason code once the policy's judge has read the request, or "" if it was erased meanwhile."""
    then = next(load_past([subject])).at(cycle)
    return judge_again(then, policy).reason_code if then else ""


def without_precedents(policy_text: str) -> str:
    return with_values(policy_text, {("precedents", "reuse"): "off"})


def caveats(policy: Policy, active: Policy) -> list[str]:
    """The differences from the active policy whose effect a replay can't show."""
    differences = {
        "review.max_open: the queue counts as full only for the cases that found it full": (
            policy.review.max_open not in (None, active.review.max_open)
        ),
        "review.reviewers: people's findings count as they were recorded": (
            policy.review.reviewers != active.review.reviewers
        ),
        "timeouts: judgments are replayed, and expiries are not": (
            (policy.hold.timeout, policy.hold.by_route, policy.allow)
            != (active.hold.timeout, active.hold.by_route, active.allow)
        ),
        "queues and office hours: past cases keep their queue and their deadline": policy.queues
        != active.queues,
        "precedents: it uses only those that each case met at the time, and can't add more": (
            _REUSE_ORDER.index(policy.precedents.reuse) > _REUSE_ORDER.index(active.precedents.reuse)
            or policy.precedents.lifetime != active.precedents.lifetime
            or policy.precedents.scope != active.precedents.scope
        ),
        "[thresholds] in full: the language model would be shown other passages than it was": (
            (policy.judge.kind, policy.judge.mode) == ("llm", "uncertain")
            and policy.thresholds != active.thresholds
        ),
        "[answer]: answers are not checked again, so use a canary": policy.answer != active.answer,
    }
    return [f"Replay can't show the change to {what}." for what, differs in differences.items() if differs]
