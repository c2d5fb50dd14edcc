"""Judges a request in a workspace: looks up precedents, asks the judge and applies the rules.

Nothing here writes, so it runs outside any transaction.
"""

import time
from dataclasses import dataclass, replace

from gate.decision.decide import Decision, decide
from gate.decision.facts import Facts
from gate.decision.reuse import is_in_force, is_kept_by, with_precedents_in_force
from gate.decision.rules.weighing import weigh
from gate.judging.gather import gather
from gate.judging.quotes import with_findings
from gate.policy import Policy
from gate.request import Request
from reviews import clock
from reviews.db import release_connection
from reviews.models import Application
from reviews.precedents.lookup import find_on_record
from reviews.precedents.similar import find_similar


@dataclass(frozen=True, slots=True)
class Judged:
    request: Request  # with the kept passages that joined it
    decision: Decision
    judge_ms: float


def milliseconds_since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 2)


def with_precedents(
    application: Application, request: Request, policy: Policy, facts: Facts, *, join_kept: bool
) -> tuple[Request, Facts]:
    """Add the current precedents and withdrawals. A passage that was withdrawn from a case stays so."""
    found = find_on_record(application_id=application.pk, request=request, policy=policy, now=facts.now)
    if join_kept and found.kept:
        in_force = [match for match in found.precedents if is_in_force(match, policy, facts.now)]
        kept = tuple(passage for passage in found.kept if any(is_kept_by(passage, m) for m in in_force))
        request = replace(request, evidence=request.evidence + kept)
    withdrawn = facts.withdrawn | found.withdrawn
    facts = replace(facts, application=application.name, precedents=found.precedents, withdrawn=withdrawn)
    return request, with_precedents_in_force(request, policy, facts)


def with_similar_precedents(
    application: Application, request: Request, policy: Policy, facts: Facts
) -> Facts:
    """Comparing wordings takes a model, so it is done only for passages that the judge left uncertain."""
    if policy.precedents.reuse != "similar" or facts.failure:
        return facts
    uncertain = weigh(request, policy, facts).having("uncertain")
    passages = [item.passage for item in uncertain if not item.unread and not item.precedents]
    if not passages:
        return facts
    similar = find_similar(application_id=application.pk, request=request, passages=passages, now=facts.now)
    return replace(facts, precedents=facts.precedents + similar)


def judge_new_request(application: Application, request: Request, policy: Policy) -> Judged:
    """May raise `JudgeBusy`."""
    request, facts = with_precedents(application, request, policy, Facts(clock.now()), join_kept=True)
    release_connection()
    started = time.perf_counter()
    facts, entry = gather(request, policy, None, facts)
    judge_ms = milliseconds_since(started)
    facts = with_similar_precedents(application, request, policy, facts)
    if facts.precedents:
        facts = with_findings(request, policy, facts, facts.findings)
    return Judged(request, decide(request, policy, replace(facts, now=clock.now()), entry), judge_ms)
