"""Sets Django up on a scratch folder, with SQLite or, under `--database postgresql`, a server of its own."""

import os
import shutil
import tempfile
from contextlib import ExitStack

import django
import pytest

from stopfirst_site.environment import ignore_foreign_settings
from tests.support import programs

_PLUGINS = [f"tests.support.{name}" for name in ("fixtures", "browser", "server")]
pytest.register_assert_rewrite(*_PLUGINS)

_KEPT_SETTINGS = ("STOPFIRST_MODEL_DIR", "STOPFIRST_MODEL_CACHE")
_DATABASE_FIXTURES = {"db", "transactional_db", "_django_db_helper"}


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=("sqlite", "postgresql"),
        default="sqlite",
        help="postgresql runs only the tests that use the test database, on a server started for them",
    )
    parser.addoption("--forbid-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    for name in [name for name in os.environ if name.startswith("STOPFIRST_") and name not in _KEPT_SETTINGS]:
        del os.environ[name]
    os.environ["STOPFIRST_HOME"] = tempfile.mkdtemp(prefix="stopfirst-tests-")
    cleanup.callback(shutil.rmtree, os.environ["STOPFIRST_HOME"], ignore_errors=True)
    # Playwright keeps an event loop in the main thread, which Django would take for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    if config.getoption("database") == "postgresql" and programs.postgres_folder():
        os.environ["STOPFIRST_DATABASE_URL"] = cleanup.enter_context(programs.Postgres()).url()
    ignore_foreign_settings()
    django.setup()
    for plugin in _PLUGINS:
        config.pluginmanager.import_plugin(plugin)


def pytest_collection_modifyitems(config, items):
    if config.getoption("database") == "postgresql":
        items[:] = [
            item
            for item in items
            if (item.get_closest_marker("django_db") or _DATABASE_FIXTURES & set(item.fixturenames))
            and not item.get_closest_marker("browser")
        ]
        if not programs.postgres_folder():
            for item in items:
                item.add_marker(pytest.mark.skip(reason="PostgreSQL is not installed"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("forbid_skips"):
        report.outcome, report.longrepr = "failed", f"Skips are forbidden here: {report.longrepr}"
    return report
