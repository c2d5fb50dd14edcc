"""Judges held cases again when a precedent or a withdrawal bears on them."""

from collections.abc import Sequence
from contextlib import suppress

from reviews import clock
from reviews.access import GATE
from reviews.errors import Conflict
from reviews.ledger.record import load_records
from reviews.lifecycle.commit import locked_cases
from reviews.lifecycle.draft import Draft, draft_rejudgment
from reviews.lifecycle.next_judgment import commit_judgments, judge_draft
from reviews.models import Case
from reviews.states import State

_BATCH = 50


def _has_changed(draft: Draft) -> bool:
    record = draft.record
    return (
        bool(draft.observation.evidence)
        or draft.facts.withdrawn != record.facts.withdrawn
        or draft.decision.precedent_ids != list(record.judgments[-1].payload.precedents)
    )


def _commit(drafts: dict[int, Draft], actor: str) -> list[int]:
    """Returns the ids of the cases judged. The others changed after their drafts were made."""
    judgments = []
    with locked_cases([draft.record.case for draft in drafts.values()]) as cases:
        now = clock.now()
        for case in cases:
            with suppress(Conflict):
                judgments.append(judge_draft(drafts[case.pk], case, now, actor=actor))
        commit_judgments(*judgments)
    return [each.change.case.pk for each in judgments]


def rejudge_held_cases(case_ids: Sequence[int], *, actor: str = GATE) -> int:
    """Give each held case whose precedents or withdrawn passages have changed one observation.

    Running it twice changes nothing more, so after a crash, `JudgeBusy` or `PrecedentEnded`, run it again.
    Call it outside any transaction, since the judge may read. Returns how many cases were judged again.
    """
    total, waiting = 0, list(case_ids)
    held = Case.objects.filter(state=State.HELD).select_related("application", "policy_version")
    while waiting:
        batch, waiting = waiting[:_BATCH], waiting[_BATCH:]
        cases = held.filter(pk__in=batch).exclude(expires_at__lte=clock.now())
        drafts = map(draft_rejudgment, load_records(list(cases)))
        if changed := {draft.record.case.pk: draft for draft in drafts if _has_changed(draft)}:
            judged = _commit(changed, actor)
            total += len(judged)
            # An observation that was committed first may have been drafted before the change, so retry.
            waiting += changed.keys() - judged
    return total
