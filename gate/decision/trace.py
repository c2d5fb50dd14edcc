"""The events that record a request and a judgment."""

from collections.abc import Collection
from typing import cast

from gate.decision import events
from gate.decision.admission import without_forbidden_text
from gate.decision.decide import Decision
from gate.decision.facts import record_facts, signals_to_dict
from gate.decision.reuse import is_kept_by
from gate.fields import format_time
from gate.request import Request


def opening_events(request: Request, decision: Decision, queue: str = "") -> list[events.Payload]:
    stated = without_forbidden_text(request, decision.facts.now).to_dict()
    passages = stated.pop("evidence")
    start = events.RunStart(
        request_id=stated.pop("request_id"),
        route_reason=stated.pop("route_reason"),
        application=decision.facts.application or "",
        queue=queue,
        request=cast(events.StatedRequest, stated),
    )
    return [start, events.Retrieve(count=len(passages), evidence=passages)]


def _precedent_event(decision: Decision, cycle: int, precedent_id: int) -> events.PrecedentApplied:
    # A precedent matches once for each copy of its passage.
    matches = [item for item in decision.precedents if item.id == precedent_id]
    first = matches[0]
    return events.PrecedentApplied(
        cycle=cycle,
        precedent=precedent_id,
        evidence_ids=sorted(first.among) or [item.evidence_id for item in matches if item.evidence_id],
        verdict=first.verdict,
        settles=first.settles,
        match="similar" if first.similar else "same",
        kept=any(is_kept_by(item.passage, first) for item in decision.evidence),
        made_at=format_time(first.made_at) if first.made_at else None,
        staff={"made_by": list(first.made_by), "made_in": first.made_in},
    )


def _final_decision(decision: Decision, cycle: int, duration_ms: float | None) -> events.FinalDecision:
    facts, words = record_facts(decision.facts)
    return events.FinalDecision(
        cycle=cycle,
        judgment=decision.judgment,
        reason_code=decision.reason_code,
        confidence_level=decision.confidence_level,
        policy_version=decision.policy_version,
        fail_class=decision.fail_class,
        fail_reason=decision.fail_reason,
        rule=decision.rules[-1].number,
        rules=decision.rules,
        precedents=tuple(decision.precedent_ids),
        original_code=decision.original_code,
        duration_ms=duration_ms,
        facts=facts,
        rationale=decision.rationale,
        next_step=decision.next_step,
        proof=decision.proof,
        scope_notes=words["scope_notes"],
        evidence_request=words["evidence_request"],
    )


def judgment_events(
    decision: Decision, cycle: int, duration_ms: float | None = None, already_applied: Collection[int] = ()
) -> list[events.Payload]:
    """`already_applied` are the precedents that an earlier judgment of the case has recorded."""
    applied = [
        _precedent_event(decision, cycle, n) for n in decision.precedent_ids if n not in already_applied
    ]
    verdicts = [
        events.EvidenceJudge(
            cycle=cycle,
            evidence_id=item.evidence_id,
            verdict=item.verdict,
            reason=item.reason,
            signals=signals_to_dict(item.reading.signals),
            span=item.span,
            by_person=item.by_person,
            precedents=item.precedents,
            withdrawn=item.evidence_id in decision.facts.withdrawn,
            quote=item.quote or None,
        )
        for item in decision.evidence
    ]
    candidates = events.AnswerCandidates(
        cycle=cycle,
        accepted=[item.evidence_id for item in decision.accepted],
        uncertain=[item.evidence_id for item in decision.evidence if item.reason == "uncertain"],
    )
    return [*applied, *verdicts, candidates, _final_decision(decision, cycle, duration_ms)]
