"""Copy the embedded workspace in STOPFIRST_HOME to the empty database that STOPFIRST_DATABASE_URL names.

Stop the server first. The copy is one transaction, and the embedded file is left in place.
"""

import argparse
import time

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, connections, models, transaction

from gate.errors import InvalidInput
from reviews import clock
from reviews.db import schema
from reviews.errors import Conflict
from reviews.management.base import WorkspaceCommand
from reviews.management.console import note, progress
from reviews.management.migrating import MOVED_MARKER
from reviews.models import AdminAction, Application, Case, Heartbeat, Person, PolicyVersion
from reviews.tasks.schedule import IDLE_SWEEP_SECONDS
from stopfirst_site import environment

_SOURCE = "embedded"


def _open_source() -> None:
    if connection.vendor != "postgresql":
        raise InvalidInput("STOPFIRST_DATABASE_URL", "must name the PostgreSQL database to copy to")
    source = environment.embedded_database(settings.HOME)
    if not source["NAME"].exists():
        raise InvalidInput("STOPFIRST_HOME", f"{settings.HOME} holds no embedded workspace")
    if (settings.HOME / MOVED_MARKER).exists():
        raise Conflict(
            "moved", f"This workspace has moved. To copy it again, delete {MOVED_MARKER} beside it."
        )
    connections.settings[_SOURCE] = connections.configure_settings({"default": source})["default"]
    call_command("migrate", database=_SOURCE, interactive=False, verbosity=0, skip_checks=True)


def _require_stopped_server() -> None:
    """A running server sweeps every few seconds, so wait until the next sweep would be overdue."""
    sweeps = Heartbeat.objects.using(_SOURCE).filter(name="sweep").values_list("at", flat=True)
    if last := sweeps.first():
        overdue_in = IDLE_SWEEP_SECONDS + 4 - max((clock.now() - last).total_seconds(), 0)
        time.sleep(max(overdue_in, 0))
        if sweeps.first() != last:
            raise Conflict("in_use", "A server is using the embedded workspace. Stop it first.")


def _require_empty_target() -> None:
    is_used = any(model._default_manager.exists() for model in (Application, Person, AdminAction))
    if is_used or PolicyVersion.objects.count() > 1:
        raise Conflict("not_empty", "The PostgreSQL database already holds a workspace. Use an empty one.")


def _copy(model: type[models.Model]) -> None:
    fields, quote = model._meta.concrete_fields, connection.ops.quote_name
    rows = model._base_manager.using(_SOURCE).order_by("pk").values_list(*(f.attname for f in fields))
    table, total, target = model._meta.db_table, rows.count(), connections["default"]
    statement = f"COPY {quote(table)} ({', '.join(quote(str(f.column)) for f in fields)}) FROM STDIN"
    with (
        connection.cursor() as cursor,
        target.wrap_database_errors,
        cursor.copy(statement) as copy,
        progress(table) as report,
    ):
        for done, row in enumerate(rows.iterator(), 1):
            copy.write_row([f.get_db_prep_save(value, target) for f, value in zip(fields, row, strict=True)])
            if done % 1000 == 0:
                report(done, total)
    if model._base_manager.count() != total:
        raise Conflict("incomplete", f"{table} was not copied whole, so nothing was moved.")


def _replace_everything(tables: list[type[models.Model]]) -> None:
    schema.drop_triggers(connection)
    with connection.cursor() as cursor:
        cursor.execute(f"TRUNCATE {', '.join(model._meta.db_table for model in tables)}")
        for model in tables:
            _copy(model)
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
        schema.install_triggers(connection)
        cursor.execute("ANALYZE")


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """The address comes from the environment, which keeps its password out of process lists."""

    def run(self, args: argparse.Namespace) -> int:
        _open_source()
        _require_stopped_server()
        tables = [
            m for m in apps.get_models(include_auto_created=True) if m._meta.managed and not m._meta.proxy
        ]
        # The source's transaction holds its write lock, so nothing changes there during the copy.
        with transaction.atomic(_SOURCE):
            with transaction.atomic():
                _require_empty_target()
                _replace_everything(tables)
            (settings.HOME / MOVED_MARKER).write_text(
                "Delete this file to use the embedded database again.\n"
            )
        print(f"Moved {Case.objects.count():,} cases, with everything else in the workspace, to PostgreSQL.")
        note("Keep STOPFIRST_HOME: its keys sign sessions and the ledger. Next, run `stopfirst verify`.")
        return 0
