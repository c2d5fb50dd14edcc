"""What the client sends and returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Generic, Literal, Self, TypeVar

from gate.client.errors import GateError
from gate.fields import read_time
from gate.request import Passage

T = TypeVar("T")

Evidence = Sequence[str | Mapping[str, Any] | Passage]
Action = Literal["generate_answer", "expand_retrieval", "other"]
Rating = Literal["good", "bad"]

_NO_LONGER_OPEN = "This question was closed without an answer. Please ask it again."


@dataclass(frozen=True, slots=True)
class Case:
    """`judgment` is what the gate said, and `state` whether that can still be used. `raw` is the reply."""

    request_id: str
    trace_id: str
    judgment: Literal["STOP", "HOLD", "ALLOW"]
    state: str
    reason_code: str
    rationale: str
    user_message: str
    cycle: int
    raw: dict[str, Any] = field(repr=False, compare=False)
    confidence_level: str | None = None
    next_step: Any = None
    guidance: Sequence[Mapping[str, str]] = field(default=(), repr=False)
    evidence: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    policy_version: str | None = None
    created_at: datetime | None = None
    expires_at: datetime | None = None
    closed_at: datetime | None = None
    terminal_reason: str | None = None
    fail_class: str | None = None
    fail_reason: str | None = None
    answer: str | None = None
    queue: str | None = None
    precedents: Sequence[int] = field(default_factory=list)
    reviewer_reply: str | None = None

    @classmethod
    def from_reply(cls, reply: Any) -> Self:
        """Fields that a later server adds stay in `raw`."""
        try:
            known = {f.name: reply[f.name] for f in fields(cls) if reply.get(f.name) is not None}
            times = {name: read_time(value, name) for name, value in known.items() if name.endswith("_at")}
            known.update(times, raw=reply)
            return cls(**known)
        except (AttributeError, TypeError, ValueError):
            raise GateError("The reply is not a Stop-First case; check the gate's address") from None


@dataclass(frozen=True, slots=True)
class Outcome(Generic[T]):
    """`allowed` is true only if this call spent the ALLOW and no check of the answer then failed.

    `answer` is what the generator returned or, where the policy checks answers, the gate's verified text.
    """

    case: Case
    allowed: bool = False
    passages: tuple[Passage, ...] = ()
    proof_packet: Mapping[str, Any] | None = None
    answer: T | str | None = None
    action: Action = "generate_answer"

    @property
    def held(self) -> bool:
        return self.case.state == "HELD"

    @property
    def needs_generation(self) -> bool:
        """False when not allowed, when consumed for another action, and when the gate wrote the answer."""
        return self.allowed and self.action == "generate_answer" and self.case.answer is None

    @property
    def needs_checking(self) -> bool:
        return self.case.state == "ANSWERING"

    @property
    def message(self) -> str:
        """Safe to show the asker in place of an answer: a reviewer's reply, or the policy's wording."""
        spent = self.needs_checking or self.case.terminal_reason == "downstream_action"
        if spent and not self.allowed:
            return _NO_LONGER_OPEN
        return self.case.reviewer_reply or self.case.user_message


@dataclass(frozen=True, slots=True)
class WebhookEvent:
    """A delivery, which may repeat with the same `id`. Only the type `case.left_hold` has a `request_id`."""

    id: str
    type: str
    timestamp: datetime
    data: Mapping[str, Any]

    @property
    def request_id(self) -> str:
        return str(self.data["request_id"])
