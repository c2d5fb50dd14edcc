"""Brings the database up to date before a command uses it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core import checks
from django.core.management import call_command
from django.db import close_old_connections, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from gate.errors import InvalidInput
from reviews.access import GATE
from reviews.compliance.checks import restore_triggers
from reviews.errors import Conflict
from reviews.lifecycle.expire import sweep_deadlines
from reviews.management.console import note
from reviews.policies.versions import STARTER_NOTE, create_workspace
from stopfirst_site.logs import log_uncaught_errors

logger = logging.getLogger(__name__)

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
        # Running the old copy would let an ALLOW be spent once in each.
        raise InvalidInput("STOPFIRST_DATABASE_URL", "is not set, and this workspace has moved to PostgreSQL")
    with _one_process_at_a_time():
        if _needs_migrating():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        if create_workspace():
            note(f"New workspace: activated policy v1. {STARTER_NOTE}")


def _check_settings() -> None:
    messages = checks.run_checks(tags=["stopfirst"])
    for message in messages:
        note(f"{message.id}: {message.msg} {message.hint}")
    if any(message.is_serious() for message in messages):
        raise InvalidInput("", "can't start with these settings")


def prepare_to_run() -> None:
    """What a server, a worker and beat each do first."""
    _check_settings()
    log_uncaught_errors()
    if missing := restore_triggers(actor=GATE):
        logger.warning("Reinstalled missing triggers (%s). Run `stopfirst verify`.", ", ".join(missing))
    sweep_deadlines(seconds=3)  # a large backlog is left to the workers, and does not delay the start
    close_old_connections()
