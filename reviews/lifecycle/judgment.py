"""What a judgment means for a case's columns."""

from datetime import datetime, timedelta
from typing import Any

from gate.decision.decide import Decision
from gate.decision.rules.weighing import Weighing
from gate.decision.trace import TraceEvent
from gate.policy import Policy, reasons
from gate.request import Request
from reviews import states
from reviews.models import Case, SourceFinding
from reviews.rows import insert_rows
from reviews.states import State

FIRST_RETRY = timedelta(seconds=2)
_AFTER_EVERY_DEADLINE = timedelta(days=36500)


def judgment_fields(case: Case, decision: Decision) -> dict[str, Any]:
    """The case's `expires_at` must already be its hold's deadline, which no judgment moves."""
    stated, now = decision.to_dict(), decision.facts.now
    fields = {
        key: stated[key] or ""
        for key in ("judgment", "reason_code", "confidence_level", "fail_class", "fail_reason")
    }
    fields |= {"state": states.STATE_OF_JUDGMENT[decision.judgment], "cycle": case.cycle + 1}
    if decision.judgment == "STOP":
        return fields | {"terminal_reason": "stopped", "expires_at": None}
    if decision.judgment == "ALLOW":
        return fields | {"expires_at": decision.allow_until}
    return fields | {
        "lane": decision.reason_code.partition(".")[0],
        "due_at": case.expires_at or case.created_at + _AFTER_EVERY_DEADLINE,
        "retry_at": now + FIRST_RETRY if decision.reason_code == reasons.JUDGE_UNAVAILABLE else None,
    }


def later_stop(
    case: Case,
    *,
    code: str,
    rationale: str,
    terminal_reason: str,
    fail_class: str | None = None,
    fail_reason: str | None = None,
) -> tuple[TraceEvent, dict[str, Any]]:
    """The event and the columns of a STOP that no rule made: a decline, or a rejected answer."""
    stated = {"judgment": "STOP", "reason_code": code, "confidence_level": "high", "cycle": case.cycle + 1}
    data = stated | {
        "policy_version": case.policy_version.label,
        "fail_class": fail_class,
        "fail_reason": fail_reason,
    }
    fields = stated | {"fail_class": fail_class or "", "fail_reason": fail_reason or ""}
    fields |= {"state": State.STOPPED, "terminal_reason": terminal_reason, "expires_at": None}
    return TraceEvent("FINAL_DECISION", data, {"rationale": rationale}), fields


def hold_deadline(policy: Policy, request: Request, now: datetime) -> datetime | None:
    timeout = policy.hold.timeout_for(request.route_reason)
    return now + timeout if timeout else None


def record_source_findings(case: Case, request: Request, policy: Policy, decision: Decision) -> None:
    weighing = Weighing(request, policy, decision.facts, decision.evidence)
    found = {(item.passage.source, "rejected") for item in decision.evidence if item.verdict == "REJECT"}
    found |= {(item.passage.source, "conflict") for side in weighing.suspected_conflict() for item in side}
    if case.cycle > 1:
        SourceFinding.objects.filter(case=case).delete()
    named = {(source[:300], finding) for source, finding in found if source}
    insert_rows(SourceFinding(case=case, source=s, finding=f) for s, f in sorted(named))
