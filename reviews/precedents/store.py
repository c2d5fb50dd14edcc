"""Writes precedents and their uses. Each function runs in the transaction that changes the case."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.utils.text import Truncator

from gate.decision.decide import Decision
from gate.decision.new_precedents import NewPrecedent
from gate.decision.precedents import question_key, text_key
from gate.policy import Policy
from gate.request import Request
from reviews.access import actor_of, visible_to
from reviews.db.rows import insert_rows
from reviews.errors import PrecedentEnded
from reviews.ledger.chain import canonical_json
from reviews.models import Case, Person
from reviews.models.precedents import Precedent, PrecedentUse, Wording
from reviews.precedents.ending import end_precedents, opposing
from reviews.precedents.jobs import schedule_for_precedents
from reviews.search import fold

_OPENING_CHARS = 300


def _reviewers(new: Sequence[NewPrecedent]) -> dict[str, Person]:
    """By the names that the ledger gives them."""
    names = {actor.removeprefix("person:") for item in new for actor in item.made_by}
    return {actor_of(person): person for person in Person.objects.filter(username__in=names)}


def _unsaved(case: Case, request: Request, new: NewPrecedent, people: Sequence[Person]) -> Precedent:
    row = Precedent(
        application_id=case.application_id,
        case=case,
        made_by=people[0],
        confirmed_by=people[1] if len(people) > 1 else None,
        verdict=new.verdict or "",
        settles=new.settles or "",
        is_kept=new.keep,
        user_query=request.question,
        quote=(new.quote or "") if new.verdict == "ACCEPT" else "",
        among=" ".join(sorted({text_key(passage.text) for passage in new.among})),
    )
    if passage := new.passage:
        row.text_key, row.source = text_key(passage.text), passage.source or ""
        row.opening = Truncator(passage.text.strip()[: 2 * _OPENING_CHARS]).chars(_OPENING_CHARS)
        if new.keep:
            scope = {"role": request.role, "context_stub": request.fields["context_stub"]}
            row.kept = canonical_json({"passage": passage.to_dict(), **scope})
    row.search_text = fold(f"{row.user_query} {row.source} {row.quote} {row.opening}")
    return row


def _texts_with_precedents(case: Case, rows: Sequence[Precedent]) -> set[str]:
    keys = {row.text_key for row in rows}
    found = Precedent.objects.filter(text_key__in=keys, application=case.application_id)
    return set(found.values_list("text_key", flat=True).distinct())


def _equivalents(row: Precedent, asked: str, same_as: Collection[int], now: datetime) -> list[Precedent]:
    """Live precedents that make a new one needless: those named as the same question, or an exact repeat."""
    finding = {
        name: getattr(row, name) for name in ("application_id", "text_key", "verdict", "settles", "among")
    }
    alike = (
        Precedent.objects.live(now).filter(visible_to(row.reviewers[-1], "case"), **finding).order_by("pk")
    )
    if row.confirmed_by:
        alike = alike.exclude(confirmed_by=None)
    if row.kept:
        alike = alike.filter(kept=row.kept)
    named = list(alike.filter(pk__in=same_as)) if same_as else []
    return named or list(alike.filter(wordings__question_key=asked, quote=row.quote)[:1])


def _end_disagreement(row: Precedent, now: datetime) -> None:
    """This case was held because precedents disagree on the passage, and its reviewer has now chosen."""
    used = Precedent.objects.live(now).filter(used_in__case=row.case, text_key=row.text_key)
    losers = used.filter(opposing(row.verdict))
    if losers.exists() and used.exclude(opposing(row.verdict)).exclude(verdict="").exists():
        end_precedents(losers, Precedent.Ending.OVERRULED, by=row.reviewers[-1])


def store_precedents(
    *,
    case: Case,
    request: Request,
    policy: Policy,
    new: Sequence[NewPrecedent],
    same_as: Collection[int],
    now: datetime,
) -> list[int]:
    """Returns the ids of the precedents that now hold these findings."""
    asked, reviewers, ids, changed = question_key(request), _reviewers(new), [], []
    rows = [_unsaved(case, request, item, [reviewers[actor] for actor in item.made_by[-2:]]) for item in new]
    # Most texts have no precedent yet, and then there is none to overrule or to repeat.
    on_record = _texts_with_precedents(case, rows)
    wording = {"question": request.question, "follows_chat": bool(request.context_turns), "case": case}
    for row in rows:
        is_known = row.text_key in on_record
        if is_known and row.verdict:
            _end_disagreement(row, now)
        holders = _equivalents(row, asked, same_as, now) if is_known else []
        added = wording | {"added_by": row.reviewers[-1]}
        for holder in holders:
            ids.append(holder.pk)
            if Wording.objects.get_or_create(added, precedent=holder, question_key=asked)[1]:
                changed.append(holder.pk)
        if not holders:
            row.created_at, row.expires_at = now, now + policy.precedents.lifetime
            insert_rows([row])
            insert_rows([Wording(precedent=row, question_key=asked, **added)])
            on_record.add(row.text_key)
            ids.append(row.pk)
            changed.append(row.pk)
    schedule_for_precedents(changed)
    return list(dict.fromkeys(ids))


def record_uses(judged: Sequence[tuple[Case, Decision]]) -> None:
    """Raises `PrecedentEnded` if a decision used a precedent that has ended since it was looked up."""
    uses = [
        PrecedentUse(precedent_id=pk, case=case, at=decision.facts.now)
        for case, decision in judged
        for pk in decision.precedent_ids
    ]
    if Precedent.objects.filter(pk__in={use.precedent_id for use in uses}, ended_at__isnull=False).exists():
        raise PrecedentEnded
    PrecedentUse.objects.bulk_create(uses, ignore_conflicts=True)
