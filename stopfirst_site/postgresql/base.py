"""psycopg's pool reports "all in use" and "server down" alike, as a timeout.

A caller should wait for the first and hear of the second at once, so a short wait ends in a direct probe.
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
    """One thread at a time tries the server, and the others go by its latest finding."""

    def __init__(self) -> None:
        self.failure = ""
        self._tried_at = 0.0
        self._trying = threading.Lock()

    def raise_if_down(self, parameters: dict[str, Any]) -> None:
        if time.monotonic() - self._tried_at > _PROBE_EVERY and self._trying.acquire(blocking=False):
            try:
                psycopg.connect(**parameters).close()
                self.failure = ""
            except psycopg.Error as error:
                self.failure = str(error)
            finally:
                self._tried_at = time.monotonic()
                self._trying.release()
        if failure := self.failure:
            raise psycopg.OperationalError(failure)


_probe = _Probe()


def _is_alive(connection: psycopg.Connection[Any]) -> bool:
    """Needs no round trip: a server that went away has left its farewell, then an end of file."""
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
        while True:
            try:
                connection = pool.getconn(timeout=0.01 if _probe.failure else _PROBE_EVERY)
            except PoolTimeout:
                _probe.raise_if_down(conn_params)
                if time.monotonic() > give_up_at:
                    raise
                continue
            if _is_alive(connection):
                _probe.failure = ""
                return connection
            pool.putconn(connection)
