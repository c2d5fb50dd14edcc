"""Transactions, row locks and database failures: what differs between SQLite and PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TypeVar

from django.db import InterfaceError, InternalError, OperationalError, connection, transaction
from django.db.models import Model, QuerySet

# PostgreSQL reports its own crash, and a write to a standby after a failover, as an InternalError.
DATABASE_DOWN = (OperationalError, InterfaceError, InternalError)

_M = TypeVar("_M", bound=Model)

# SQLite's own busy handler sleeps and polls. Queueing on a lock instead keeps the slowest writes quick.
_sqlite_writer = threading.RLock()


@contextmanager
def write_transaction() -> Iterator[None]:
    """Every write goes in one of these. Never judge, sleep or use the network inside it."""
    with _sqlite_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def lock_available_rows(rows: QuerySet[_M]) -> QuerySet[_M]:
    """Lock the rows that nobody else has locked. On SQLite the write transaction is the lock."""
    return rows.select_for_update(skip_locked=True, of=["self"], no_key=connection.vendor == "postgresql")


def release_connection() -> None:
    """Before a long wait, such as for a judge: a pooled connection goes back for others to use."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()
