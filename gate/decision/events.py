"""Every event of a trace: its name, its payload and who may see it.

A payload has two parts. `data` is hashed into the ledger for good. `words` holds what users wrote, so it
is stored apart and can be erased, after which it reads as empty. A field that is left at its default is
not stored. A field that is added to an event needs a default, which older events then read as.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, fields
from enum import StrEnum
from functools import cache
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    TypedDict,
    TypeVar,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
)

from gate.decision.readings import Span
from gate.request import RequestFields

_T = TypeVar("_T")
Words = Annotated[_T, "words"]
Json = Mapping[str, Any]

# Applications are shown neither of these keys, in either part.
STAFF_KEYS = ("note", "staff")


class EventName(StrEnum):
    RUN_START = "RUN_START"
    RETRIEVE = "RETRIEVE"
    PRECEDENT_APPLIED = "PRECEDENT_APPLIED"
    EVIDENCE_JUDGE = "EVIDENCE_JUDGE"
    ANSWER_CANDIDATES = "ANSWER_CANDIDATES"
    FINAL_DECISION = "FINAL_DECISION"
    OBSERVATION = "OBSERVATION"
    FINDINGS_PENDING = "FINDINGS_PENDING"
    CLAIM = "CLAIM"
    RELEASE = "RELEASE"
    HAND_OVER = "HAND_OVER"
    COMMENT = "COMMENT"
    MOVE = "MOVE"
    ESCALATE = "ESCALATE"
    DECLINE = "DECLINE"
    MANUAL_CLOSE = "MANUAL_CLOSE"
    WITHDRAW = "WITHDRAW"
    EXPIRE = "EXPIRE"
    CONSUME = "CONSUME"
    ANSWER_CHECK = "ANSWER_CHECK"
    RUN_END = "RUN_END"
    RECEIPT = "RECEIPT"
    FEEDBACK = "FEEDBACK"
    FINDINGS = "FINDINGS"
    LEGAL_HOLD = "LEGAL_HOLD"
    ERASE = "ERASE"


# The gate is the actor of these, whoever caused the judgment.
BY_THE_GATE = frozenset(
    {
        EventName.PRECEDENT_APPLIED,
        EventName.EVIDENCE_JUDGE,
        EventName.ANSWER_CANDIDATES,
        EventName.FINAL_DECISION,
        EventName.RUN_END,
    }
)
# These are left out of an application's view of a trace.
STAFF_ONLY = frozenset({EventName.FINDINGS_PENDING, EventName.LEGAL_HOLD})


def _holds_words(field: Field[Any]) -> bool:
    return get_origin(field.type) is Annotated


@cache
def _stored_fields(payload: type, *, words: bool) -> list[tuple[str, object]]:
    return [(f.name, f.default) for f in fields(payload) if _holds_words(f) == words]


def _empty_value(annotation: Any) -> Any:
    """What erased words of this type read as. An optional type gives None."""
    kind = get_origin(annotation) or annotation
    empties: dict[type, Any] = {str: "", Sequence: (), Mapping: {}}
    return next((empty for base, empty in empties.items() if issubclass(kind, base)), None)


@cache
def _defaults_for_reading(payload: type) -> dict[str, Any]:
    """Each field's value when it is not stored. It is MISSING for data that every such event has."""
    return {
        f.name: _empty_value(get_args(f.type)[0]) if f.default is MISSING and _holds_words(f) else f.default
        for f in fields(payload)
    }


_PAYLOAD_TYPES: dict[str, type["Payload"]] = {}


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Payload:
    """The base of the events' payloads. Each subclass is a frozen dataclass."""

    name: ClassVar[EventName]

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)
        if "name" in vars(cls):
            _PAYLOAD_TYPES[cls.name] = cls

    @classmethod
    def restore(cls, data: Json, words: Json) -> Self:
        """The inverse of `data` and `words`. What the ledger adds to `data` is left out."""
        stored, payload = {**data, **words}, cast(type, cls)
        values = {key: stored.get(key, default) for key, default in _defaults_for_reading(payload).items()}
        return cls(
            **{k: tuple(v) if isinstance(v, list) else v for k, v in values.items() if v is not MISSING}
        )

    def _part(self, *, words: bool) -> dict[str, Any]:
        payload: type = type(self)
        stored = _stored_fields(payload, words=words)
        return {key: value for key, default in stored if (value := getattr(self, key)) != default}

    @property
    def data(self) -> dict[str, Any]:
        return self._part(words=False)

    @property
    def words(self) -> dict[str, Any]:
        return self._part(words=True)


class Withheld(Payload):
    """Stands in for findings that the reader may not see yet. It is never stored."""

    withheld: Literal[True]


class Unknown(Payload):
    """Stands in for an event that only a later release knows."""


class StatedRequest(RequestFields, total=False):
    user_query: str


class RunStart(Payload):
    name = EventName.RUN_START
    request_id: str
    route_reason: str
    application: str = ""
    queue: str = ""
    request: Words[StatedRequest]  # its other fields, without the passages

    @classmethod
    def restore(cls, data: Json, words: Json) -> Self:
        return super().restore(data, {"request": words})

    @property
    def words(self) -> dict[str, Any]:
        return dict(self.request)


class Retrieve(Payload):
    name = EventName.RETRIEVE
    count: int
    evidence: Words[Sequence[Json]]


class PrecedentOrigin(TypedDict):
    made_by: Sequence[str]  # the reviewers
    made_in: str  # their case's trace id


class PrecedentApplied(Payload):
    name = EventName.PRECEDENT_APPLIED
    cycle: int
    precedent: int
    evidence_ids: Sequence[str]
    verdict: str | None
    settles: str | None
    match: Literal["same", "similar"]
    kept: bool
    made_at: str | None
    staff: PrecedentOrigin


class EvidenceJudge(Payload):
    name = EventName.EVIDENCE_JUDGE
    cycle: int
    evidence_id: str
    verdict: str
    reason: str
    signals: Mapping[str, float | None]
    span: Span | None
    by_person: bool
    precedents: tuple[int, ...] = ()
    withdrawn: bool = False
    quote: Words[str | None] = None


class AnswerCandidates(Payload):
    name = EventName.ANSWER_CANDIDATES
    cycle: int
    accepted: Sequence[str]
    uncertain: Sequence[str]


class Judgment(Payload):
    """Every one is either a `FinalDecision` or a `LaterStop`."""

    name = EventName.FINAL_DECISION
    cycle: int
    judgment: str
    reason_code: str
    confidence_level: str
    policy_version: str
    fail_class: str | None
    fail_reason: str | None
    rationale: Words[str]


class FinalDecision(Judgment):
    """A judgment that the rules made, with all that a replay needs."""

    rule: int  # the number of the rule that decided
    rules: tuple[str, ...] = ()  # the rules that ran, in the order of `proof`; the first release stored none
    precedents: tuple[int, ...] = ()
    original_code: str | None
    duration_ms: float | None
    facts: Json
    next_step: Words[str | None]
    proof: Words[Sequence[str]]
    scope_notes: Words[Mapping[str, str]]
    evidence_request: Words[str | None]


class LaterStop(Judgment):
    """A STOP that no rule made: a decline, or a rejected answer."""


class Observed(Payload):
    name = EventName.OBSERVATION
    cycle: int
    added: Sequence[str]
    restarts_review: bool
    agreed: bool
    findings: Json | None = None
    remember: bool = True
    keep_evidence: bool = False
    precedents: tuple[int, ...] = ()  # new precedents that caused this observation
    withdrawn: tuple[str, ...] = ()  # passages whose withdrawal caused it
    judge_of_policy: str = ""  # a later policy version whose judge read in place of the case's own
    evidence: Words[tuple[Json, ...]] = ()
    request_evidence: Words[str | None] = None
    note: Words[str] = ""


class FindingsPending(Payload):
    name = EventName.FINDINGS_PENDING
    findings: Json
    remember: bool = True
    keep_evidence: bool = False
    note: Words[str] = ""


class Claim(Payload):
    name = EventName.CLAIM


class Release(Payload):
    name = EventName.RELEASE
    why: str
    note: Words[str] = ""


class HandOver(Payload):
    name = EventName.HAND_OVER
    staff: Mapping[Literal["to"], str]
    note: Words[str] = ""


class Comment(Payload):
    name = EventName.COMMENT
    note: Words[str]


class Move(Payload):
    name = EventName.MOVE
    was: str
    queue: str
    note: Words[str]


class Escalate(Payload):
    name = EventName.ESCALATE
    queue: str


class Decline(Payload):
    name = EventName.DECLINE
    note: Words[str]
    reply: Words[str] = ""


class ManualClose(Payload):
    name = EventName.MANUAL_CLOSE
    why: Literal["", "passage_withdrawn", "precedent_retired"] = ""
    note: Words[str]


class Withdraw(Payload):
    name = EventName.WITHDRAW


class Expire(Payload):
    name = EventName.EXPIRE
    was: str
    swept_at: str


class Consume(Payload):
    name = EventName.CONSUME
    action: str
    idempotency_digest: str | None


class AnswerCheck(Payload):
    name = EventName.ANSWER_CHECK
    format_version: int
    outcome: str
    fail_class: str | None
    fail_reason: str | None
    support_ratio: float | None
    utilization: float | None
    final_judge: str
    generated_by: str | None
    checks: Sequence[Json]
    rationale: Words[str]
    staff: Words[Json]
    answer: Words[str | None] = None


class RunEnd(Payload):
    name = EventName.RUN_END
    state: str
    terminal_reason: str


class Receipt(Payload):
    name = EventName.RECEIPT
    verified: Literal[False]
    status: Literal["unverified"]
    text: Words[str]
    model: Words[str | None] = None


class Feedback(Payload):
    name = EventName.FEEDBACK
    rating: str
    comment: Words[str] = ""


class StatedFindings(TypedDict):
    findings: Json
    keep: Sequence[str]  # the ids of the passages to keep


class LaterFindings(Payload):
    """A person's findings on a case that is not held. They change nothing in it."""

    name = EventName.FINDINGS
    precedents: Sequence[int]  # those that they made
    pending: bool  # they wait for a second person
    staff: StatedFindings
    evidence: Words[tuple[Json, ...]] = ()
    note: Words[str] = ""


class LegalHold(Payload):
    name = EventName.LEGAL_HOLD
    held: bool
    note: Words[str] = ""


class Erase(Payload):
    name = EventName.ERASE
    why: str


def restore_payload(name: str, data: Json, words: Json) -> Payload:
    kind = Withheld if "withheld" in data else _PAYLOAD_TYPES.get(name, Unknown)
    if kind is Judgment:
        kind = FinalDecision if "facts" in data else LaterStop
    return kind.restore(data, words)
