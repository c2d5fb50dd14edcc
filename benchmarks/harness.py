"""What the benchmarks share: a scratch workspace, timing, and a table of results.

Importing this sets Django up on a scratch folder, so import it before anything from `reviews`.
"""

import argparse
import atexit
import math
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module, reload
from pathlib import Path
from unittest.mock import patch

import django
from django.apps import apps
from django.conf import settings
from django.db import connections

from stopfirst_site import delivery_settings, environment

if not apps.ready:
    for _name in [name for name in os.environ if name.startswith("STOPFIRST_") and "_MODEL_" not in name]:
        del os.environ[_name]
    os.environ["STOPFIRST_HOME"] = tempfile.mkdtemp(prefix="stopfirst-benchmark-")
    atexit.register(shutil.rmtree, os.environ["STOPFIRST_HOME"], ignore_errors=True)
    environment.ignore_foreign_settings()
    django.setup()
    settings.ALLOWED_HOSTS.append("testserver")

from tests.support.programs import Postgres
from tests.support.server import Site

DATABASES = ("sqlite", "postgresql")
# What a small dedicated server would have. PostgreSQL's own defaults suit a machine with 512 MB.
_POSTGRES_OPTIONS = ("shared_buffers=1GB", "max_wal_size=4GB", "random_page_cost=1.1")


def add_workspace_options(parser: argparse.ArgumentParser, *, database: str = "postgresql") -> None:
    parser.add_argument("--database", choices=DATABASES, default=database, help="default: %(default)s")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the workspace here, and reuse it the next time"
    )


def _disconnect() -> None:
    connection = connections["default"]
    connection.close()
    if hasattr(connection, "close_pool"):
        connection.close_pool()
    del connections["default"]


def _point_django_at(site: Site) -> None:
    _disconnect()
    with patch.dict(os.environ, site.env, clear=True):
        database, delivery = environment.database(site.home), reload(delivery_settings)
    connections.settings.update(connections.configure_settings({"default": database}))
    settings.HOME, settings.SECRET_KEY = site.home, environment.secret_key(site.home)
    for name in delivery.__all__:
        setattr(settings, name, getattr(delivery, name))


@contextmanager
def workspace(database: str, keep: Path | None = None, **where: str) -> Iterator[Site]:
    """A migrated workspace, which this process's models use too. `where` are further settings of its Site."""
    with ExitStack() as stack:
        folder = keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stopfirst-benchmark-")))
        if database == "postgresql" and "DATABASE_URL" not in where:
            server = Postgres(durable=True, options=_POSTGRES_OPTIONS, keep=keep and keep / "postgresql")
            where["DATABASE_URL"] = stack.enter_context(server).url()
        site = stack.enter_context(Site(folder.absolute() / f"home-{database}", **where))
        _point_django_at(site)
        stack.callback(_disconnect)
        import_module("reviews.management.migrating").prepare_database()
        yield site


@dataclass(frozen=True)
class Timings:
    """Milliseconds."""

    samples: Sequence[float]

    def percentile(self, share: float) -> float:
        return sorted(self.samples)[max(math.ceil(share * len(self.samples)) - 1, 0)]

    @property
    def median(self) -> float:
        return self.percentile(0.5)

    @property
    def p95(self) -> float:
        return self.percentile(0.95)


def measure(work: Callable[[], object], *, runs: int = 40, warm_up: int = 2) -> Timings:
    samples = []
    for _ in range(warm_up + runs):
        started = time.perf_counter()
        work()
        samples.append((time.perf_counter() - started) * 1000)
    return Timings(samples[warm_up:])


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "met" if value else "MISSED"
    if isinstance(value, int | float):
        return f"{value:,.1f}" if isinstance(value, float) else f"{value:,}"
    return str(value)


def report(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> int:
    """Print a Markdown table, where a boolean says whether a target was met. Returns the exit status."""
    rows = list(rows)
    table = [list(headings), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in table:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)
    return int(any(value is False for row in rows for value in row))
