"""With `answer.generate`, consuming has the gate fetch the answer itself."""

import time
from collections.abc import Sequence
from datetime import timedelta

from gate.answers.checker import MAX_SECONDS
from gate.answers.generation import generate_answer
from gate.request import Passage
from reviews import clock
from reviews.access import GATE
from reviews.db import release_connection
from reviews.errors import Conflict
from reviews.ledger.record import Record, load_record
from reviews.lifecycle.answer_outcome import record_outcome
from reviews.models import Case
from reviews.states import State

_POLL_SECONDS = 0.2


def generate_if_asked(*, record: Record, passages: Sequence[Passage], is_retry: bool) -> Record:
    """Call after the consume has committed. Only the request that spent the ALLOW reaches the model."""
    case, policy = record.case, record.policy
    if not policy.answer.generate or case.state != State.ANSWERING:
        return record
    if is_retry:
        # The model may be asked twice: for the answer, and about its doubtful claims.
        _wait_for_first_call(case, 2 * policy.judge.timeout + timedelta(seconds=MAX_SECONDS))
        return _reloaded(case)
    release_connection()
    result = generate_answer(record.request.question, passages, policy)
    try:
        return record_outcome(case=case, actor=GATE, result=result, generated_by=policy.judge.model)
    except Conflict:  # withdrawn, closed or expired while the model wrote: the answer is dropped
        return _reloaded(case)


def _wait_for_first_call(case: Case, longest: timedelta) -> None:
    """So that a retry gets the same reply as the request that it repeats."""
    assert case.consumed_at
    give_up = time.monotonic() + (case.consumed_at + longest - clock.now()).total_seconds()
    while time.monotonic() < give_up and Case.objects.filter(pk=case.pk, state=State.ANSWERING).exists():
        release_connection()
        time.sleep(_POLL_SECONDS)


def _reloaded(case: Case) -> Record:
    return load_record(Case.objects.select_related("application", "policy_version").get(pk=case.pk))
