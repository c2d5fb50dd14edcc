"""When this process last had something to do. An idle embedded server looks for work less often."""

import math
import time
from collections.abc import Callable
from typing import Any

from reviews.models import Heartbeat
from reviews.models.tallies import Tally

_BOOKKEEPING = (Heartbeat._meta.db_table, Tally._meta.db_table)
_last_active = -math.inf


def note_activity() -> None:
    global _last_active
    _last_active = time.monotonic()


def seconds_idle() -> float:
    return time.monotonic() - _last_active


def note_writes(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    """A database execute wrapper. A task that changed a row may have more to do, or work for others."""
    result = execute(sql, params, many, context)
    is_write = sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")) and not any(
        t in sql for t in _BOOKKEEPING
    )
    # SQLite gives an INSERT … RETURNING no row count until its rows are fetched.
    if is_write and (context["cursor"].rowcount or sql.startswith("INSERT")):
        note_activity()
    return result
