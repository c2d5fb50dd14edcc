"""Draws the review page, whole or as the part that htmx swaps."""

from dataclasses import replace
from functools import partial
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from gate.decision.events import FinalDecision, Observed
from gate.errors import InvalidInput
from gate.policy import Policy
from gate.policy.reasons import SECOND_REVIEW
from reviews import clock
from reviews.ledger.record import Record
from reviews.lifecycle.guards import holder_id
from reviews.models import Case, Person
from reviews.quality.disputes import comment_on
from reviews.queue.activity import is_held, recent_activity, why_blocked
from reviews.queue.claims import possible_readers
from reviews.queue.draft_result import DraftResult, result_of, visible_readings
from reviews.queue.next_case import count_waiting
from reviews.queue.reach import describe_reach
from reviews.queue.scope import QueueScope
from reviews.queue.selection import Selection
from reviews.states import State
from reviews.web.cases.headline import headline
from reviews.web.pages import PageRequest, wants_fragment
from reviews.web.queue.form import ReviewForm
from reviews.web.queue.passages import passages_context
from reviews.web.queue.remarks import Remarks

_MOST_COUNTED = 1000
_TEMPLATE = "queue/desk.html"


def review_url(case: Case, selection: Selection) -> str:
    return reverse("review", args=[case.trace_id]) + selection.query()


def _usable_draft(record: Record, form: ReviewForm) -> tuple[DraftResult, ReviewForm, str]:
    """A draft can become invalid, as when a permission expires. Keep all of it that still works."""
    problem = ""
    for attempt in (form, form.at_cycle(form.cycle)):
        try:
            return result_of(record, attempt.review()), attempt, problem
        except InvalidInput as error:
            problem = problem or f"Part of your draft no longer applies: {error}."
    return result_of(record, {"cycle": form.cycle}), form.without_passages(), problem


def _why_held(record: Record) -> FinalDecision:
    """A second reader is shown the doubt that the first was asked about, and not what they found."""
    return [each for each in record.payloads(FinalDecision) if each.reason_code != SECOND_REVIEW][-1]


def outcome_context(result: DraftResult, person: Person, policy: Policy) -> dict[str, Any]:
    return {
        "result": result,
        "needs_two": result.draft.record.policy.review.reviewers > 1,
        "reach": describe_reach(result.draft, person, policy),
    }


def _actions_context(record: Record, scope: QueueScope) -> dict[str, Any]:
    person, case, held = scope.person, record.case, is_held(record)
    holder = holder_id(case, scope.now)
    is_with_another = holder not in (None, person.pk)
    others = [queue for queue in scope.policy.queues if queue.name != case.queue]
    return {
        "is_held": held,
        "is_mine": holder == person.pk,
        "is_with_another": is_with_another,
        "may_decline": held and not is_with_another,
        "may_hand_over": held and (person.is_admin or not is_with_another),
        "colleagues": possible_readers(case)
        .exclude(pk=holder or person.pk)
        .values_list("username", flat=True),
        "other_queues": [queue for queue in others if queue.name not in scope.hidden],
        # Anyone may send on a sensitive case that arrived elsewhere, but is not shown the queues' names.
        "has_hidden_queues": any(queue.name in scope.hidden for queue in others),
        "has_queues": bool(others),
        "is_private": scope.policy.queue_named(case.queue).private,
        "saved_replies": list(scope.policy.replies.items()),
    }


def draw_case(
    request: PageRequest, record: Record, form: ReviewForm | None, remarks: Remarks, status: int = 200
) -> HttpResponse:
    person, case, selection = request.user, record.case, Selection.parse(request.GET)
    blocked, is_draft, form = why_blocked(record, person), form is not None, form or ReviewForm(case.cycle)
    if blocked:
        result = result_of(record, {"cycle": case.cycle})
        form = replace(form.as_unsent_text(still_editing=remarks.field), cycle=case.cycle)
    else:
        result, form, problem = _usable_draft(record, form)
        remarks = replace(remarks, problem=remarks.problem or problem)
    scope, readings = QueueScope.of(person), visible_readings(record, person)
    reuses = scope.policy.precedents.reuse != "off"
    waiting = count_waiting(scope, selection, besides=case, most=_MOST_COUNTED)
    context = {
        **passages_context(
            request, record, form, result.untouched.verdicts, readings, with_earlier=reuses and not blocked
        ),
        **outcome_context(result, person, scope.policy),
        **_actions_context(record, scope),
        "screen": _TEMPLATE,
        "title": f"Review {case.request_id}",
        "route": "review",
        "subject": str(case.trace_id),
        "url": review_url(case, selection),
        "query": selection.query(),
        "case": case,
        "context_stub": list((record.request.fields["context_stub"] or {}).items()),
        "seconds_left": case.expires_at and str(int((case.expires_at - clock.now()).total_seconds())),
        "complaint": partial(comment_on, case),
        "why_held": _why_held(record),
        "ending": None if case.state == State.HELD else headline(record),
        "is_draft": is_draft,
        "has_added": bool(form.added)
        or any(entry.is_by_person and entry.payload.added for entry in record.of(Observed)),
        "reuses": reuses,
        "remarks": remarks,
        "blocked": blocked,
        "sides": result.untouched.suspected_conflict(),
        "readings": readings,
        "activity": recent_activity(record, person),
        "waiting": f"{waiting - 1}+" if waiting == _MOST_COUNTED else waiting,
    }
    return render(
        request, _TEMPLATE if wants_fragment(request) else "queue/review.html", context, status=status
    )
