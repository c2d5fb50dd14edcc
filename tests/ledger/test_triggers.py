import pytest
from django.db import DatabaseError, connection, transaction

from reviews.db import schema
from reviews.ledger.seal import seal_pending
from tests.support.judge import OFF_TOPIC

TABLES = {
    "reviews_event": "actor",
    "reviews_policyversion": "text",
    "reviews_adminaction": "actor",
    "reviews_checkpoint": "signature",
}


@pytest.fixture
def refused(submit, sql):
    submit(OFF_TOPIC)
    seal_pending()
    sql()

    def refused(statement, message="append-only"):
        with pytest.raises(DatabaseError, match=message), transaction.atomic():
            sql(statement)

    return refused


@pytest.mark.parametrize(("table", "column"), TABLES.items())
def test_an_append_only_table_refuses_every_change(refused, sql, table, column):
    refused(f"UPDATE {table} SET {column} = 'x'")
    refused(f"DELETE FROM {table}")
    if connection.vendor == "postgresql":
        key = "number" if table == "reviews_checkpoint" else "id"
        refused(f"TRUNCATE {table} CASCADE")
        refused(f"INSERT INTO {table} SELECT * FROM {table} ON CONFLICT ({key}) DO UPDATE SET {column} = 'x'")
        return
    for recursive in ("OFF", "ON"):  # other programs' connections leave it off
        sql(f"PRAGMA recursive_triggers = {recursive}")
        refused(f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}")


def test_a_case_is_never_removed_or_reopened_and_its_text_is_never_changed(refused):
    refused("DELETE FROM reviews_case", "keeps every case")
    refused("UPDATE reviews_case SET state = 'CLOSED', judgment = 'ALLOW'", "never reopens")
    refused("UPDATE reviews_eventtext SET words = '{}'", "can be erased, but not changed")


def test_a_trigger_that_was_disabled_or_emptied_counts_as_missing_and_is_restored(refused, sql):
    name = "guard_reviews_event_update"
    assert schema.missing_triggers(connection) == []
    if connection.vendor == "postgresql":
        sql(f"ALTER TABLE reviews_event DISABLE TRIGGER {name}")
    else:
        sql(
            f"DROP TRIGGER {name}",
            f"CREATE TRIGGER {name} BEFORE UPDATE ON reviews_event BEGIN SELECT 1; END",
        )
    assert schema.missing_triggers(connection) == [name]
    sql("UPDATE reviews_event SET actor = actor")
    schema.install_triggers(connection)
    refused("UPDATE reviews_event SET actor = actor")
