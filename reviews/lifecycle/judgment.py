"""What a judgment means for a case's columns and for the tables that index it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from gate.decision import events
from gate.decision.admission import prohibition
from gate.decision.decide import Decision, decide
from gate.decision.precedents import text_key
from gate.decision.reuse import without_kept_passages
from gate.decision.verdicts import PassageVerdict, judges_verdict
from gate.fields import is_blank
from gate.policy import reasons
from reviews import states
from reviews.db.rows import insert_values
from reviews.judging import Judged
from reviews.models import Case, CasePassage
from reviews.precedents.store import record_uses
from reviews.quality.sampling import draw_spot_check
from reviews.states import State, TerminalReason

FIRST_RETRY = timedelta(seconds=2)
_AFTER_EVERY_DEADLINE = timedelta(days=36500)


def _saves_a_review(decision: Decision) -> bool:
    """Whether the case would have been held, had there been no precedents."""
    if not decision.precedents or not decision.weighing or decision.judgment == "HOLD":
        return False
    request, policy = without_kept_passages(decision.weighing.request), decision.weighing.policy
    return decide(request, policy, replace(decision.facts, precedents=())).judgment == "HOLD"


def judgment_fields(case: Case, decision: Decision, *, by_person: bool = False) -> dict[str, Any]:
    """The case's `expires_at` must already be its hold's deadline, which no judgment moves."""
    fields = {
        "state": states.STATE_OF_JUDGMENT[decision.judgment],
        "cycle": case.cycle + 1,
        "judgment": decision.judgment,
        "reason_code": decision.reason_code,
        "confidence_level": decision.confidence_level,
        "fail_class": decision.fail_class or "",
        "fail_reason": decision.fail_reason or "",
        "by_precedent": bool(decision.precedents),
        "review_saved": not (by_person or case.reviewed) and _saves_a_review(decision),
    }
    if decision.judgment == "STOP":
        return fields | {"terminal_reason": TerminalReason.STOPPED, "expires_at": None}
    if decision.judgment == "ALLOW":
        return fields | {"expires_at": decision.allow_until}
    judge_failed = decision.reason_code == reasons.JUDGE_UNAVAILABLE
    return fields | {
        "lane": decision.reason_code.partition(".")[0],
        "due_at": case.expires_at or case.created_at + _AFTER_EVERY_DEADLINE,
        "retry_at": decision.facts.now + FIRST_RETRY if judge_failed else None,
    }


def later_stop(
    case: Case,
    *,
    code: str,
    rationale: str,
    terminal_reason: TerminalReason,
    fail_class: str | None = None,
    fail_reason: str | None = None,
) -> tuple[events.LaterStop, dict[str, Any]]:
    """The event and the columns of a STOP that no rule made: a decline, or a rejected answer."""
    stop = events.LaterStop(
        cycle=case.cycle + 1,
        judgment="STOP",
        reason_code=code,
        confidence_level="high",
        policy_version=case.policy_version.label,
        fail_class=fail_class,
        fail_reason=fail_reason,
        rationale=rationale,
    )
    fields = {name: getattr(stop, name) for name in ("cycle", "judgment", "reason_code", "confidence_level")}
    fields |= {"fail_class": fail_class or "", "fail_reason": fail_reason or ""}
    return stop, fields | {"state": State.STOPPED, "terminal_reason": terminal_reason, "expires_at": None}


def reversed_verdicts(decision: Decision) -> list[PassageVerdict]:
    """Where a person accepted what the judge was sure did not answer, or the other way round."""
    if not decision.weighing:
        return []
    thresholds = decision.weighing.policy.thresholds
    judged = (
        (item, *judges_verdict(item.reading, thresholds)) for item in decision.evidence if item.by_person
    )
    return [
        item
        for item, verdict, reason in judged
        if reason != "uncertain" and (verdict == "ACCEPT") != (item.verdict == "ACCEPT")
    ]


def _passage_rows(case: Case, judged: Judged) -> Iterator[dict[str, Any]]:
    decision = judged.decision
    verdicts = {item.evidence_id: item for item in decision.evidence}
    conflict = decision.weighing.suspected_conflict() if decision.weighing else ()
    sides = {item.evidence_id: number for number, side in enumerate(conflict) for item in side}
    reversals = {item.evidence_id for item in reversed_verdicts(decision)}
    for passage in judged.request.evidence:
        if not is_blank(passage.text) and not prohibition(passage, judged.request.role, decision.facts.now):
            item = verdicts.get(passage.evidence_id)
            yield {
                "case_id": case.pk,
                "evidence_id": passage.evidence_id,
                "source": passage.source or "",
                "text_key": text_key(passage.text),
                "verdict": item.verdict if item else "",
                "reason": item.reason if item else "",
                "judge_reversed": passage.evidence_id in reversals,
                "conflict_side": sides.get(passage.evidence_id),
            }


def index_judgments(judgments: Sequence[tuple[Case, Judged]]) -> None:
    """Call it after `commit`, in the same transaction. It may raise `PrecedentEnded`."""
    if judged_again := [case for case, _ in judgments if case.cycle > 1]:
        CasePassage.objects.filter(case__in=judged_again).delete()
    insert_values(CasePassage, (row for case, judged in judgments for row in _passage_rows(case, judged)))
    if used := [(case, judged.decision) for case, judged in judgments if judged.decision.precedents]:
        record_uses(used)
    for case, judged in judgments:
        draw_spot_check(case, judged.request)
