"""Which held cases a person is looking at, and how many there are."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from typing import Any

from django.db.models import Count, Q, QuerySet, Value
from django.db.models.functions import Left

from reviews.models import Case, Person
from reviews.queue import copies
from reviews.queue.count_cache import cached_if_large
from reviews.queue.scope import QueueScope
from reviews.queue.selection import ALL_QUEUES, VIEWS, Selection
from reviews.search import search_cases

PAGE_SIZE = 50
EXPIRING_SOON = timedelta(hours=1)

_ESCALATED = Q(escalated_at__isnull=False)
_ROW_COLUMNS = (
    *("id", "trace_id", "reason_code", "expires_at", "escalated_at", "intent_hint", "second_reader_id"),
    *copies.GROUP_FIELDS,
)


def cases_of(person: Person) -> QuerySet[Case]:
    return QueueScope.of(person).cases()


def unclaimed(now: datetime) -> Q:
    return Q(claim_expires_at=None) | Q(claim_expires_at__lte=now)


def chosen_queues(scope: QueueScope, queue: str) -> Collection[str]:
    """Empty when every queue that the person sees is chosen."""
    if queue == ALL_QUEUES:
        return ()
    return (queue,) if queue else scope.own


def _in_view(cases: QuerySet[Case], view: str, scope: QueueScope) -> QuerySet[Case]:
    match view:
        case "mine":
            return cases.filter(pk__in=scope.own_claim_ids, claimed_by=scope.person)
        case "unclaimed":
            return cases.filter(unclaimed(scope.now))
        case "expiring":
            return cases.filter(due_at__lte=scope.now + EXPIRING_SOON)
        case "escalated":
            return cases.filter(_ESCALATED)
    return cases


def _filtered(scope: QueueScope, selection: Selection) -> QuerySet[Case]:
    wanted = {
        "reason_code": selection.reason,
        "route_reason": selection.route,
        "confidence_level": selection.confidence,
        "intent_hint__iexact": selection.intent,
        "question_key": selection.copies,
    }
    cases = scope.held(selection.application)
    cases = cases.filter(**{lookup: value for lookup, value in wanted.items() if value})
    return search_cases(cases, selection.q) if selection.q else cases


def selected_cases(scope: QueueScope, selection: Selection) -> QuerySet[Case]:
    """Most urgent first."""
    cases = _in_view(_filtered(scope, selection), selection.view, scope)
    if queues := chosen_queues(scope, selection.queue):
        cases = cases.filter(queue__in=queues)
    return (cases.filter(lane=selection.lane) if selection.lane else cases).order_by("due_at", "id")


@dataclass(frozen=True)
class Counts:
    """How many cases pass the filters, for each view and then each queue and lane."""

    scope: QueueScope
    cases: dict[str, Counter[tuple[str, str]]]

    def of(self, selection: Selection, **changes: str) -> int:
        chosen = vars(selection) | changes
        queues = chosen_queues(self.scope, chosen["queue"])
        return sum(
            count
            for (queue, lane), count in self.cases[chosen["view"]].items()
            if chosen["lane"] in ("", lane) and (not queues or queue in queues)
        )

    def with_others(self, selection: Selection) -> int:
        held, free, mine = (self.of(selection, view=view) for view in ("", "unclaimed", "mine"))
        return held - free - mine

    @property
    def queues(self) -> list[str]:
        """The policy's queues, then those that it has dropped and that still hold cases."""
        return list(dict.fromkeys([*self.scope.queues, *sorted(queue for queue, _ in self.cases[""])]))


def count_cases(scope: QueueScope, selection: Selection) -> Counts:
    """Claims are counted apart from the totals, since they are few and change often."""
    cases = _filtered(scope, selection)
    # The index of the queue lacks this column, so it is read only where it can be set.
    escalates = selection.view == "escalated" or any(queue.escalate_after for queue in scope.policy.queues)
    query = cases.values_list("queue", "lane").annotate(
        held=Count("pk"),
        expiring=Count("pk", filter=Q(due_at__lte=scope.now + EXPIRING_SOON)),
        escalated=Count("pk", filter=_ESCALATED) if escalates else Value(0),
    )
    totals = (
        list(query)
        if selection.is_filtered
        else cached_if_large(scope, escalates, lambda: list(query), lambda rows: sum(row[2] for row in rows))
    )
    counts: dict[str, Counter[tuple[str, str]]] = {view: Counter() for view in VIEWS}
    for queue, lane, held, expiring, escalated in totals:
        counts[""][queue, lane] = counts["unclaimed"][queue, lane] = held
        counts["expiring"][queue, lane], counts["escalated"][queue, lane] = expiring, escalated
    holders = {claim.case_id: claim.holder_id for claim in scope.claims} if totals else {}
    claimed = cases.filter(pk__in=holders).values_list("pk", "queue", "lane") if holders else ()
    for pk, queue, lane in claimed:
        counts["unclaimed"][queue, lane] -= 1
        counts["mine"][queue, lane] += holders[pk] == scope.person.pk
    return Counts(scope, counts)


@dataclass(frozen=True)
class QueuePage:
    number: int  # from 1
    rows: list[dict[str, Any]]  # a case's columns, with its number of `copies` and its `holder`
    has_more: bool


def shows_one_row_per_question(scope: QueueScope, selection: Selection) -> bool:
    return copies.groups_copies(scope.policy) and not selection.copies


def _add_copies(rows: list[dict[str, Any]], cases: QuerySet[Case], scope: QueueScope) -> None:
    keys = {row["question_key"] for row in rows} - {""}
    counts = copies.count_copies(cases, keys)
    holders = {claim.group: claim.holder for claim in scope.claims}
    for row in rows:
        if row["question_key"]:
            group = row["application_id"], row["queue"], row["question_key"]
            row |= {"copies": counts.get(group, 1), "holder": holders.get(group, "")}


def queue_page(scope: QueueScope, selection: Selection, number: int) -> QueuePage:
    """A number past the end gives the last page."""
    cases, is_grouped = selected_cases(scope, selection), shows_one_row_per_question(scope, selection)
    listed = copies.most_urgent_copies(cases) if is_grouped else cases
    if number > 1:
        number = max(ceil(listed[: number * PAGE_SIZE].count() / PAGE_SIZE), 1)
    columns = listed.values(*_ROW_COLUMNS, question=Left("text__user_query", 300))
    found = list(columns[(number - 1) * PAGE_SIZE : number * PAGE_SIZE + 1])
    holders = {claim.case_id: claim.holder for claim in scope.claims}
    rows = [{**row, "copies": 1, "holder": holders.get(row["id"], "")} for row in found[:PAGE_SIZE]]
    if is_grouped:
        _add_copies(rows, cases, scope)
    return QueuePage(number, rows, len(found) > PAGE_SIZE)
