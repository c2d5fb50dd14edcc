"""Plays each sample request through the real gate, and then what people and applications did about it."""

import random
from contextlib import suppress
from datetime import timedelta
from typing import Any

from gate.decision.rules.evidence import STATEMENTS
from gate.text.sentences import split_sentences
from reviews import clock, states
from reviews.errors import Conflict
from reviews.ledger.record import Record
from reviews.lifecycle.answer import submit_answer
from reviews.lifecycle.close import close_case, decline_case, withdraw_case
from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.observe import add_evidence, review_case
from reviews.lifecycle.receipt import record_receipt
from reviews.lifecycle.submit import submit_request
from reviews.models import Application, Case, Person
from stopfirst_site.sample.script import Arrival, Question, sample_passages


def _review(record: Record, question: Question) -> Record:
    verdicts = {
        question.evidence_id(p): "ACCEPT" if p in question.answers else "REJECT" for p in question.passages
    }
    settle = [
        *STATEMENTS,
        *(rule.reason.code for rule in record.policy.rules if "REVIEW." in rule.reason.code),
    ]
    data = {"cycle": record.case.cycle, "verdicts": verdicts, "settle": settle, "note": "Sample review."}
    return review_case(case=record.case, person=Person.objects.get(username="operator"), data=data)


def _clear_hold(record: Record, question: Question, luck: float) -> Record:
    case = record.case
    if luck < 0.15:
        return record  # nobody gets to it, so it expires
    if luck < 0.2:
        return withdraw_case(case=case, application=case.application)
    if luck < 0.27:
        return close_case(case=case, person=Person.objects.get(username="admin"), note="Answered by phone.")
    if question.found:
        data = {"cycle": case.cycle, "evidence": [sample_passages()[question.found]]}
        return add_evidence(case=case, application=case.application, data=data)
    if question.answers:
        return _review(record, question)
    note = "None of these documents settles it."
    return decline_case(case=case, person=Person.objects.get(username="operator"), note=note)


def _faithful_claims(question: Question) -> list[str]:
    """Whole sentences of the passage, which need no entailment model, so the lexical demo downloads none."""
    text = sample_passages()[question.answers[0]]["text"]
    return [text[start:end] for start, end in split_sentences(text)]


def _generated(question: Question, luck: float) -> dict[str, Any]:
    """What the application's model wrote: mostly faithful, sometimes with an invented claim, or nothing."""
    if luck > 0.95:
        return {"fail_reason": "TIMEOUT"}
    claims = _faithful_claims(question)
    if question.invents and luck > 0.45:
        claims = [*claims, question.invents]
    cited = [question.evidence_id(question.answers[0])]
    listed = [{"id": f"C{n}", "text": text, "evidenceIds": cited} for n, text in enumerate(claims, 1)]
    return {"schemaVersion": "v1", "summary": claims[0], "claims": listed}


def _use_allow(case: Case, question: Question, luck: float) -> None:
    if luck < 0.06:
        return  # never consumed, so it times out
    action = "generate_answer" if question.answers else "other"
    case = consume_allow(case=case, application=case.application, data={"action": action}).record.case
    if case.state == states.ANSWERING:
        submit_answer(case=case, application=case.application, data=_generated(question, luck))
    elif question.answers:
        record_receipt(
            case=case,
            application=case.application,
            data={"text": _faithful_claims(question)[0], "model": "sample"},
        )


def play(arrival: Arrival) -> None:
    question, dice = arrival.question, random.Random(arrival.request_id)
    application = Application.objects.get(name=question.application)
    # A conflict is a request that an earlier run already played, or an action that came after the deadline.
    with suppress(Conflict):
        with clock.fixed_at(arrival.at):
            record = submit_request(application=application, request=question.as_request(arrival.request_id))
        at = arrival.at
        if record.case.state == states.HELD:
            at += timedelta(minutes=dice.uniform(3, 15 if arrival.is_today else 400))
            with clock.fixed_at(at):
                if not arrival.is_today:
                    record = _clear_hold(record, question, dice.random())
                elif question.asks_for_more:
                    data = {"cycle": 1, "request_evidence": question.asks_for_more}
                    review_case(case=record.case, person=Person.objects.get(username="operator"), data=data)
        if record.case.state == states.ALLOWED:
            with clock.fixed_at(at + timedelta(seconds=dice.uniform(0.2, 3))):
                _use_allow(record.case, question, dice.random())
