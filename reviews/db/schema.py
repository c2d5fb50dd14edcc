"""What migrations can't hold: SQLite drops a table's triggers whenever a migration rebuilds it."""

import logging
from dataclasses import dataclass

from django.db import DatabaseError, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

logger = logging.getLogger(__name__)

# The append-only tables, and how to tell that a new row would replace an old one.
_SAME_ROW = {
    "reviews_event": "id = NEW.id OR (case_id = NEW.case_id AND seq = NEW.seq)",
    "reviews_policyversion": "id = NEW.id",
    "reviews_adminaction": "id = NEW.id",
    "reviews_checkpoint": "number = NEW.number",
}
_NOT_ON = {"sqlite": "TRUNCATE", "postgresql": "INSERT"}


@dataclass(frozen=True)
class _Guard:
    table: str
    operation: str
    condition: str = ""
    message: str = "is append-only"

    @property
    def name(self) -> str:
        return f"guard_{self.table}_{self.operation.lower()}"

    def create_sql(self, vendor: str) -> str:
        each = "STATEMENT" if self.operation == "TRUNCATE" else "ROW"
        when = f"WHEN ({self.condition})" if self.condition else ""
        head = f"CREATE TRIGGER {self.name} BEFORE {self.operation} ON {self.table} FOR EACH {each} {when}"
        message = f"'{self.table} {self.message}'"
        if vendor == "sqlite":
            return f"{head} BEGIN SELECT RAISE(ABORT, {message}); END"
        return f"{head} EXECUTE FUNCTION stopfirst_refuse({message})"


_GUARDS = (
    *(_Guard(table, operation) for table in _SAME_ROW for operation in ("UPDATE", "DELETE", "TRUNCATE")),
    # SQLite's REPLACE skips delete triggers unless the connection turns recursive_triggers on.
    *(
        _Guard(table, "INSERT", f"EXISTS (SELECT 1 FROM {table} WHERE {same})")
        for table, same in _SAME_ROW.items()
    ),
    _Guard("reviews_eventtext", "UPDATE", message="can be erased, but not changed"),
    _Guard("reviews_case", "DELETE", message="keeps every case"),
    _Guard(
        "reviews_case",
        "UPDATE",
        "OLD.closed_at IS NOT NULL AND (NEW.state <> OLD.state OR NEW.judgment <> OLD.judgment)",
        "never reopens a closed case",
    ),
)
_REFUSAL = "BEGIN RAISE EXCEPTION USING MESSAGE = TG_ARGV[0], ERRCODE = 'integrity_constraint_violation'; END"
_REFUSE_FUNCTION = (
    f"CREATE OR REPLACE FUNCTION stopfirst_refuse() RETURNS trigger LANGUAGE plpgsql AS $${_REFUSAL}$$"
)
# Each enabled trigger's name, and the code that it runs.
_LIST_TRIGGERS = {
    "sqlite": "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": """
        SELECT tgname, prosrc FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
        WHERE tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)
    """,
}
_TABLES_IN_OTHER_SCHEMAS = """
    SELECT schemaname || '.' || tablename FROM pg_tables
    WHERE schemaname NOT IN ('information_schema', current_schema()) AND left(schemaname, 3) <> 'pg_'
"""
# Single sign-on's tables stay behind when it is switched off.
_TABLES_WITHOUT_MODELS = {
    "django_migrations",
    *(f"account_{name}" for name in ("emailaddress", "emailconfirmation")),
    *(f"socialaccount_social{name}" for name in ("account", "app", "token")),
}


def _guards(connection: BaseDatabaseWrapper) -> list[_Guard]:
    tables = connection.introspection.table_names()
    return [g for g in _GUARDS if g.table in tables and g.operation != _NOT_ON[connection.vendor]]


def missing_triggers(connection: BaseDatabaseWrapper) -> list[str]:
    """One that has its name, but has been disabled or given other code, counts as missing."""
    with connection.cursor() as cursor:
        cursor.execute(_LIST_TRIGGERS[connection.vendor])
        present = {name: code.strip() for name, code in cursor.fetchall()}
    return [
        guard.name
        for guard in _guards(connection)
        if present.get(guard.name) not in (guard.create_sql("sqlite"), _REFUSAL)
    ]


def foreign_tables(connection: BaseDatabaseWrapper) -> list[str]:
    own = {*connection.introspection.django_table_names(), *_TABLES_WITHOUT_MODELS}
    found = [name for name in connection.introspection.table_names() if name not in own]
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_TABLES_IN_OTHER_SCHEMAS)
            found += [name for (name,) in cursor.fetchall()]
    return found


def _drop(connection: BaseDatabaseWrapper, guard: _Guard) -> None:
    on_table = "" if connection.vendor == "sqlite" else f" ON {guard.table}"
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TRIGGER IF EXISTS {guard.name}{on_table}")


def drop_triggers(connection: BaseDatabaseWrapper) -> None:
    for guard in _guards(connection):
        _drop(connection, guard)


def install_triggers(connection: BaseDatabaseWrapper) -> None:
    missing = missing_triggers(connection)
    with transaction.atomic(connection.alias), connection.cursor() as cursor:
        if missing and connection.vendor == "postgresql":
            cursor.execute(_REFUSE_FUNCTION)
        for guard in _guards(connection):
            if guard.name in missing:
                _drop(connection, guard)  # it may be there, but disabled
                cursor.execute(guard.create_sql(connection.vendor))


def install_search_index(connection: BaseDatabaseWrapper) -> None:
    """Substring search on PostgreSQL. It is only a speed-up, so a server without pg_trgm still works."""
    if connection.vendor != "postgresql" or "reviews_casetext" not in connection.introspection.table_names():
        return
    try:
        with transaction.atomic(connection.alias), connection.cursor() as cursor:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            cursor.execute(
                "CREATE INDEX IF NOT EXISTS casetext_trigrams ON reviews_casetext "
                "USING gin (search_text gin_trgm_ops)"
            )
    except DatabaseError as error:
        logger.warning("Text search will scan, because pg_trgm can't be installed: %s", error)
