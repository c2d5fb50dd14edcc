"""Durations as a policy writes them: "2s", "30m", "72h", "7d"."""

import re
from datetime import timedelta

from gate.errors import InvalidInput

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
LONGEST_DURATION = timedelta(days=3650)


def read_duration(value: object, field: str) -> timedelta:
    match = re.fullmatch(r"([0-9]{1,9})([smhd])", value) if isinstance(value, str) else None
    if not match:
        raise InvalidInput(field, 'must be a duration such as "2s", "30m", "72h" or "7d"')
    duration = timedelta(seconds=int(match[1]) * _UNIT_SECONDS[match[2]])
    if not timedelta(0) < duration <= LONGEST_DURATION:
        raise InvalidInput(field, "must be at least one second and at most ten years")
    return duration


def format_duration(duration: timedelta) -> str:
    """The inverse of `read_duration`, in the largest unit that fits. One day is written "24h"."""
    seconds = int(duration.total_seconds())
    units = "dhms" if duration > timedelta(days=1) else "hms"
    unit = next(unit for unit in units if seconds % _UNIT_SECONDS[unit] == 0)
    return f"{seconds // _UNIT_SECONDS[unit]}{unit}"
