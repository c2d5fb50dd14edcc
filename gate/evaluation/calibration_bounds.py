"""Exact binomial tests of "the risk is above this"."""

import math

_MOST_LABELS = 10**7


def chance_of_at_most(wrong: int, total: int, risk: float) -> float:
    """The p-value: how likely so few errors are if the true risk is `risk`."""
    if wrong >= total:
        return 1.0
    log_term, log_odds = total * math.log1p(-risk), math.log(risk) - math.log1p(-risk)
    chance = math.exp(log_term)
    for k in range(wrong):
        log_term += math.log((total - k) / (k + 1)) + log_odds
        chance += math.exp(log_term)
    return min(chance, 1.0)


def shows(wrong: int, total: int, risk: float, confidence: float) -> bool:
    return chance_of_at_most(wrong, total, risk) <= 1 - confidence


def upper_bound(wrong: int, total: int, confidence: float) -> float:
    """The one-sided Clopper-Pearson bound."""
    low, high = 0.0, 1.0
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (low, middle) if shows(wrong, total, middle, confidence) else (middle, high)
    return high


def fewest_labels(risk: float, confidence: float) -> int:
    """How many it takes when none is wrong."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-risk))


def more_labels(wrong: int, total: int, observed: float, risk: float, confidence: float) -> int | None:
    """About how many more would pass the test, if errors go on at the `observed` rate; or None."""
    more = max(fewest_labels(risk, confidence) - total, 1)
    while observed < 0.95 * risk and more < _MOST_LABELS:
        if shows(wrong + round(observed * more), total + more, risk, confidence):
            return more
        more += 1 + more // 20
    return None
