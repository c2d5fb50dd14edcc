"""Finds the precedents, kept passages and withdrawals that bear on a request. It writes nothing."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db import connection

from gate.decision.facts import PrecedentMatch
from gate.decision.precedents import question_key, text_key
from gate.decision.reuse import kept_passage
from gate.policy import Policy
from gate.request import MAX_PASSAGES, Passage, Request, restore_passage
from reviews.ledger.chain import canonical_json
from reviews.precedents.matches import StoredPrecedent, load_precedents

# Every request runs these, and the ORM takes several times as long to build them as the database to run them.
_WITHDRAWN = """
    SELECT 0, t.text_key FROM reviews_withdrawntext t JOIN reviews_withdrawal w ON w.id = t.withdrawal_id
    WHERE w.application_id = %s AND w.undone_at IS NULL AND t.text_key IN ({})
"""
_AND_PRECEDENTS = """
    UNION ALL
    SELECT p.id, '' FROM reviews_wording w JOIN reviews_precedent p ON p.id = w.precedent_id
    WHERE w.question_key = %s AND p.application_id = %s AND p.ended_at IS NULL AND p.expires_at > %s
"""


@dataclass(frozen=True, slots=True)
class OnRecord:
    kept: tuple[Passage, ...] = ()  # passages to join the request, whose texts it does not have yet
    precedents: tuple[PrecedentMatch, ...] = ()  # on the request's passages and on `kept`
    withdrawn: frozenset[str] = frozenset()  # evidence ids


def by_text_key(passages: Sequence[Passage]) -> dict[str, list[Passage]]:
    grouped: dict[str, list[Passage]] = {}
    for passage in passages:
        grouped.setdefault(text_key(passage.text), []).append(passage)
    return grouped


def _query(
    application_id: int, by_text: Mapping[str, list[Passage]], asked: tuple[str, datetime] | None
) -> tuple[Collection[int], frozenset[str]]:
    """The ids of the live precedents on the question `asked`, and of the passages that are withdrawn."""
    keys = list(by_text) or [""]
    sql = _WITHDRAWN.format(", ".join(["%s"] * len(keys)))
    values: list[Any] = [application_id, *keys]
    if asked:
        sql += _AND_PRECEDENTS
        values += [asked[0], application_id, connection.ops.adapt_datetimefield_value(asked[1])]
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        rows = cursor.fetchall()
    withdrawn = frozenset(passage.evidence_id for _, key in rows if key for passage in by_text[key])
    return [pk for pk, _ in rows if pk], withdrawn


def _matches(row: StoredPrecedent, by_text: Mapping[str, list[Passage]]) -> Iterator[PrecedentMatch]:
    if not row.settles:
        passages = by_text.get(row.text_key, ())
        yield from (row.on_passage(passage) for passage in passages if row.verdict or passage.origin)
    elif all(key in by_text for key in row.among.split()):
        among = frozenset(passage.evidence_id for key in row.among.split() for passage in by_text[key])
        yield row.match(settles=row.settles, among=among)


def _scope(role: str | None, context_stub: Mapping[str, Any] | None, policy: Policy) -> str:
    """Equal for requests that may share a kept passage. It is JSON, so that `1` and `true` differ."""
    names, context = policy.precedents.scope, context_stub or {}
    return canonical_json([role, {k: v for k, v in context.items() if names is None or k in names}])


def _passage_to_join(row: StoredPrecedent, request: Request, policy: Policy) -> Passage | None:
    if not row.kept or len(request.evidence) >= MAX_PASSAGES or len(row.people) < policy.review.reviewers:
        return None
    kept = json.loads(row.kept)
    if _scope(kept["role"], kept["context_stub"], policy) != _scope(
        request.role, request.fields["context_stub"], policy
    ):
        return None
    return kept_passage(row.id, restore_passage(kept["passage"]), request)


def find_on_record(*, application_id: int, request: Request, policy: Policy, now: datetime) -> OnRecord:
    """Withdrawn passages are reported even where the policy reuses no precedents."""
    by_text, sent = by_text_key(request.evidence), len(request.evidence)
    asked = None if policy.precedents.reuse == "off" else (question_key(request), now)
    ids, withdrawn = _query(application_id, by_text, asked)
    rows = load_precedents(ids)
    for row in rows:
        if row.text_key not in by_text and (joining := _passage_to_join(row, request, policy)):
            request = replace(request, evidence=(*request.evidence, joining))
            by_text[row.text_key] = [joining]
    matches = tuple(match for row in rows for match in _matches(row, by_text))
    return OnRecord(request.evidence[sent:], matches, withdrawn)


def find_withdrawn(*, application_id: int, passages: Sequence[Passage]) -> frozenset[str]:
    """The evidence ids of those of `passages` that are withdrawn."""
    return _query(application_id, by_text_key(passages), None)[1]
