"""The part of the page that a review and a spot check share: the passages, with the reviewer's draft."""

import json
from collections.abc import Sequence
from typing import Any

from gate.decision.events import FindingsPending
from gate.decision.verdicts import PassageVerdict
from reviews.ledger.record import Entry, Record
from reviews.precedents.listing import earlier_findings
from reviews.queue.cards import passage_cards
from reviews.web.pages import PageRequest, wants_fragment
from reviews.web.queue.form import ReviewForm, verdict_value


def passages_context(
    request: PageRequest,
    record: Record,
    form: ReviewForm,
    verdicts: Sequence[PassageVerdict],
    readings: Sequence[Entry[FindingsPending]] = (),
    *,
    with_earlier: bool,
) -> dict[str, Any]:
    """For `queue/screen.html`. The passages that the form adds are the last of `verdicts`."""
    usable = [item.passage for item in verdicts if item.reason not in ("invalid", "forbidden")]
    earlier = earlier_findings(request.user, record.case, usable) if with_earlier else {}
    passages = []
    for card in passage_cards(verdicts, record.policy.thresholds):
        evidence_id = card.item.evidence_id
        passages.append(
            {
                "card": card,
                "chosen": form.verdicts.get(evidence_id, ""),
                "accept": verdict_value(evidence_id, "ACCEPT"),
                "reject": verdict_value(evidence_id, "REJECT"),
                "is_added": card.number > len(verdicts) - len(form.added),
                "is_requoted": evidence_id in form.quotes,
                "earlier": earlier.get(evidence_id, ()),
                "same_as": form.precedent_for(evidence_id),
                "readings": [(e.actor, e.payload.findings["verdicts"].get(evidence_id)) for e in readings],
            }
        )
    return {
        "asked": record.request,
        "policy": record.policy,
        "passages": passages,
        "form": form,
        "added": json.dumps(form.added),
        "quotes": json.dumps(form.quotes),
        "same_as": json.dumps(form.same_as),
        "is_fragment": wants_fragment(request),
    }
