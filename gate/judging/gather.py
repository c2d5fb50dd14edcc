"""Asks the judge for facts, and fails closed: a crash or garbage becomes a recorded failure."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from gate.decision.admission import admitted
from gate.decision.facts import Facts, Failure, signals_to_dict
from gate.decision.readings import Disagreement, PassageReading, Reading, Screening, Signals, Span
from gate.decision.rules.entry import EntryCheck, check_entry
from gate.errors import JudgeBusy, JudgeError
from gate.fields import clean_text
from gate.judges import load_judge
from gate.judges.protocol import Judge
from gate.policy import Policy
from gate.request import Passage, Request

logger = logging.getLogger(__name__)


def _garbage(what: str) -> JudgeError:
    return JudgeError(f"it returned {what}", "SCHEMA_ERROR")


def _checked_score(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise _garbage("a score that is not a number from 0 to 1")
    return round(float(value), 4)


def _checked_span(span: Span | None, passage: Passage) -> Span | None:
    if span is None:
        return None
    start, end = map(int, span)
    if not 0 <= start < end <= len(passage.text):
        raise _garbage("a quote that is not in its passage")
    return start, end


def _checked_passage(item: PassageReading, passage: Passage) -> PassageReading:
    scores = signals_to_dict(item.signals)
    return PassageReading(
        passage.evidence_id,
        Signals(**{name: None if value is None else _checked_score(value) for name, value in scores.items()}),
        _checked_span(item.quote, passage),
        _checked_span(item.value, passage),
        _checked_span(item.pointer, passage),
        clean_text(item.scope_note[:300]),
        bool(item.readable),
    )


def _ask(judge: Judge, request: Request, passages: Sequence[Passage]) -> object:
    """`read_follow_up` is optional, so a plug-in without it reads the question alone."""
    if request.context_turns and (read_follow_up := getattr(judge, "read_follow_up", None)):
        return read_follow_up(request.question, request.context_turns, passages)
    return judge.read(request.question, passages)


def _read(judge: Judge, request: Request, passages: Sequence[Passage]) -> Reading:
    reading = _ask(judge, request, passages) if passages else Reading(())
    ids = [passage.evidence_id for passage in passages]
    if not isinstance(reading, Reading) or [item.evidence_id for item in reading.passages] != ids:
        raise _garbage("something other than one reading for each passage")
    if any(p.first == p.second or not {p.first, p.second} <= set(ids) for p in reading.disagreements):
        raise _garbage("a disagreement between passages that it was not given")
    return Reading(
        tuple(map(_checked_passage, reading.passages, passages)),
        tuple(Disagreement(p.first, p.second, _checked_score(p.strength)) for p in reading.disagreements),
    )


def _screen(judge: Judge, request: Request) -> Screening:
    results = [judge.screen(form) for form in dict.fromkeys((request.user_query, request.question))]
    if not all(isinstance(result, Screening) for result in results):
        raise _garbage("something other than a screening")
    read = [result for result in results if result.readable]
    return Screening(
        decision_request=max((_checked_score(result.decision_request) for result in read), default=0.0),
        readable=len(read) == len(results),
        # "ok, thanks" asks something after all if its standalone form does.
        not_a_question=min((_checked_score(result.not_a_question) for result in read), default=0.0),
        person_requested=max((_checked_score(result.person_requested) for result in read), default=0.0),
    )


def _keep_earlier(reading: Reading, earlier: Reading | None) -> Reading:
    """New passages compete for the judge's budget, which must not undo what it has already read."""
    if not earlier:
        return reading
    kept = {item.evidence_id: item for item in earlier.passages if item.signals.answer_confidence is not None}
    pairs = {frozenset((p.first, p.second)): p for p in (*earlier.disagreements, *reading.disagreements)}
    return Reading(
        tuple(kept.get(item.evidence_id, item) for item in reading.passages), tuple(pairs.values())
    )


def gather(
    request: Request, policy: Policy, judge: Judge | None, facts: Facts
) -> tuple[Facts, EntryCheck | None]:
    """Screen the question and, past rules 1 to 5, read the passages. Only `JudgeBusy` is raised.

    `facts` are those known so far, such as precedents or an earlier cycle's reading. With no `judge`, the
    policy's own is loaded. Pass both results to `decide`.
    """
    facts, entry = replace(facts, judge=facts.judge or policy.judge.kind, failure=None), None
    if request.fields["is_decision_request"]:
        return facts, entry
    try:
        judge = judge or load_judge(policy.judge, policy.thresholds)
        facts = replace(facts, judge=str(judge.name), revision=str(judge.revision))
        screening = facts.screening or _screen(judge, request)
        facts = replace(facts, screening=screening)
        entry = check_entry(request, policy, facts)
        if entry.is_stopped or not screening.readable:
            return facts, entry
        reading = _read(judge, request, admitted(request, facts.now, facts.withdrawn))
        return replace(facts, reading=_keep_earlier(reading, facts.reading)), entry
    except JudgeBusy:
        raise
    except JudgeError as error:
        failure = Failure(error.fail_class, error.fail_reason, clean_text(str(error)[:600]))
    except Exception as error:
        # The exception's own message may quote the request, so only its type is kept.
        failure = Failure("infra_fail", "JUDGE_ERROR", f"it raised {type(error).__name__}")
    logger.warning("The judge failed (%s): %s", failure.fail_reason, failure.message)
    return replace(facts, failure=failure), entry


def gather_facts(request: Request, policy: Policy, judge: Judge | None, now: datetime) -> Facts:
    """The judge's facts alone, for callers that decide on them under several policies."""
    return gather(request, policy, judge, Facts(now))[0]
