"""A scripted past around the end of daylight saving in New York (1 November 2026, 06:00 UTC)."""

import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from gate.answers import AnswerResult
from gate.request import ROUTE_REASONS, parse_request
from reviews import clock
from reviews.analytics.packing import pack_everything
from reviews.lifecycle.answer_outcome import record_outcome
from reviews.lifecycle.close import decline_case, withdraw_case
from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.observe import review_case
from reviews.lifecycle.submit import submit_request
from reviews.models import Case
from tests.support.fixtures import ACTOR, make_application, make_person, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE
from tests.support.samples import QUESTION, request_body

NOW = datetime(2026, 11, 3, 12, 0, 30, tzinfo=UTC)
CLOCK_CHANGE = datetime(2026, 11, 1, 6, tzinfo=UTC)
HOLD_TIMEOUT = timedelta(hours=30)
WIFI, MILEAGE = "What is the guest wifi password?", "What is the mileage rate?"


@dataclass(frozen=True)
class Fate:
    """What a script's case must come to, as a person would work it out from the rules."""

    judgment: str
    reason: str
    ending: str
    first: str = ""
    first_reason: str = ""
    hold: str = ""
    held_for: timedelta | None = None
    review: str = ""
    question: str = ""
    conflicting: tuple = ()
    fail_reason: str = ""
    support: str = ""
    utilization: str = ""
    case: Case | None = None

    @property
    def arrived(self):
        return self.case.created_at

    def was_held_at(self, moment):
        left = self.arrived + self.held_for if self.held_for is not None else None
        return bool(self.hold) and self.arrived < moment and (left is None or left >= moment)


def _passage(text, source):
    return {"text": text, "source": source}


def _stop(reason, **more):
    return Fate("STOP", f"STOP.{reason}", "Stopped", **more)


def _allow(**more):
    return Fate("ALLOW", "ALLOW.SUFFICIENT_EVIDENCE", "Used", **more)


def _held(first_reason, hold, minutes, fate):
    return replace(
        fate, first="HOLD", first_reason=first_reason, hold=hold, held_for=timedelta(minutes=minutes)
    )


def _consume(case, person, action="other"):
    consume_allow(case=case, application=case.application, data={"action": action})


def _answer(*result, **figures):
    def act(case, person):
        _consume(case, person, "generate_answer")
        record_outcome(case=case, actor=ACTOR, result=AnswerResult(*result, **figures))

    return act


def _review(**verdicts):
    def act(case, person):
        if review_case(case=case, person=person, data={"cycle": 1, "verdicts": verdicts}).case.is_open:
            _consume(case, person)

    return act


def _decline(case, person):
    decline_case(case=case, person=person, note="Not ours.")


def _withdraw(case, person):
    withdraw_case(case=case, application=case.application)


_UNSURE, _MORE, _DOWN = "REVIEW.LOW_CONFIDENCE", "HOLD.INSUFFICIENT_EVIDENCE", "HOLD.JUDGE_UNAVAILABLE"
_ALLOWED = {"first": "ALLOW", "first_reason": "ALLOW.SUFFICIENT_EVIDENCE"}
_DECLINED = Fate(
    "STOP", "STOP.REVIEWER_DECLINED", "Declined, closed or withdrawn", review="Judge not reversed"
)
_PARKING = [_passage(OFF_TOPIC, "parking.md")]
_RIVALS = [_passage("It is $25. [answers 25]", "old.pdf"), _passage("It is $40. [answers 40]", "new.pdf")]
# The request's fields, what is done with its case, and its fate.
SCRIPTS = (
    ({}, _consume, _allow()),
    ({"permission_to_answer": False}, None, _stop("PERMISSION_MISSING")),
    ({"is_decision_request": True}, None, _stop("DECISION_AUTOMATION_BLOCKED")),
    ({"evidence": [], "user_query": MILEAGE}, None, _stop("EVIDENCE_MISSING", question=MILEAGE)),
    *(
        (
            {"evidence": _PARKING, "user_query": wording},
            None,
            _stop("NO_ACCEPTABLE_EVIDENCE", question=WIFI),
        )
        for wording in (WIFI, WIFI, "What is the office guest wifi password?")
    ),
    ({"evidence": _RIVALS}, None, _stop("CONFLICTING_EVIDENCE", conflicting=("old.pdf", "new.pdf"))),
    (
        {"evidence": ["[crash]"], "on_hold": "stop"},
        None,
        Fate("Judge outage", "STOP.JUDGE_UNAVAILABLE", "Stopped"),
    ),
    ({"evidence": ["[crash]"]}, None, Fate("Judge outage", _DOWN, "", hold="open")),
    ({"evidence": [UNSURE]}, None, Fate("HOLD", _UNSURE, "", hold="open")),
    (
        {"evidence": [POINTS]},
        _withdraw,
        _held(_MORE, "Closed or withdrawn", 5, Fate("HOLD", _MORE, "Declined, closed or withdrawn")),
    ),
    ({"evidence": [UNSURE]}, _decline, _held(_UNSURE, "Declined", 4.99, _DECLINED)),
    (
        {"evidence": [UNSURE]},
        _review(E1="ACCEPT"),
        _held(_UNSURE, "Allowed", 45, _allow(review="Judge not reversed")),
    ),
    (
        {"evidence": [UNSURE, *_PARKING]},
        _review(E1="REJECT", E2="ACCEPT"),
        _held(_UNSURE, "Allowed", 120, _allow(review="Judge reversed")),
    ),
    (
        {"evidence": [_passage(UNSURE, "faq.md")]},
        _review(E1="REJECT"),
        _held(
            _UNSURE,
            "Stopped",
            45,
            _stop("NO_ACCEPTABLE_EVIDENCE", review="Judge not reversed", question=QUESTION),
        ),
    ),
    (
        {},
        _answer("passed", "", "90 days.", support_ratio=1.0, utilization=0.2),
        _allow(support="100%", utilization="20–39%"),
    ),
    (
        {},
        _answer("failed", "", None, "VALIDATION_FAIL", support_ratio=0.6, utilization=1.0),
        _stop(
            "ANSWER_REJECTED", **_ALLOWED, fail_reason="VALIDATION_FAIL", support="60–79%", utilization="100%"
        ),
    ),
    ({}, _answer("failed", "", None, "TIMEOUT"), _stop("ANSWER_REJECTED", **_ALLOWED, fail_reason="TIMEOUT")),
)


def _arrivals(chance):
    """Times on and just before the edges of days and hours in the zones tested, and others at random."""
    edges = [CLOCK_CHANGE + timedelta(hours=hours) for hours in (-14, -11.5, -2, -1, 0, 1, 10, 12.5, 23)]
    scattered = [NOW - timedelta(hours=chance.uniform(3, 13 * 24)) for _ in range(len(SCRIPTS) * 2)]
    lately = [NOW - timedelta(hours=chance.uniform(3, 24)) for _ in SCRIPTS]
    return [*lately, *edges, *(edge - timedelta(microseconds=1) for edge in edges), *scattered]


def _settled(fate, case):
    fate = replace(
        fate, case=case, first=fate.first or fate.judgment, first_reason=fate.first_reason or fate.reason
    )
    if fate.hold != "open":
        return fate
    if case.created_at + HOLD_TIMEOUT <= NOW:
        return replace(fate, hold="Expired", ending="Expired", held_for=HOLD_TIMEOUT)
    return replace(fate, hold="Still waiting", ending="Still open")


def make_history():
    """Packs part of the way, so that some cases are packed, some changed since, and some never packed."""
    use_policy("[answer]\nproof_packet = true", hold="30h")
    chance, person = random.Random(4), make_person("reader", "operator")
    applications = [make_application(name) for name in ("helpdesk", "sales")]
    fates = []
    for number, arrival in enumerate(_arrivals(chance)):
        fields, act, fate = SCRIPTS[number % len(SCRIPTS)]
        body = request_body(ANSWERS, route_reason=chance.choice(ROUTE_REASONS[:3])) | fields
        with clock.fixed_at(arrival):
            case = submit_request(application=chance.choice(applications), request=parse_request(body)).case
        if number in (14, 51):
            pack_everything()
        if act:
            with clock.fixed_at(arrival + (fate.held_for or timedelta(seconds=1))):
                act(case, person)
        fates.append(_settled(fate, case))
    with clock.fixed_at(NOW):
        sweep_deadlines()
    return fates
