"""Closes an ANSWERING case with what the final judge found."""

from typing import Any

from gate.answers import AnswerResult
from gate.answers.support import revision
from gate.decision import events
from gate.policy import reasons
from reviews import clock
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.guards import require_state
from reviews.lifecycle.judgment import later_stop
from reviews.models import Case
from reviews.states import State, TerminalReason

ANSWER_FORMAT = 1


def record_outcome(
    *, case: Case, actor: str, result: AnswerResult, generated_by: str | None = None
) -> Record:
    """Raises `Conflict` if the case closed or expired while its answer was being checked."""
    with locked(case) as case:
        now = clock.now()
        require_state(case, now, State.ANSWERING)
        recorded: list[events.Payload] = [_check_event(result, generated_by)]
        fields: dict[str, Any] = {"state": State.CLOSED, "terminal_reason": TerminalReason.DOWNSTREAM_ACTION}
        if result.outcome == "failed":
            stop, fields = later_stop(
                case,
                code=reasons.ANSWER_REJECTED,
                rationale=result.rationale,
                terminal_reason=TerminalReason.STOPPED,
                fail_class=result.fail_class,
                fail_reason=result.fail_reason,
            )
            recorded.append(stop)
        figures = {"support_ratio": result.support_ratio, "utilization": result.utilization}
        figures["completeness"] = result.completeness(load_record(case).request.question)
        commit(Change(case, actor, now, recorded, fields | figures | {"answer_outcome": result.outcome}))
    return load_record(case)


def _check_event(result: AnswerResult, generated_by: str | None) -> events.AnswerCheck:
    """An application sees how each claim fared. Its text, which may have been rejected, is for staff."""
    return events.AnswerCheck(
        format_version=ANSWER_FORMAT,
        outcome=result.outcome,
        fail_class=result.fail_class,
        fail_reason=result.fail_reason,
        support_ratio=result.support_ratio,
        utilization=result.utilization,
        final_judge=revision(),
        generated_by=generated_by,
        checks=[
            {"part": check.part, "status": check.status, "problem": check.problem, "score": check.score}
            for check in result.checks
        ],
        rationale=result.rationale,
        staff={"checks": [check.to_dict() for check in result.checks]},
        answer=result.answer or None,
    )
