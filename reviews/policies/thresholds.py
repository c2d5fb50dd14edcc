"""Strictness: the named values of `thresholds.accept`, and what each would have done to recent requests."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from gate.policy import Policy
from gate.policy.judge_settings import Thresholds
from reviews.policies.editing import with_values
from reviews.policies.history import SOURCES, decide_again, load_past, replay_judgment, rows_of

STRICTNESS = {"Lenient": 0.67, "Balanced": Thresholds().accept, "Strict": 0.85}

_RECENT_REQUESTS = 300


def with_thresholds(text: str, **values: float) -> str:
    return with_values(text, {("thresholds", name): value for name, value in values.items()})


def recent_judgments(policy: Policy, accepts: Iterable[float]) -> tuple[str, dict[float, Counter[str]]]:
    """How the latest cases would have been judged on arrival at each level.

    With no cases it takes previews, and the first item says which.
    Requests that this policy's judge has not read are left out.
    """
    policies = {a: replace(policy, thresholds=replace(policy.thresholds, accept=a)) for a in accepts}
    source = next((source for source in SOURCES if rows_of(source).exists()), SOURCES[0])
    counts: dict[float, Counter[str]] = {accept: Counter() for accept in policies}
    for past in load_past(list(rows_of(source).filter(erased_at=None).reverse()[:_RECENT_REQUESTS])):
        if past.judgments and replay_judgment(past.judgments[0], past.policy, policy)[0]:
            for accept, each in policies.items():
                counts[accept][decide_again(past.judgments[0], each).judgment] += 1
    return source, counts
