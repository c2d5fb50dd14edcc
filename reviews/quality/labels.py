"""What people found, from spot checks and from reviews, as labels that `stopfirst eval` reads."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet

from gate.decision.admission import admitted
from gate.decision.decide import decide
from gate.decision.rules.entry import is_stopped_at_entry
from gate.evaluation import labels
from gate.fields import format_time
from gate.policy import reasons
from reviews.access import visible_cases
from reviews.models import Case, Person
from reviews.models.policies import SpotCheck
from reviews.policies.history import Past, PastJudgment, load_past
from reviews.quality.spot_checks import REUSED, checked_judgment, visible_checks, with_words

LABELS_FORMAT = 1
DECLINED = "STOP"  # the label of a declined case, whose note is free text
READ_BY_AN_OPERATOR = Q(reviewed=True) | Q(reason_code=reasons.REVIEWER_DECLINED)

_BATCH = 200


def operators_label(past: Past) -> str | None:
    """The label is for the request as it arrived, so passages that were added later are ignored."""
    if not isinstance(past.subject, Case) or not past.judgments:
        return None
    first, last = past.judgments[0], past.judgments[-1]
    if last.facts.findings:
        decision = decide(last.request, past.policy, last.facts)
        own = {item.reason for item in decision.evidence[: len(first.request.evidence)]}
        if decision.judgment == "ALLOW" and "answers" in own:
            return labels.ANSWERABLE
        if decision.reason_code == reasons.CONFLICTING_EVIDENCE and first.request == last.request:
            return labels.CONFLICTING
        if own and own.isdisjoint(("answers", "uncertain")):
            return labels.UNANSWERABLE
    return DECLINED if past.subject.reason_code == reasons.REVIEWER_DECLINED else None


def _line(past: Past, then: PastJudgment, label: str, **about: Any) -> bytes:
    """Passages that the gate dropped are left out, and so are expiry times, which would stop them today."""
    readable = admitted(then.request, then.facts.now, then.facts.withdrawn)
    passages = tuple(replace(p, permission_expires=None, origin=None) for p in readable)
    subject = past.subject
    unique_id = subject.trace_id if isinstance(subject, Case) else subject.preview_id
    request = replace(then.request, evidence=passages).with_fields(request_id=str(unique_id), on_hold=None)
    row = request.to_dict() | {
        "label": label,
        **about,
        "traffic": "case" if isinstance(subject, Case) else "preview",
        "gate_reason_code": then.reason_code,
        "judged_at": format_time(then.facts.now),
        "format_version": LABELS_FORMAT,
    }
    return json.dumps(row, ensure_ascii=False).encode() + b"\n"


def _checks_label(check: SpotCheck, past: Past, then: PastJudgment) -> str:
    """A request that rules 2 to 5 stop anyway says nothing about the evidence."""
    barred = is_stopped_at_entry(then.request, past.policy, replace(then.facts, screening=None))
    return labels.INFORMATIONAL if barred and check.label != labels.DECISION_REQUEST else check.label


def _provenance(check: SpotCheck) -> dict[str, Any]:
    if check.kind == SpotCheck.Kind.DISPUTED:
        return {"labelled_in": "dispute"}
    labelled_in = "precedent_check" if check.kind in REUSED else "spot_check"
    return {"labelled_in": labelled_in, "sampling_share": check.share}


def _in_batches(rows: QuerySet[Any]) -> Iterator[Sequence[Any]]:
    """By id, so that no cursor stays open while a slow client downloads."""
    ids = iter(list(rows.order_by("pk").values_list("pk", flat=True)))
    while batch := list(islice(ids, _BATCH)):
        yield list(rows.filter(pk__in=batch).order_by("pk"))


def label_lines(person: Person) -> Iterator[bytes]:
    """Every label that the person may see, as JSON lines."""
    done = with_words(visible_checks(person)).exclude(label__in=("", SpotCheck.Label.UNSURE))
    for checks in _in_batches(done.select_related("case", "preview")):
        for check, past in zip(checks, load_past([check.subject for check in checks]), strict=True):
            if then := checked_judgment(check, past):
                label = _checks_label(check, past, then)
                yield _line(past, then, label, **_provenance(check))
    for cases in _in_batches(visible_cases(person).filter(READ_BY_AN_OPERATOR, erased_at=None)):
        for past in load_past(cases):
            if found := operators_label(past):
                yield _line(past, past.judgments[0], found, labelled_in="review")
