"""The questions that no document answers, grouped and ranked by how often they are asked."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
from django.db.models import Count, Max, Q, QuerySet
from numpy.typing import NDArray

from gate.errors import JudgeBusy, JudgeError
from gate.judges.small_talk import asks_for_a_person, asks_nothing
from gate.text.language import is_english
from reviews.analytics.dimensions import UNANSWERED
from reviews.analytics.embeddings import embeddings
from reviews.analytics.grouping import leaders_by_meaning, leaders_by_words
from reviews.analytics.selection import TrafficSelection
from reviews.models import Case, EventText
from reviews.models.analytics import OutOfScope
from reviews.models.precedents import Precedent, Wording
from reviews.policies.versions import active_version

_EMBEDDING_SECONDS = 2
_QUERIED_TOGETHER = 2000


@dataclass(frozen=True)
class GapQuestion:
    """One wording, within one application."""

    application_id: int
    key: str
    times_asked: int
    last_asked: datetime
    last_case_id: int
    text: str


@dataclass(frozen=True)
class Gap:
    questions: Sequence[GapQuestion]  # the most asked first

    @cached_property
    def times_asked(self) -> int:
        return sum(question.times_asked for question in self.questions)

    @cached_property
    def last_asked(self) -> datetime:
        return max(question.last_asked for question in self.questions)


@dataclass(frozen=True)
class Gaps:
    groups: list[Gap]
    by_meaning: bool
    yet_to_embed: int = 0  # questions that are grouped by words until a later call
    model_problem: str = ""


def _texts(case_ids: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Each case's question, in its self-contained form where it has one."""
    for start in range(0, len(case_ids), _QUERIED_TOGETHER):
        starts = EventText.objects.filter(case__in=case_ids[start : start + _QUERIED_TOGETHER], seq=1)
        for case_id, words in starts.values_list("case_id", "words"):
            request = json.loads(words)
            yield case_id, request.get("standalone_query") or request["user_query"]


def _questions(cases: QuerySet[Case]) -> list[GapQuestion]:
    totals = cases.values_list("application", "question_key")
    rows = list(totals.annotate(Count("pk"), Max("created_at"), Max("pk")))
    texts = dict(_texts([row[-1] for row in rows]))
    questions = [GapQuestion(*row, text) for row in rows if (text := texts.get(row[-1]))]  # type: ignore[call-arg]
    # A greeting that came with no passages was stopped for that, and not as a greeting.
    asked = (q for q in questions if not asks_nothing(q.text) and not asks_for_a_person(q.text))
    return sorted(asked, key=lambda question: (-question.times_asked, -question.last_case_id))


def _still_unanswered(questions: Sequence[GapQuestion], cases: QuerySet[Case]) -> list[GapQuestion]:
    """Leaves out those that were allowed, or given a passage that answers, after they were last stopped."""
    keys = cases.values("question_key")
    allows = Case.objects.filter(judgment="ALLOW", question_key__in=keys)
    latest = allows.values_list("application", "question_key").annotate(Max("pk"))
    last_allowed: dict[tuple[int, str], int] = {
        (application, key): case_id for application, key, case_id in latest
    }
    answering = Precedent.objects.live().filter(Q(verdict="ACCEPT") | Q(is_kept=True))
    wordings = Wording.objects.filter(precedent__in=answering, question_key__in=keys)
    made = wordings.values_list("precedent__application", "question_key")
    last_covered: dict[tuple[int, str], tuple[int, datetime]] = {
        (application, key): (case_id, at)
        for application, key, case_id, at in made.annotate(Max("case"), Max("precedent__created_at"))
    }

    def is_answered(question: GapQuestion) -> bool:
        asked = (question.application_id, question.key)
        case_id, at = last_covered.get(asked, (0, question.last_asked))
        return max(case_id, last_allowed.get(asked, 0)) >= question.last_case_id or at > question.last_asked

    return [question for question in questions if not is_answered(question)]


def _grouped(questions: Sequence[GapQuestion], vectors: Mapping[str, NDArray[np.float32]]) -> list[Gap]:
    comparable = defaultdict(list)
    for question in questions:
        comparable[question.application_id, question.key in vectors].append(question)
    groups = defaultdict(list)
    for (_, has_vectors), members in comparable.items():
        if has_vectors:
            leaders = leaders_by_meaning(np.stack([vectors[question.key] for question in members]))
        else:
            leaders = leaders_by_words([question.text for question in members])
        for question, leader in zip(members, leaders, strict=True):
            groups[members[leader].last_case_id].append(question)
    return sorted(map(Gap, groups.values()), key=lambda gap: (gap.times_asked, gap.last_asked), reverse=True)


def find_gaps(selection: TrafficSelection, *, out_of_scope: bool = False) -> Gaps:
    """The open gaps among the selected cases, or else those that were marked out of scope."""
    cases = selection.cases().filter(UNANSWERED, erased_at=None)
    marked = set(OutOfScope.objects.values_list("application", "question_key"))
    questions = [q for q in _questions(cases) if ((q.application_id, q.key) in marked) == out_of_scope]
    questions = questions if out_of_scope else _still_unanswered(questions, cases)
    if active_version().policy.judge.kind == "lexical":
        return Gaps(_grouped(questions, {}), by_meaning=False)
    english = {q.key: (q.last_case_id, q.text) for q in questions if is_english(q.text)}
    try:
        vectors = embeddings(english, seconds=_EMBEDDING_SECONDS)
    except (JudgeError, JudgeBusy) as error:
        return Gaps(_grouped(questions, {}), by_meaning=False, model_problem=str(error) or "It is busy.")
    return Gaps(_grouped(questions, vectors), by_meaning=True, yet_to_embed=len(english) - len(vectors))
