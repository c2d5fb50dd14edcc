"""Judge a request as a preview: it is recorded apart from the cases, and authorises nothing."""

import json

from gate.decision.admission import without_forbidden_text
from gate.decision.decide import Decision, decide
from gate.decision.facts import record_facts
from gate.decision.reuse import without_kept_passages
from gate.request import Request
from reviews import clock
from reviews.db import write_transaction
from reviews.judging import judge_new_request
from reviews.ledger.chain import canonical_json
from reviews.models import Application
from reviews.models.policies import Preview
from reviews.policies.previews import read_preview
from reviews.policies.versions import active_version
from reviews.quality.sampling import draw_spot_check


def record_preview(*, application: Application, request: Request) -> tuple[Preview, Decision]:
    """The same request sent again under the same policy gets the stored preview, so retries count once."""
    version = active_version()
    policy = version.policy
    policy.check_context(request)
    identity = {"application": application, "request_id": request.request_id, "policy_version": version}
    if earlier := Preview.objects.filter(erased_at=None, **identity).last():
        stored, facts = read_preview(earlier)
        sent = json.dumps(without_forbidden_text(request, clock.now()).to_dict())
        if without_kept_passages(stored).to_dict() == json.loads(sent) and not facts.failure:
            return earlier, decide(stored, policy, facts)
    judged = judge_new_request(application, request, policy)
    decision, now = judged.decision, judged.decision.facts.now
    data, words = record_facts(decision.facts)
    preview = Preview(
        **identity,
        queue=policy.queue_for(request, application.name).name,
        route_reason=request.route_reason,
        judgment=decision.judgment,
        reason_code=decision.reason_code,
        confidence_level=decision.confidence_level,
        judge_ms=judged.judge_ms,
        created_at=now,
        facts=canonical_json(data),
        words=canonical_json(
            {"request": without_forbidden_text(judged.request, now).to_dict(), "facts": words}
        ),
    )
    with write_transaction():
        preview.save(force_insert=True)
        draw_spot_check(preview, judged.request)
    return preview, decision
