"""Checks cases against their own events, a window of ids at a time."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import Exists, Max, Min, OuterRef

from gate.fields import format_time
from reviews.ledger.append import digest_of_policy
from reviews.ledger.audit import StoredEvent, chain_fault, stated_by, text_faults
from reviews.ledger.chain import digest_words
from reviews.ledger.problems import Problem
from reviews.models import Application, Case, CaseText, Event, EventText, PendingSeal, PolicyVersion
from reviews.models.checkpoints import SealedCase
from reviews.search import fold

WINDOW = 200
_COLUMNS = (
    "queue",
    *("request_id", "route_reason", "state", "judgment", "reason_code", "cycle", "confidence_level"),
    *("terminal_reason", "fail_class", "fail_reason", "first_judgment", "first_reason_code", "legal_hold"),
    *("created_at", "expires_at", "consumed_at", "closed_at", "erased_at", "event_count", "head_hash"),
)


def last_case_id() -> int:
    """Rows that outlive their case count too."""
    return max(
        Case.objects.aggregate(id=Max("pk"))["id"] or 0,
        Event.objects.aggregate(id=Max("case"))["id"] or 0,
        PendingSeal.objects.aggregate(id=Max("case"))["id"] or 0,
    )


def first_case_id(after: int | None = None) -> int | None:
    """Skips gaps, which a failed insert leaves on PostgreSQL."""
    cases = Case.objects.all() if after is None else Case.objects.filter(pk__gt=after)
    events = Event.objects.all() if after is None else Event.objects.filter(case__gt=after)
    found = (cases.aggregate(id=Min("pk"))["id"], events.aggregate(id=Min("case"))["id"])
    return min((each for each in found if each is not None), default=None)


def _plain(value: object) -> object:
    return format_time(value) if isinstance(value, datetime) else None if value == "" else value


class CaseWindow:
    """The rows of the cases with ids from `first` to `last`. Read it inside a snapshot."""

    def __init__(self, first: int, last: int) -> None:
        within = {"case__gte": first, "case__lte": last}
        extras = ("pk", "trace_id", "application", "policy_version", "intent_hint")
        rows = Case.objects.filter(pk__range=(first, last)).values(*extras, *_COLUMNS)
        self.cases: dict[int, dict[str, Any]] = {row["pk"]: row for row in rows}
        self.applications = dict(Application.objects.values_list("pk", "name"))
        versions = PolicyVersion.objects.filter(pk__in={row["policy_version"] for row in rows})
        self.policies = {version.pk: digest_of_policy(version) for version in versions}

        self.events: dict[int, list[StoredEvent]] = defaultdict(list)
        events = Event.objects.filter(**within).order_by("case_id", "seq")
        for case_id, *columns in events.values_list("case", *StoredEvent._fields):
            self.events[case_id].append(StoredEvent(*columns))

        # Passages can run to megabytes, so only their digests are kept.
        self.digests: dict[int, dict[int, str]] = defaultdict(dict)
        self.openings: dict[int, str] = {}
        texts = EventText.objects.filter(**within).values_list("case", "seq", "salt", "words")
        for case_id, seq, salt, words in texts.iterator(chunk_size=50):
            self.digests[case_id][seq] = digest_words(salt, words)
            if seq == 1:
                self.openings[case_id] = words

        listed = CaseText.objects.filter(**within).values_list("case", "user_query", "search_text")
        self.listed = {case_id: (query, searched) for case_id, query, searched in listed}
        self.sealed = dict(SealedCase.objects.filter(**within).values_list("case", "seq"))
        self.pending: dict[int, list[PendingSeal]] = defaultdict(list)
        for head in PendingSeal.objects.filter(**within):
            self.pending[head.case_id].append(head)

    def problems(self) -> Iterator[Problem]:
        for pk, row in self.cases.items():
            try:
                faults = list(self._faults(row))
            except (ValueError, LookupError, TypeError):
                faults = ["its events are not those of a case"]
            if faults:
                application, request_id = self._recorded_names(pk)
                application = application or self.applications.get(row["application"], "")
                for fault in faults:
                    yield Problem(
                        "case", request_id or row["request_id"], fault, application, str(row["trace_id"])
                    )
        for pk in self.events.keys() - self.cases.keys():
            application, request_id = self._recorded_names(pk)
            yield Problem(
                "case", request_id or f"in row {pk}", "it was removed, but not its events", application
            )

    def _recorded_names(self, pk: int) -> tuple[str, str]:
        """The names in the first event, since those in the row may be what was edited."""
        row = self.cases.get(pk)
        try:
            if row and chain_fault(str(row["trace_id"]), self.events[pk][:1]):
                return "", ""
            opening = json.loads(self.events[pk][0].data)
            return str(opening["application"]), str(opening["request_id"])
        except (ValueError, LookupError, TypeError):
            return "", ""

    def _faults(self, row: dict[str, Any]) -> Iterator[str]:
        pk = row["pk"]
        events = self.events[pk]
        if broken := chain_fault(str(row["trace_id"]), events):
            yield broken
            return
        if isinstance(row["event_count"], int) and len(events) < row["event_count"]:
            yield f"its events after event {len(events)} were removed"
            return
        stated = stated_by(events)
        found = {name: _plain(row[name]) for name in _COLUMNS}
        found |= {"application": self.applications.get(row["application"])}
        found |= {"policy_version": f"v{row['policy_version']}"}
        for name, value in found.items():
            if value != stated[name]:
                yield f"its row has {name} = {value}, but its events say {stated[name]}"
        if stated["policy_digest"] not in (None, self.policies.get(row["policy_version"])):
            yield f"policy {found['policy_version']} is not the one that it was judged under"
        yield from self._seal_faults(pk, events)
        if altered := list(text_faults(events, self.digests[pk])):
            yield from altered
        else:
            yield from self._listing_faults(row, stated)

    def _seal_faults(self, pk: int, events: list[StoredEvent]) -> Iterator[str]:
        for head in self.pending[pk]:
            if not 1 <= head.seq <= len(events) or events[head.seq - 1].hash != head.hash:
                yield f"its chain was rewritten or cut at or before event {head.seq}"
                return
        covered = max([self.sealed.get(pk, 0), *(head.seq for head in self.pending[pk])])
        if covered < len(events):
            yield f"its events from event {covered + 1} on are neither sealed nor waiting to be"

    def _listing_faults(self, row: dict[str, Any], stated: dict[str, Any]) -> Iterator[str]:
        """Lists and search read copies of the question, which must say what the first event does."""
        listed = self.listed.get(row["pk"])
        if stated["erased_at"]:
            if listed or row["intent_hint"]:
                yield "it can still be searched, though it was erased"
            return
        asked = json.loads(self.openings[row["pk"]])
        query = asked["user_query"]
        searched = fold(f"{stated['request_id']} {query} {asked.get('standalone_query') or ''}")
        if listed != (query, searched):
            yield f"its question, as lists and search have it, was {'edited' if listed else 'removed'}"
        if row["intent_hint"] != (asked.get("intent_hint") or ""):
            yield "its intent_hint was edited"


def unreadable_case(pk: int) -> Problem:
    request_id = Case.objects.filter(pk=pk).values_list("request_id", flat=True).first()
    return Problem(
        "case", str(request_id or f"in row {pk}"), "one of its rows holds a value of the wrong type"
    )


def removed_before_sealing() -> Iterator[Problem]:
    orphans = PendingSeal.objects.filter(~Exists(Case.objects.filter(pk=OuterRef("case"))))
    for request_id in orphans.values_list("request_id", flat=True).distinct().iterator():
        yield Problem("case", request_id, "it was removed before it was sealed")
