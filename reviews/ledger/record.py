"""A case read back from its events, which are the only store of its request and judgments."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from gate.decision.events import EventName
from gate.decision.facts import Facts, restore_facts
from gate.policy import Policy
from gate.request import Request, restore_request
from reviews.errors import Conflict
from reviews.models import Case, Event, EventText


@dataclass(frozen=True, slots=True)
class Entry:
    """One event. `words` is empty when it had none, or they were erased."""

    seq: int
    name: str
    at: datetime
    actor: str
    data: dict[str, Any]
    words: dict[str, Any]

    @property
    def is_by_person(self) -> bool:
        return self.actor.startswith("person:")


@dataclass(frozen=True)
class Record:
    case: Case
    entries: Sequence[Entry]

    @property
    def policy(self) -> Policy:
        return self.case.policy_version.policy

    def named(self, *names: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.name in names]

    def request_until(self, seq: int) -> Request:
        """The request with the passages that it had at event `seq`."""
        if self.case.erased_at:
            raise Conflict("erased", "This case's text was erased.")
        start = self.entries[0]
        added = [entry for entry in self.named(EventName.RETRIEVE, EventName.OBSERVATION) if entry.seq <= seq]
        evidence = [passage for entry in added for passage in entry.words.get("evidence", ())]
        ids = {key: start.data[key] for key in ("request_id", "route_reason")}
        return restore_request({**ids, **start.words, "evidence": evidence})

    @cached_property
    def request(self) -> Request:
        return self.request_until(self.entries[-1].seq)

    @cached_property
    def judgments(self) -> list[Entry]:
        """Those that the rules made. A decline or a rejected answer is a later STOP, without facts."""
        return [entry for entry in self.named(EventName.FINAL_DECISION) if "facts" in entry.data]

    def facts_of(self, judgment: Entry) -> Facts:
        return restore_facts(judgment.data["facts"], judgment.words)

    @cached_property
    def facts(self) -> Facts:
        return self.facts_of(self.judgments[-1])

    def verdicts_of(self, judgment: Entry) -> list[Entry]:
        return [
            entry
            for entry in self.named(EventName.EVIDENCE_JUDGE)
            if entry.data["cycle"] == judgment.data["cycle"]
        ]

    @cached_property
    def pending(self) -> list[Entry]:
        """Readings that still wait for another person to agree."""
        if not self.case.first_reader_id:
            return []
        observations = self.named(EventName.OBSERVATION)
        since = max((entry.seq for entry in observations if entry.data["restarts_review"]), default=0)
        return [entry for entry in self.named(EventName.FINDINGS_PENDING) if entry.seq > since]

    @cached_property
    def pending_findings(self) -> list[Entry]:
        """Findings given after the hold, since the last that two people agreed on."""
        findings = self.named(EventName.FINDINGS)
        since = max((entry.seq for entry in findings if not entry.data["pending"]), default=0)
        return [entry for entry in findings if entry.seq > since]

    @cached_property
    def precedent_ids(self) -> list[int]:
        """The precedents that any of its judgments used."""
        return [entry.data["precedent"] for entry in self.named(EventName.PRECEDENT_APPLIED)]

    @property
    def reviewer_reply(self) -> str | None:
        return next((entry.words.get("reply") for entry in self.named(EventName.DECLINE)), None)


def load_records(cases: Sequence[Case], names: Collection[str] | None = None) -> list[Record]:
    """Two queries for any number of cases. `names` leaves out the events that the caller has no use for."""
    heads = {case.pk: case.event_count for case in cases}
    events = Event.objects.filter(case__in=list(heads)).order_by("case_id", "seq")
    events = events.filter(name__in=names) if names else events
    rows = list(events.values_list("case_id", "seq", "name", "at", "actor", "data"))
    texts = EventText.objects.filter(case__in=list(heads)).values_list("case_id", "seq", "words")
    words = {(case_id, seq): text for case_id, seq, text in texts}
    entries = defaultdict(list)
    for case_id, seq, name, at, actor, data in rows:
        # Events committed since the case row was read belong to a later view of it.
        if seq <= heads[case_id]:
            text = words.get((case_id, seq))
            entries[case_id].append(
                Entry(seq, name, at, actor, json.loads(data), json.loads(text) if text else {})
            )
    return [Record(case, entries[case.pk]) for case in cases]


def load_record(case: Case) -> Record:
    return load_records([case])[0]
