"""Previews: the gate's judgment of live traffic, recorded apart from the cases and binding nobody."""

import json
import time
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Max, Min, Q, QuerySet

from gate.decision.admission import without_forbidden_text
from gate.decision.decide import Decision, decide
from gate.decision.facts import Facts, record_facts, restore_facts
from gate.judging.gather import gather_facts
from gate.request import Request, restore_request
from reviews import clock
from reviews.db import release_connection, write_transaction
from reviews.ledger.chain import canonical_json
from reviews.models import Application
from reviews.models.policies import Preview
from reviews.policies.versions import active_version
from reviews.quality.sampling import draw_spot_check


def read_preview(preview: Preview) -> tuple[Request, Facts]:
    """The preview must not have been erased."""
    words = json.loads(preview.words)
    return restore_request(words["request"]), restore_facts(json.loads(preview.facts), words["facts"])


def record_preview(*, application: Application, request: Request) -> tuple[Preview, Decision]:
    """The same request sent again under the same policy gets the stored preview, so retries count once."""
    version = active_version()
    policy = version.policy
    policy.check_context(request)
    now = clock.now()
    stated = without_forbidden_text(request, now).to_dict()
    identity = {"application": application, "request_id": request.request_id, "policy_version": version}
    earlier = Preview.objects.filter(erased_at=None, **identity).last()
    if earlier and json.loads(earlier.words)["request"] == stated:
        stored, facts = read_preview(earlier)
        if not facts.failure:
            return earlier, decide(stored, policy, facts)
    release_connection()
    started = time.perf_counter()
    decision = decide(request, policy, gather_facts(request, policy, None, now))
    data, words = record_facts(decision.facts)
    preview = Preview(
        **identity,
        route_reason=request.route_reason,
        judgment=decision.judgment,
        reason_code=decision.reason_code,
        confidence_level=decision.confidence_level,
        judge_ms=round((time.perf_counter() - started) * 1000, 2),
        created_at=now,
        facts=canonical_json(data),
        words=canonical_json({"request": stated, "facts": words}),
    )
    with write_transaction():
        preview.save(force_insert=True)
        draw_spot_check(preview, request)
    return preview, decision


def erase_previews(previews: QuerySet[Preview]) -> int:
    """Removes their words, and keeps their figures."""
    with write_transaction():
        return previews.filter(erased_at=None).update(words="", erased_at=clock.now())


@dataclass(frozen=True)
class ExpectedLoad:
    total: int
    allowed: int
    held: int
    days: float  # from the first preview to the last, and at least one

    @property
    def stopped(self) -> int:
        return self.total - self.allowed - self.held

    @property
    def held_per_day(self) -> float:
        return self.held / self.days


def expected_load(previews: QuerySet[Preview]) -> ExpectedLoad | None:
    """The reviews a day that these previews would have caused as real requests."""
    found = previews.aggregate(
        total=Count("pk"),
        allowed=Count("pk", filter=Q(judgment="ALLOW")),
        held=Count("pk", filter=Q(judgment="HOLD")),
        first=Min("created_at"),
        last=Max("created_at"),
    )
    if not found["total"]:
        return None
    days = max((found["last"] - found["first"]) / timedelta(days=1), 1)
    return ExpectedLoad(found["total"], found["allowed"], found["held"], days)
