"""The questions and sources behind the tally's digests. Their words are looked up now, so erasure holds."""

import json
from dataclasses import dataclass

from gate.text.terms import content_terms
from reviews.analytics.tally import Tally
from reviews.analytics.traffic import digest
from reviews.models import CaseText, EventText, SourceFinding

SHOWN = 10
_QUESTIONS_COMPARED = 100
# One word more than three is the same question. One word in four replaced, as "annual" by "parental", is not.
_ALIKE = 0.75


@dataclass
class QuestionGroup:
    question: str  # the most frequent wording
    terms: frozenset[str]
    keys: list[str]
    cases: int


def _are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    return (
        bool(first and second)
        and (first <= second or second <= first)
        and (len(first & second) >= _ALIKE * len(first | second))
    )


def _questions(case_ids: list[int]) -> dict[int, tuple[str, str]]:
    """Each case's key and its question, in the self-contained form where it has one."""
    starts = EventText.objects.filter(case__in=case_ids, seq=1).values_list("case_id", "words")
    standalone = {pk: json.loads(words).get("standalone_query") for pk, words in starts}
    texts = CaseText.objects.filter(case__in=case_ids).values_list("case_id", "question_key", "user_query")
    return {pk: (key, standalone.get(pk) or question) for pk, key, question in texts}


def unanswered_questions(tally: Tally) -> list[QuestionGroup]:
    """Questions with the same content words count as one, and the most frequent take in those nearly so."""
    top = tally.most_mentioned("question", _QUESTIONS_COMPARED)
    questions = _questions([case_id for _, _, case_id in top])
    groups: list[QuestionGroup] = []
    for _, count, case_id in top:
        if case_id not in questions:
            continue
        key, question = questions[case_id]
        terms = frozenset(content_terms(question))
        if alike := next((group for group in groups if _are_alike(group.terms, terms)), None):
            alike.keys.append(key)
            alike.cases += count
        else:
            groups.append(QuestionGroup(question, terms, [key], count))
    return sorted(groups, key=lambda group: -group.cases)[:SHOWN]


def wanting_sources(tally: Tally, finding: str) -> dict[str, int]:
    """The sources most often "rejected" or in "conflict", with their numbers of cases."""
    top = tally.most_mentioned(finding, SHOWN)
    findings = SourceFinding.objects.filter(case__in=[case_id for _, _, case_id in top])
    names = {digest(source): source for source in findings.values_list("source", flat=True)}
    return {names[key]: count for key, count, _ in top if key in names}
