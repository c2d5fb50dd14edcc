"""Our PostgreSQL backend beside Django's own, both pooled: a query's cost, and a refusal in an outage."""

import argparse
import time
from contextlib import suppress
from functools import partial
from typing import Any

from benchmarks.harness import measure, report, workspace  # isort: split

from django.db import OperationalError, connections

from tests.support.programs import Postgres

# Django's needs a round trip to notice a dead connection. Both wait up to 15 seconds for a busy pool.
_DJANGOS = {"ENGINE": "django.db.backends.postgresql", "CONN_HEALTH_CHECKS": True}


def _query(connection: Any) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    connection.close()


def _seconds_to_refuse(connection: Any) -> float:
    started = time.monotonic()
    with suppress(OperationalError):
        _query(connection)
    return time.monotonic() - started


def main() -> int:
    argparse.ArgumentParser(prog="python -m benchmarks.connections", description=__doc__).parse_args()
    with Postgres() as server, workspace("postgresql", DATABASE_URL=server.url()):
        ours = connections.settings["default"]
        options = ours["OPTIONS"] | {"pool": ours["OPTIONS"]["pool"] | {"timeout": 15}}
        connections.settings["django"] = ours | _DJANGOS | {"OPTIONS": options}
        both = {"Ours": connections["default"], "Django's": connections["django"]}
        costs = [1000 * measure(partial(_query, each), runs=2000).median for each in both.values()]
        server.stop()
        rows = list(zip(both, costs, map(_seconds_to_refuse, both.values()), strict=True))
        connections["django"].close_pool()  # type: ignore[attr-defined]
    return report(
        "PostgreSQL backends", ("Backend", "Connect and query, µs", "Refusal in an outage, s"), rows
    )


if __name__ == "__main__":
    raise SystemExit(main())
