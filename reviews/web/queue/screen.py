"""Draws the review page, whole or as the part that htmx swaps."""

import json
from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from gate.errors import InvalidInput
from gate.policy.reasons import SECOND_REVIEW
from reviews import clock
from reviews.ledger.record import Entry, Record
from reviews.lifecycle.guards import holder_id
from reviews.models import Case
from reviews.queue.activity import is_held, recent_activity, why_blocked
from reviews.queue.cards import Card, passage_cards
from reviews.queue.claims import possible_readers
from reviews.queue.draft_result import DraftResult, result_of, visible_readings
from reviews.queue.listing import Selection
from reviews.queue.next_case import count_waiting
from reviews.web.pages import PageRequest, wants_fragment
from reviews.web.queue.form import ReviewForm, verdict_value
from reviews.web.queue.remarks import Remarks

_MOST_COUNTED = 1000


def review_url(case: Case, selection: Selection) -> str:
    return reverse("review", args=[case.trace_id]) + selection.query()


def _usable_draft(record: Record, form: ReviewForm) -> tuple[DraftResult, ReviewForm, str]:
    """A draft can go bad while it waits, as when a permission expires. Keep all of it that still works."""
    problem = ""
    for attempt in (form, form.at_cycle(form.cycle)):
        try:
            return result_of(record, attempt.findings()), attempt, problem
        except InvalidInput as error:
            problem = problem or f"Part of your draft no longer applies: {error}."
    return result_of(record, {"cycle": form.cycle}), ReviewForm(form.cycle, texts=form.texts), problem


def _passage(card: Card, form: ReviewForm, stored: int, readings: list[Entry]) -> dict[str, Any]:
    evidence_id = card.item.evidence_id
    return {
        "card": card,
        "chosen": form.verdicts.get(evidence_id, ""),
        "accept": verdict_value(evidence_id, "ACCEPT"),
        "reject": verdict_value(evidence_id, "REJECT"),
        "is_added": card.number > stored,
        "is_requoted": evidence_id in form.quotes,
        "readings": [(e.actor, e.data["findings"]["verdicts"].get(evidence_id)) for e in readings],
    }


def _doubt_before_readings(record: Record) -> str:
    """A second reader needs to know why the first was asked, which says nothing of what they found."""
    doubts = [entry for entry in record.judgments if entry.data["reason_code"] != SECOND_REVIEW]
    return str(doubts[-1].words["rationale"])


def outcome_context(result: DraftResult) -> dict[str, Any]:
    return {"result": result, "needs_two": result.draft.record.policy.review.reviewers > 1}


def draw_case(
    request: PageRequest, record: Record, form: ReviewForm | None, remarks: Remarks, status: int = 200
) -> HttpResponse:
    person, case, selection = request.user, record.case, Selection.parse(request.GET)
    blocked, is_draft, form = why_blocked(record, person), form is not None, form or ReviewForm(case.cycle)
    if blocked:
        result = result_of(record, {"cycle": case.cycle})
        form = replace(form.as_unsent_text(but=[remarks.field] if remarks.field else []), cycle=case.cycle)
    else:
        result, form, problem = _usable_draft(record, form)
        remarks = replace(remarks, problem=remarks.problem or problem)
    readings, holder, held = visible_readings(record, person), holder_id(case, clock.now()), is_held(record)
    cards = passage_cards(result.untouched.verdicts, record.policy.thresholds)
    waiting = count_waiting(person, selection, besides=case, most=_MOST_COUNTED)
    context = outcome_context(result) | {
        "case": case,
        "asked": record.request,
        "context_stub": list((record.request.context_stub or {}).items()),
        "seconds_left": case.expires_at and str(int((case.expires_at - clock.now()).total_seconds())),
        "held_because": record.judgments[-1].words,
        "first_doubt": _doubt_before_readings(record),
        "url": review_url(case, selection),
        "query": selection.query(),
        "form": form,
        "is_draft": is_draft,
        "added": json.dumps(form.added),
        "quotes": json.dumps(form.quotes),
        "remarks": remarks,
        "blocked": blocked,
        "is_held": held,
        "is_mine": holder == person.pk,
        "may_decline": held and holder in (None, person.pk),
        "may_hand_over": held and (person.is_admin or holder in (None, person.pk)),
        "is_with_another": holder not in (None, person.pk),
        "colleagues": possible_readers(case)
        .exclude(pk=holder or person.pk)
        .values_list("username", flat=True),
        "passages": [_passage(card, form, len(record.request.evidence), readings) for card in cards],
        "sides": result.untouched.suspected_conflict(),
        "readings": readings,
        "activity": recent_activity(record, person),
        "waiting": f"{waiting - 1}+" if waiting == _MOST_COUNTED else waiting,
        "is_fragment": wants_fragment(request),
    }
    template = "queue/desk.html" if wants_fragment(request) else "queue/review.html"
    return render(request, template, context, status=status)
