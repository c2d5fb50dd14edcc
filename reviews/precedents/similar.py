"""With `reuse = "similar"`, a model matches other wordings of a question to its precedents."""

import logging
import re
from collections.abc import Sequence
from datetime import datetime

from gate.decision.facts import PrecedentMatch
from gate.decision.precedents import plain_wording
from gate.errors import JudgeBusy
from gate.judges import similarity
from gate.request import Passage, Request
from reviews.db import release_connection
from reviews.models.precedents import Precedent, Wording
from reviews.precedents.lookup import by_text_key
from reviews.precedents.matches import load_precedents

logger = logging.getLogger(__name__)

_LATEST_WORDINGS = 500
_MOST_COMPARISONS = 8  # each one runs the model


def _figures(question: str) -> list[str]:
    return re.findall(r"[-+]?\d+(?:[.,]\d+)*", question)


def _candidates(question: str, wordings: set[str]) -> list[str]:
    """Those that share the most words with the question. Another number always makes another question."""
    ours = set(plain_wording(question).split())

    def overlap(wording: str) -> tuple[float, str]:
        theirs = set(plain_wording(wording).split())
        return len(ours & theirs) / len(ours | theirs), wording

    possible = (wording for wording in wordings if _figures(wording) == _figures(question))
    return sorted(possible, key=overlap, reverse=True)[:_MOST_COMPARISONS]


def _rewordings(question: str, wordings: set[str]) -> set[str]:
    """None are found if the model fails, which leaves the case to a person."""
    candidates = _candidates(question, wordings)
    try:
        return {
            c for c in candidates if similarity.same_question(question, c) >= similarity.SAME_QUESTION_FROM
        }
    except JudgeBusy:
        raise
    except Exception as error:
        # The exception's own message may quote the question, so only its type is logged.
        logger.warning("Comparing two wordings failed with %s", type(error).__name__)
        return set()


def find_similar(
    *, application_id: int, request: Request, passages: Sequence[Passage], now: datetime
) -> tuple[PrecedentMatch, ...]:
    """Precedents on `passages`, which the judge found uncertain, for other wordings of the question.

    A follow-up matches nothing, since its words alone do not say what it asks.
    """
    if request.context_turns:
        return ()
    by_text = by_text_key(passages)
    on_texts = Precedent.objects.live(now).filter(application=application_id, text_key__in=by_text)
    wordings = Wording.objects.filter(precedent__in=on_texts.exclude(verdict=""), follows_chat=False)
    known = list(wordings.order_by("-pk").values_list("precedent", "question")[:_LATEST_WORDINGS])
    if not known:
        return ()
    release_connection()
    matched = _rewordings(request.question, {question for _, question in known})
    rows = load_precedents({pk for pk, question in known if question in matched})
    return tuple(
        row.on_passage(passage, similar=True) for row in rows for passage in by_text.get(row.text_key, ())
    )
