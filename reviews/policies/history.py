"""Past cases and previews in one shape, and what another policy would have made of them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet

from gate.decision.decide import Decision, decide
from gate.decision.events import EventName, Payload
from gate.decision.facts import Facts
from gate.decision.rules.entry import is_stopped_at_entry
from gate.decision.verdicts import judges_verdict
from gate.errors import InvalidInput
from gate.judging.gather import gather
from gate.policy import Policy
from gate.policy.judge_settings import JudgeSettings
from gate.request import Request
from reviews.ledger.record import Entry, Record, facts_of
from reviews.models import Application, Case, Event, EventText, PolicyVersion
from reviews.models.policies import Preview
from reviews.policies.previews import read_preview

SOURCES = ("cases", "previews")
REFUSED = "REFUSED"  # in place of a reason code, where the policy would have answered 422
ANOTHER_JUDGE, NEVER_READ, SKIPPED_PASSAGE = "another_judge", "never_read", "skipped_passage"

_EVENTS = (EventName.RUN_START, EventName.RETRIEVE, EventName.OBSERVATION, EventName.FINAL_DECISION)
_CASE_COLUMNS = (
    *("trace_id", "request_id", "application", "policy_version", "created_at", "erased_at"),
    *("event_count", "judge_ms", "reviewed", "state", "reason_code", "by_precedent"),
)
_BATCH = 500

_EventRow = tuple[int, str, str, str]  # seq, name, data and words


@dataclass(frozen=True, slots=True)
class PastJudgment:
    cycle: int
    request: Request
    facts: Facts
    reason_code: str


@dataclass(frozen=True, slots=True)
class Past:
    subject: Case | Preview
    policy: Policy
    judgments: Sequence[PastJudgment]  # empty once it is erased

    def at(self, cycle: int) -> PastJudgment | None:
        return next((judgment for judgment in self.judgments if judgment.cycle == cycle), None)


def link_to(subject: Case | Preview) -> dict[str, Any]:
    """The column that points a row at it."""
    return {"case_id" if isinstance(subject, Case) else "preview_id": subject.pk}


def rows_of(source: str) -> QuerySet[Any]:
    """Cases or previews in the order of their ids, with the columns that `load_past` needs."""
    return (Case.objects.only(*_CASE_COLUMNS) if source == "cases" else Preview.objects.all()).order_by("pk")


def _stored_events(cases: Sequence[Case]) -> dict[int, list[_EventRow]]:
    """Left as JSON text. Decoding a whole batch at once, as `load_records` does, slows a long replay."""
    of_these = {"case__in": [case.pk for case in cases]}
    texts = EventText.objects.filter(**of_these).values_list("case_id", "seq", "words")
    words = {(case_id, seq): text for case_id, seq, text in texts}
    events = Event.objects.filter(**of_these, name__in=_EVENTS).order_by("case_id", "seq")
    stored = defaultdict(list)
    for case_id, seq, name, data in events.values_list("case_id", "seq", "name", "data"):
        stored[case_id].append((seq, name, data, words.get((case_id, seq), "{}")))
    return stored


def _judgments_in(case: Case, stored: Sequence[_EventRow]) -> list[PastJudgment]:
    # A judgment's clock is among its facts, so the events' own times and actors are not read.
    entries: list[Entry[Payload]] = [
        Entry(seq, name, case.created_at, "", json.loads(data), json.loads(words))
        for seq, name, data, words in stored
        if seq <= case.event_count
    ]
    if not entries or not entries[0].words:
        return []  # erased since its row was read
    record = Record(case, entries)
    return [
        PastJudgment(e.payload.cycle, record.request_until(e.seq), facts_of(e.payload), e.payload.reason_code)
        for e in record.judgments
    ]


def _judgments_of(subjects: Sequence[Case | Preview]) -> Iterator[list[PastJudgment]]:
    stored = _stored_events([subject for subject in subjects if isinstance(subject, Case)])
    for subject in subjects:
        if subject.erased_at:
            yield []
        elif isinstance(subject, Preview):
            yield [PastJudgment(1, *read_preview(subject), subject.reason_code)]
        else:
            yield _judgments_in(subject, stored[subject.pk])


def load_past(subjects: Sequence[Case | Preview]) -> Iterator[Past]:
    versions = PolicyVersion.objects.filter(pk__in={subject.policy_version_id for subject in subjects})
    policies = {version.pk: version.policy for version in versions}
    applications = dict(Application.objects.values_list("pk", "name"))
    for start in range(0, len(subjects), _BATCH):
        batch = subjects[start : start + _BATCH]
        for subject, judgments in zip(batch, _judgments_of(batch), strict=True):
            named = [_with_application(each, applications[subject.application_id]) for each in judgments]
            yield Past(subject, policies[subject.policy_version_id], named)


def _with_application(then: PastJudgment, name: str) -> PastJudgment:
    """Rules can test the application's name, which older judgments did not record."""
    return then if then.facts.application else replace(then, facts=replace(then.facts, application=name))


def same_judge(first: JudgeSettings, second: JudgeSettings) -> bool:
    """Only the `llm` judge depends on the settings beyond `kind`."""
    return first == second if first.kind == "llm" else first.kind == second.kind


def _facts_under(policy: Policy, facts: Facts) -> Facts:
    """A queue without a limit is never full."""
    return replace(facts, queue_full=False) if facts.queue_full and policy.review.max_open is None else facts


def _missing_signals(then: PastJudgment, recorded: Policy, policy: Policy, decision: Decision) -> str:
    facts = then.facts
    if not same_judge(recorded.judge, policy.judge):
        needs_no_judge = is_stopped_at_entry(then.request, policy, replace(facts, screening=None))
        return "" if needs_no_judge else ANOTHER_JUDGE
    if not decision.evidence or facts.failure or not (facts.screening and facts.screening.readable):
        return ""
    if facts.reading is None:
        return NEVER_READ
    newly_relevant = (
        item.unread and judges_verdict(item.reading, recorded.thresholds)[0] == "REJECT"
        for item in decision.evidence
    )
    return SKIPPED_PASSAGE if any(newly_relevant) else ""


def is_refused(request: Request, policy: Policy) -> bool:
    try:
        policy.check_context(request)
    except InvalidInput:
        return True
    return False


def decide_again(then: PastJudgment, policy: Policy) -> Decision:
    return decide(then.request, policy, _facts_under(policy, then.facts))


def replay_judgment(then: PastJudgment, recorded: Policy, policy: Policy) -> tuple[str, str]:
    """The reason code under `policy` and "", or "" and why the recorded signals can't tell."""
    if is_refused(then.request, policy):
        return REFUSED, ""
    decision = decide_again(then, policy)
    gap = _missing_signals(then, recorded, policy, decision)
    return ("", gap) if gap else (decision.reason_code, "")


def judge_again(then: PastJudgment, policy: Policy) -> Decision:
    """Run the policy's judge, with the recorded clock and people's findings. May raise `JudgeBusy`."""
    unread = replace(_facts_under(policy, then.facts), judge="", revision="", screening=None, reading=None)
    return decide(then.request, policy, *gather(then.request, policy, None, unread))
