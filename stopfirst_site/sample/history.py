"""Plays each sample request through the real gate, and then what people and applications did about it."""

import random
import re
from contextlib import suppress
from datetime import timedelta
from typing import Any

from gate.decision.rules.evidence import STATEMENTS
from gate.request import Passage
from reviews import clock
from reviews.errors import Conflict
from reviews.ledger.record import Record
from reviews.lifecycle.answer import submit_answer
from reviews.lifecycle.close import close_case, decline_case, withdraw_case
from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.feedback import record_feedback
from reviews.lifecycle.observe import review_case
from reviews.lifecycle.receipt import record_receipt
from reviews.lifecycle.settle_copies import settle_waiting_copies
from reviews.lifecycle.submit import submit_request
from reviews.models import Application, Case, Person
from reviews.states import State
from stopfirst_site.sample.script import Arrival, Question

_PLAIN_SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][\w ,'-]+\.", re.MULTILINE)


def _person(role: str) -> Person:
    return Person.objects.get(username=role)


def _review(record: Record, question: Question) -> Record:
    """Accept the passage that answers. If the retriever missed it, add it and keep it for next time."""
    sent = record.request.evidence
    added = [question.passage(question.found) | {"evidence_id": "added"}] if question.found else []
    answering = "added" if added else sent[question.passages.index(question.answer)].evidence_id
    own_rules = [rule.reason.code for rule in record.policy.rules if "REVIEW." in rule.reason.code]
    data = {
        "cycle": record.case.cycle,
        "evidence": added,
        "keep_evidence": bool(added),
        "verdicts": {passage.evidence_id: "REJECT" for passage in sent} | {answering: "ACCEPT"},
        "quotes": {answering: question.quote},
        "settle": [*STATEMENTS, *own_rules],
        "note": "Sample review.",
    }
    reviewed = review_case(case=record.case, person=_person("operator"), data=data)
    settle_waiting_copies()
    return reviewed


def _clear_hold(record: Record, question: Question, luck: float) -> Record:
    case = record.case
    if luck < 0.1:
        return record  # nobody gets to it, so it expires
    if luck < 0.15:
        return withdraw_case(case=case, application=case.application)
    if luck < 0.2:
        return close_case(case=case, person=_person("admin"), note="Answered by phone.")
    if question.quote:
        return _review(record, question)
    note = "None of these documents settles it."
    return decline_case(case=case, person=_person("operator"), note=note, reply=question.reply)


def _generated(question: Question, source: Passage, luck: float) -> dict[str, Any]:
    """What the application's model wrote: mostly faithful, sometimes with an invented claim, or nothing.

    Whole sentences of the passage need no entailment model, so the lexical demo downloads none.
    """
    if luck > 0.95:
        return {"fail_reason": "TIMEOUT"}
    claims = [question.quote]
    if question.invents and luck > 0.4:
        padding = [text for text in _PLAIN_SENTENCE.findall(source.text) if text != question.quote]
        claims += [*(padding[:2] if luck < 0.75 else []), question.invents]
    cited = [source.evidence_id]
    listed = [{"id": f"C{n}", "text": text, "evidenceIds": cited} for n, text in enumerate(claims, 1)]
    return {"schemaVersion": "v1", "summary": question.quote, "claims": listed}


def _use_allow(record: Record, question: Question, luck: float) -> None:
    if luck < 0.04:
        return  # never consumed, so it times out
    case, application = record.case, record.case.application
    accepted = set(case.passages.filter(verdict="ACCEPT").values_list("evidence_id", flat=True))
    sources = [p for p in record.request.evidence if p.evidence_id in accepted and question.quote in p.text]
    can_answer = bool(question.quote and sources)
    data = {"action": "generate_answer" if can_answer else "other"}
    case = consume_allow(case=case, application=application, data=data).record.case
    if case.state == State.ANSWERING:
        submit_answer(case=case, application=application, data=_generated(question, sources[0], luck))
    elif can_answer:
        record_receipt(case=case, application=application, data={"text": question.quote, "model": "sample"})


def _rate(case: Case, arrival: Arrival, luck: float) -> None:
    if arrival.question.complaint and (arrival.is_recent or luck < 0.3):
        data = {"rating": "bad", "comment": arrival.question.complaint}
    elif case.state == State.ALLOWED and luck > 0.8:
        data = {"rating": "good"}
    else:
        return
    record_feedback(case=case, application=case.application, data=data)


def play(arrival: Arrival) -> None:
    question, dice = arrival.question, random.Random(arrival.request_id)
    application = Application.objects.get(name=question.application)
    # A conflict is a request that an earlier run already played, or an action that came after the deadline.
    with suppress(Conflict):
        with clock.fixed_at(arrival.at):
            record = submit_request(application=application, request=question.as_request(arrival.request_id))
        at = arrival.at
        if record.case.state == State.HELD:
            at += timedelta(minutes=dice.uniform(3, 15 if arrival.is_recent else 120))
            with clock.fixed_at(at):
                if not arrival.is_recent:
                    record = _clear_hold(record, question, dice.random())
                elif question.asks_for_more:
                    data = {"cycle": 1, "request_evidence": question.asks_for_more}
                    review_case(case=record.case, person=_person("operator"), data=data)
        with clock.fixed_at(at + timedelta(seconds=dice.uniform(0.2, 3))):
            if record.case.state == State.ALLOWED:
                _use_allow(record, question, dice.random())
            _rate(record.case, arrival, dice.random())
