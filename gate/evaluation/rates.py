"""Shares, with 95% intervals."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_Z = 1.96


@dataclass(frozen=True, slots=True)
class Rate:
    count: int
    total: int
    share: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.share:.1%} ({self.low:.1%} to {self.high:.1%})"


def wilson_interval(count: float, total: float) -> tuple[float, float]:
    """Unlike the normal approximation, it holds up near 0 and 1."""
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(max(count * (total - count), 0) / total + _Z**2 / 4) / (total + _Z**2)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)


def rate_of(outcomes: Iterable[bool]) -> Rate | None:
    """The share that is true, or None for no rows."""
    listed = list(outcomes)
    count, total = sum(listed), len(listed)
    if not total:
        return None
    return Rate(count, total, count / total, *wilson_interval(count, total))


def mean_rate(rates: Sequence[Rate]) -> Rate:
    """Each set counts alike, whatever its size. The sets' margins add in quadrature."""
    share = sum(rate.share for rate in rates) / len(rates)
    below = math.hypot(*(rate.share - rate.low for rate in rates)) / len(rates)
    above = math.hypot(*(rate.high - rate.share for rate in rates)) / len(rates)
    return Rate(sum(r.count for r in rates), sum(r.total for r in rates), share, share - below, share + above)
