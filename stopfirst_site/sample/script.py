"""The sample questions, and when each is asked."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from importlib.resources import files
from typing import Any

from gate.request import Request, parse_request

_TUESDAY = 1
_CONTEXTS = {
    "hr-assistant": ("employee", {"country": "US", "channel": "internal"}),
    "returns-chat": ("customer", {"country": "US", "channel": "public"}),
    "it-helpdesk": ("employee", {"country": "US", "channel": "internal"}),
}
APPLICATIONS = tuple(_CONTEXTS)


def sample_text(name: str) -> str:
    return files("stopfirst_site.sample").joinpath(name).read_text(encoding="utf-8")


@cache
def sample_passages() -> dict[str, dict[str, Any]]:
    return tomllib.loads(sample_text("passages.toml"))


@dataclass(frozen=True)
class Question:
    application: str
    ask: str
    passages: list[str]
    answers: list[str] = field(default_factory=list)
    past: int = 0
    tuesday: int = 0
    today: bool = False
    route: str = "uncertainty_high"
    found: str = ""
    asks_for_more: str = ""
    label: str = ""
    invents: str = ""
    request: dict[str, Any] = field(default_factory=dict)

    def evidence_id(self, passage: str) -> str:
        return f"E{self.passages.index(passage) + 1}"

    def as_request(self, request_id: str) -> Request:
        role, context = _CONTEXTS[self.application]
        body = {
            "request_id": request_id,
            "user_query": self.ask,
            "route_reason": self.route,
            "permission_to_answer": True,
            "requester": {"id": f"sample-{role}", "role": role},
            "context_stub": context,
            "intent_hint": self.application.partition("-")[0],
            "evidence": [sample_passages()[name] for name in self.passages],
        }
        return parse_request(body | self.request)


@dataclass(frozen=True)
class Arrival:
    request_id: str
    at: datetime
    question: Question
    is_today: bool


def _times(question: Question, now: datetime, dice: random.Random) -> Iterator[tuple[datetime, bool]]:
    for _ in range(question.past):
        yield now - timedelta(hours=dice.uniform(10, 14 * 24)), False
    earlier = now - timedelta(days=2)
    tuesday = (earlier - timedelta(days=(earlier.weekday() - _TUESDAY) % 7)).replace(hour=11, minute=0)
    for _ in range(question.tuesday):
        yield tuesday + timedelta(minutes=dice.uniform(0, 240)), False
    if question.today:
        yield now - timedelta(minutes=dice.uniform(20, 420)), True


def arrivals(now: datetime) -> list[Arrival]:
    """Two weeks of requests, oldest first. The ids never vary, so a run that was cut short can resume."""
    dice = random.Random(2026)
    listed = tomllib.loads(sample_text("questions.toml"))
    questions = [
        Question(application, **item) for application in APPLICATIONS for item in listed[application]
    ]
    timed = [(at, today, question) for question in questions for at, today in _times(question, now, dice)]
    numbered = [
        Arrival(f"sample-{n:03}", at, question, today) for n, (at, today, question) in enumerate(timed, 1)
    ]
    return sorted(numbered, key=lambda arrival: arrival.at)
