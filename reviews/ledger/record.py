"""A case read back from its events, which are the only store of its request and judgments."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

from gate.decision import events
from gate.decision.facts import Facts, restore_facts
from gate.policy import Policy
from gate.request import Request, restore_request
from reviews.errors import Conflict
from reviews.models import Case, Event, EventText

_P = TypeVar("_P", bound=events.Payload, covariant=True)


@dataclass(frozen=True)
class Entry(Generic[_P]):
    """One event. Read its `payload`. `data` and `words` are the stored form, which traces show whole."""

    seq: int
    name: str
    at: datetime
    actor: str
    data: dict[str, Any]
    words: dict[str, Any]  # empty when it had none, or they were erased
    written_as: _P | None = field(default=None, compare=False)  # spares restoring an event just committed

    @cached_property
    def payload(self) -> _P:
        return self.written_as or cast(_P, events.restore_payload(self.name, self.data, self.words))

    @property
    def is_by_person(self) -> bool:
        return self.actor.startswith("person:")

    def withheld(self) -> "Entry[events.Withheld]":
        return Entry(self.seq, self.name, self.at, self.actor, events.Withheld(withheld=True).data, {})


def entries_of(entries: Iterable[Entry[events.Payload]], *kinds: type[_P]) -> list[Entry[_P]]:
    names = [kind.name for kind in kinds]  # compared first, so that no other event's payload is built
    return cast("list[Entry[_P]]", [e for e in entries if e.name in names and isinstance(e.payload, kinds)])


@dataclass(frozen=True)
class Record:
    case: Case
    entries: Sequence[Entry[events.Payload]]

    @property
    def policy(self) -> Policy:
        return self.case.policy_version.policy

    def of(self, *kinds: type[_P]) -> list[Entry[_P]]:
        return entries_of(self.entries, *kinds)

    def payloads(self, kind: type[_P]) -> list[_P]:
        return [entry.payload for entry in self.of(kind)]

    @property
    def start(self) -> events.RunStart:
        return cast(events.RunStart, self.entries[0].payload)

    def request_until(self, seq: int) -> Request:
        """The request with the passages that it had at event `seq`."""
        if self.case.erased_at:
            raise Conflict("erased", "This case's text was erased.")
        evidence = [passage for sent in self.payloads(events.Retrieve) for passage in sent.evidence]
        evidence += [
            p for entry in self.of(events.Observed) if entry.seq <= seq for p in entry.payload.evidence
        ]
        ids = {"request_id": self.start.request_id, "route_reason": self.start.route_reason}
        return restore_request({**ids, **self.start.request, "evidence": evidence})

    @cached_property
    def request(self) -> Request:
        return self.request_until(self.entries[-1].seq)

    @cached_property
    def judgments(self) -> list[Entry[events.FinalDecision]]:
        """Those that the rules made. A decline or a rejected answer is a later STOP, without facts."""
        return self.of(events.FinalDecision)

    @property
    def latest_judgment(self) -> events.Judgment:
        """The one that the case has now, which may be a later STOP."""
        return self.payloads(events.Judgment)[-1]

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.judgments[-1].payload)

    @property
    def verdicts(self) -> list[events.EvidenceJudge]:
        """Each passage's verdict in the last judgment that the rules made."""
        cycle = self.judgments[-1].payload.cycle
        return [verdict for verdict in self.payloads(events.EvidenceJudge) if verdict.cycle == cycle]

    @cached_property
    def pending(self) -> list[Entry[events.FindingsPending]]:
        """Readings that still wait for another person to agree."""
        if not self.case.first_reader_id:
            return []
        since = max((e.seq for e in self.of(events.Observed) if e.payload.restarts_review), default=0)
        return [entry for entry in self.of(events.FindingsPending) if entry.seq > since]

    @cached_property
    def pending_findings(self) -> list[Entry[events.LaterFindings]]:
        """Findings given after the hold, since the last that two people agreed on."""
        findings = self.of(events.LaterFindings)
        since = max((entry.seq for entry in findings if not entry.payload.pending), default=0)
        return [entry for entry in findings if entry.seq > since]

    @cached_property
    def precedent_ids(self) -> list[int]:
        """The precedents that any of its judgments used."""
        return [applied.precedent for applied in self.payloads(events.PrecedentApplied)]

    @property
    def reviewer_reply(self) -> str | None:
        return next((decline.reply for decline in self.payloads(events.Decline)), "") or None


def facts_of(judgment: events.FinalDecision) -> Facts:
    return restore_facts(judgment.facts, judgment.words)


# Composed once, which saves the ORM's time. Each `filter` makes a copy that reads afresh.
_EVENT_ROWS = Event.objects.order_by("case_id", "seq").values_list(
    "case_id", "seq", "name", "at", "actor", "data"
)
_TEXT_ROWS = EventText.objects.values_list("case_id", "seq", "words")


def load_records(cases: Sequence[Case], names: Collection[str] | None = None) -> list[Record]:
    """Two queries for any number of cases. `names` leaves out the events that the caller has no use for."""
    heads = {case.pk: case.event_count for case in cases}
    stored = _EVENT_ROWS.filter(case__in=list(heads))
    rows = list(stored.filter(name__in=names) if names else stored)
    texts = _TEXT_ROWS.filter(case__in=list(heads))
    words = {(case_id, seq): text for case_id, seq, text in texts}
    entries: dict[int, list[Entry[events.Payload]]] = defaultdict(list)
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
