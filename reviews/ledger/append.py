"""Turns new events into chained rows."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from gate.decision.events import Payload
from gate.fields import format_time
from reviews.db.rows import insert_values
from reviews.errors import Conflict
from reviews.ledger.chain import LEDGER_FORMAT, canonical_json, digest_words, hash_event
from reviews.ledger.record import Entry
from reviews.ledger.statements import digest_policy
from reviews.models import Case, Event, EventText, PendingSeal, PolicyVersion
from reviews.models.analytics import ChangedCase


def digest_of_policy(version: PolicyVersion) -> str:
    return digest_policy(
        text=version.text,
        author=version.author,
        note=version.note,
        created_at=format_time(version.created_at),
    )


def case_status(case: Case) -> dict[str, Any]:
    """The last event of each commit carries this, so that a case row can be checked against its events."""
    return {
        "state": case.state,
        "judgment": case.judgment,
        "reason_code": case.reason_code,
        "cycle": case.cycle,
        "terminal_reason": case.terminal_reason or None,
        "expires_at": case.expires_at and format_time(case.expires_at),
        "closed_at": case.closed_at and format_time(case.closed_at),
    }


# A row's case and its other columns. A new case has no id until after its events are chained.
_CaseRow = tuple[Case, dict[str, Any]]


@dataclass
class Batch:
    """Rows for any number of cases, written with one statement a table."""

    events: list[_CaseRow] = field(default_factory=list)
    texts: list[_CaseRow] = field(default_factory=list)
    heads: list[_CaseRow] = field(default_factory=list)

    def add(self, case: Case, events: Sequence[tuple[str, Payload]], at: datetime) -> list[Entry[Payload]]:
        """Chain (actor, event) pairs onto the case, and move its head."""
        entries = []
        last_seq, trace_id = case.event_count + len(events), str(case.trace_id)
        for seq, (actor, event) in enumerate(events, case.event_count + 1):
            words = event.words
            data = event.data | {"case": case_status(case)} if seq == last_seq else event.data
            if seq == 1:
                data = data | {"policy_digest": digest_of_policy(case.policy_version)}
            hashed: dict[str, Any] = {"seq": seq, "name": event.name, "at": at, "actor": actor}
            hashed |= {"data": canonical_json(data), "words_digest": self._add_words(case, seq, words)}
            case.head_hash = hash_event(previous=case.head_hash, trace_id=trace_id, **hashed)
            self.events.append((case, hashed | {"format_version": LEDGER_FORMAT, "hash": case.head_hash}))
            entries.append(Entry(seq, event.name, at, actor, data, words, written_as=event))
        case.event_count = last_seq
        self.heads.append((case, {"request_id": case.request_id, "seq": last_seq, "hash": case.head_hash}))
        return entries

    def _add_words(self, case: Case, seq: int, words: dict[str, Any]) -> str:
        """Returns the salted digest that the event holds in their place."""
        if not words:
            return ""
        if case.erased_at:
            raise Conflict("erased", "This case's text was erased, so no more text can be added to it.")
        salt, text = secrets.token_hex(16), canonical_json(words)
        self.texts.append((case, {"seq": seq, "salt": salt, "words": text}))
        return digest_words(salt, text)

    def write(self) -> None:
        for model, rows in ((Event, self.events), (EventText, self.texts), (PendingSeal, self.heads)):
            insert_values(model, (columns | {"case_id": case.pk} for case, columns in rows))
        insert_values(ChangedCase, ({"case_id": case.pk} for case, _ in self.heads))
