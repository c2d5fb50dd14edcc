"""An application posts what it generated from the proof packet."""

from gate.answers import judge_answer
from reviews import clock
from reviews.access import actor_of
from reviews.db import release_connection
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.answer_outcome import record_outcome
from reviews.lifecycle.consume import accepted_passages
from reviews.lifecycle.guards import require_state
from reviews.models import Application, Case
from reviews.states import State


def submit_answer(*, case: Case, application: Application, data: object) -> Record:
    """A case gets one try. On `JudgeBusy` nothing is stored, so that try is not used up."""
    require_state(case, clock.now(), State.ANSWERING)
    record = load_record(case)
    passages, policy = accepted_passages(record), record.policy
    release_connection()
    result = judge_answer(data, passages, policy.answer, judge=policy.judge)
    return record_outcome(case=case, actor=actor_of(application), result=result)
