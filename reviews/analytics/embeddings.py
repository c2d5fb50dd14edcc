"""Questions' embeddings, computed when they are first needed and then stored."""

import time
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from gate.judges.similarity import embed_question
from reviews.db import lock_available_rows, release_connection, write_transaction
from reviews.models import Case
from reviews.models.analytics import QuestionEmbedding

_FLOAT = np.dtype("<f4")
_QUERIED_TOGETHER = 2000


def _store(new: Mapping[int, QuestionEmbedding]) -> None:
    with write_transaction():
        # The lock keeps an erasure from running between this check and the insert.
        unerased = lock_available_rows(Case.objects.filter(pk__in=new, erased_at=None))
        QuestionEmbedding.objects.bulk_create([new[case.pk] for case in unerased], ignore_conflicts=True)


def embeddings(questions: Mapping[str, tuple[int, str]], *, seconds: float) -> dict[str, NDArray[np.float32]]:
    """`questions` maps a question key to a case's id and the question.

    Missing embeddings are computed in that order for about `seconds`, and the rest are left out.
    It may raise `JudgeError` or `JudgeBusy`.
    """
    keys, found = list(questions), dict[str, bytes | memoryview]()
    for start in range(0, len(keys), _QUERIED_TOGETHER):
        stored = QuestionEmbedding.objects.filter(question_key__in=keys[start : start + _QUERIED_TOGETHER])
        found.update(stored.values_list("question_key", "vector"))
    new: dict[int, QuestionEmbedding] = {}
    stop_at = time.monotonic() + seconds
    release_connection()
    for key in [key for key in keys if key not in found][:_QUERIED_TOGETHER]:
        case_id, question = questions[key]
        found[key] = np.asarray(embed_question(question), _FLOAT).tobytes()
        new[case_id] = QuestionEmbedding(text_id=case_id, question_key=key, vector=found[key])
        if time.monotonic() > stop_at:
            break
    if new:
        _store(new)
    return {key: np.frombuffer(vector, _FLOAT) for key, vector in found.items()}
