import pytest
from django.db import connection

from reviews.db import schema


@pytest.fixture(autouse=True)
def own_key_and_copies(settings, tmp_path):
    settings.SIGNING_KEY_FILE = tmp_path / "signing_key.pem"
    settings.CHECKPOINT_FOLDER = tmp_path / "checkpoints"


@pytest.fixture
def sql(db):
    def sql(*statements):
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                cursor.execute(
                    "SET CONSTRAINTS ALL IMMEDIATE"
                )  # a table with checks pending can't be altered
            for statement in statements:
                cursor.execute(statement)

    return sql


@pytest.fixture
def tamper(sql):
    """Runs SQL as someone who owns the database, and so can take the triggers away."""

    def tamper(*statements):
        sql()
        schema.drop_triggers(connection)
        sql(*statements)
        schema.install_triggers(connection)

    return tamper


@pytest.fixture
def problems(db):
    from reviews.ledger.verify import Verifier  # this file can be loaded before Django is set up

    return lambda **options: [str(problem) for problem in Verifier(**options).problems()]
