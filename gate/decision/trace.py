"""The events of a judgment. Each keeps users' words apart from its data, so that they can be erased."""

from dataclasses import dataclass, field
from typing import Any

from gate.decision.admission import without_forbidden_text
from gate.decision.decide import Decision
from gate.decision.facts import record_facts, signals_to_dict
from gate.request import Request


@dataclass(frozen=True, slots=True)
class TraceEvent:
    name: str
    data: dict[str, Any] = field(default_factory=dict)
    words: dict[str, Any] = field(default_factory=dict)


def opening_events(request: Request, decision: Decision) -> list[TraceEvent]:
    stated = without_forbidden_text(request, decision.facts.now).to_dict()
    passages = stated.pop("evidence")
    start = {key: stated.pop(key) for key in ("request_id", "route_reason")}
    return [
        TraceEvent("RUN_START", start, stated),
        TraceEvent("RETRIEVE", {"count": len(passages)}, {"evidence": passages}),
    ]


def judgment_events(decision: Decision, cycle: int, duration_ms: float | None = None) -> list[TraceEvent]:
    events = [
        TraceEvent(
            "EVIDENCE_JUDGE",
            {
                "cycle": cycle,
                "evidence_id": item.evidence_id,
                "verdict": item.verdict,
                "reason": item.reason,
                "signals": signals_to_dict(item.reading.signals),
                "span": item.span,
                "by_person": item.by_person,
            },
            {"quote": item.quote} if item.quote else {},
        )
        for item in decision.evidence
    ]
    candidates = {
        "cycle": cycle,
        "accepted": [item.evidence_id for item in decision.accepted],
        "uncertain": [item.evidence_id for item in decision.evidence if item.reason == "uncertain"],
    }
    facts, facts_words = record_facts(decision.facts)
    stated = decision.to_dict()
    kept = ("judgment", "reason_code", "confidence_level", "policy_version", "fail_class", "fail_reason")
    final = {key: stated[key] for key in kept} | {
        "cycle": cycle,
        "rule": len(decision.proof),
        "original_code": decision.original_code,
        "duration_ms": duration_ms,
        "facts": facts,
    }
    words = {"rationale": decision.rationale, "next_step": decision.next_step, "proof": decision.proof}
    return [
        *events,
        TraceEvent("ANSWER_CANDIDATES", candidates),
        TraceEvent("FINAL_DECISION", final, words | facts_words),
    ]
