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
def _sample_of(application: str) -> dict[str, Any]:
    return tomllib.loads(sample_text(f"{application}.toml"))


@dataclass(frozen=True)
class Question:
    application: str
    ask: str
    passages: list[str]  # what the retriever found
    answer: str = ""  # the one of them that a careful reader would accept
    found: str = ""  # a passage that the retriever missed, and that a reviewer adds
    quote: str = ""  # the sentence of either that answers
    past: int = 0  # how often it was asked in two weeks
    tuesday: int = 0  # how often in one bad afternoon
    recent: int = 0  # how often in the last hours; these holds are left in the queue
    route: str = "uncertainty_high"
    asks_for_more: str = ""  # a reviewer's request for evidence
    reply: str = ""  # a reviewer's words to the asker
    complaint: str = ""  # the asker's comment with a bad rating
    label: str = ""  # what a spot check finds, if not answerable or unanswerable
    invents: str = ""  # a claim that the application's model sometimes makes up
    request: dict[str, Any] = field(default_factory=dict)

    def passage(self, name: str) -> dict[str, Any]:
        return dict(_sample_of(self.application)["passages"][name])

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
            "evidence": [self.passage(name) for name in self.passages],
        }
        return parse_request(body | self.request)


@dataclass(frozen=True)
class Arrival:
    request_id: str
    at: datetime
    question: Question
    is_recent: bool


def _times(question: Question, now: datetime, dice: random.Random) -> Iterator[tuple[datetime, bool]]:
    for _ in range(question.past):
        yield now - timedelta(hours=dice.uniform(36, 14 * 24)), False
    earlier = now - timedelta(days=2)
    tuesday = (earlier - timedelta(days=(earlier.weekday() - _TUESDAY) % 7)).replace(hour=11, minute=0)
    for _ in range(question.tuesday):
        yield tuesday + timedelta(minutes=dice.uniform(0, 240)), False
    oldest = 7 if question.route == "boundary_risk" else 36  # hours, within the route's deadline
    for _ in range(question.recent):
        yield now - timedelta(hours=dice.uniform(0.3, oldest)), True


def arrivals(now: datetime) -> list[Arrival]:
    """Two weeks of requests, oldest first. The ids never vary, so a run that was cut short can resume."""
    dice = random.Random(2026)
    questions = [Question(name, **item) for name in APPLICATIONS for item in _sample_of(name)["questions"]]
    timed = [(at, recent, question) for question in questions for at, recent in _times(question, now, dice)]
    numbered = [
        Arrival(f"sample-{n:03}", at, question, recent) for n, (at, recent, question) in enumerate(timed, 1)
    ]
    return sorted(numbered, key=lambda arrival: arrival.at)
