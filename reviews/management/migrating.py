"""Brings the database up to date before a command uses it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from gate.errors import InvalidInput
from reviews.errors import Conflict
from reviews.management.console import note
from reviews.policies.versions import STARTER_NOTE, create_workspace

MOVED_MARKER = "moved-to-postgres"
_MIGRATION_LOCK = 0x53544F50


def _needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    known = executor.loader.disk_migrations
    if any(app == "reviews" and (app, name) not in known for app, name in executor.loader.applied_migrations):
        raise Conflict(
            "newer_database", "A newer version of Stop-First has used this database. Upgrade this one."
        )
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])


def prepare_database() -> None:
    if connection.vendor == "sqlite" and (settings.HOME / MOVED_MARKER).exists():
        # With both databases in use, an ALLOW could be consumed once in each.
        raise InvalidInput("STOPFIRST_DATABASE_URL", "is not set, and this workspace has moved to PostgreSQL")
    with _one_process_at_a_time():
        if _needs_migrating():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        if create_workspace():
            note(f"New workspace: activated policy v1. {STARTER_NOTE}")
