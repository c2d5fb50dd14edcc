"""psycopg's pool reports "all in use" and "server down" alike, as a timeout.

A caller should wait in the first case and fail at once in the second, so a short wait ends in a direct probe.
`benchmarks.connections` compares this backend with Django's own.
"""

import threading
import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

_LONGEST_WAIT = 15.0
_PROBE_EVERY = 0.5


class _Probe:
    """One thread at a time tries to connect, and the others use its latest result."""

    def __init__(self) -> None:
        self.failure = ""
        self._tried_at = 0.0
        self._worked_at = 0.0
        self._trying = threading.Lock()

    def note_success(self) -> None:
        self.failure, self._worked_at = "", time.monotonic()

    def raise_if_down(self, parameters: dict[str, Any]) -> None:
        started = time.monotonic()
        is_stale = started - max(self._tried_at, self._worked_at) > _PROBE_EVERY
        if is_stale and self._trying.acquire(blocking=False):
            try:
                psycopg.connect(**parameters).close()
                self.note_success()
            except psycopg.Error as error:
                # Under load a new connection can time out while the pooled ones go on working.
                self.failure = "" if self._worked_at > started else str(error)
            finally:
                self._tried_at = time.monotonic()
                self._trying.release()
        if failure := self.failure:
            raise psycopg.OperationalError(failure)

    def server_is_up(self) -> bool:
        return time.monotonic() - self._worked_at < 2 * _PROBE_EVERY


_probe = _Probe()


def _is_alive(connection: psycopg.Connection[Any]) -> bool:
    """Needs no round trip: a server that has stopped leaves an error message and then an end of file."""
    try:
        connection.pgconn.consume_input()
        connection.pgconn.consume_input()
    except psycopg.OperationalError:
        connection.close()
    return not connection.closed


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        pool = self.pool  # type: ignore[attr-defined]
        if not pool:
            return super().get_new_connection(conn_params)
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        pool.open()
        give_up_at = time.monotonic() + _LONGEST_WAIT
        while (left := give_up_at - time.monotonic()) > 0:
            try:
                connection = pool.getconn(timeout=0.01 if _probe.failure else _PROBE_EVERY)
            except PoolTimeout:
                _probe.raise_if_down(conn_params)
                if not _probe.server_is_up():
                    continue
                # Each timeout costs a caller its place in the pool's queue, so now it waits without one.
                connection = pool.getconn(timeout=left)
            if _is_alive(connection):
                _probe.note_success()
                return connection
            pool.putconn(connection)
        raise PoolTimeout(f"no connection within {_LONGEST_WAIT:g} seconds")
