import os
import re
from pathlib import Path

import pytest

from gate.errors import InvalidInput
from stopfirst_site import environment
from stopfirst_site.checks import check_settings

ROOT = Path(__file__).parents[2]
OIDC = {"issuer": "https://id.example.com", "client_id": "gate", "groups": {"admin": ["staff"]}}


def test_the_code_the_list_of_names_and_the_docs_agree():
    sources = [
        path for folder in ("gate", "reviews", "stopfirst_site") for path in (ROOT / folder).rglob("*.py")
    ]
    code = "".join(path.read_text() for path in sources)
    read = re.findall(
        r'(?:\bSTOPFIRST_|\b(?:setting|listed|number|choice|_path)\(\s*")([A-Z][A-Z_]*[A-Z])\b', code
    )
    documented = re.findall(r"^\| `STOPFIRST_(\w+)`", (ROOT / "docs/reference/settings.md").read_text(), re.M)
    assert set(read) == set(environment.NAMES) == set(documented)
    checks = set(re.findall(r'id="(stopfirst\.\w+)"', code))
    assert checks == set(
        re.findall(r"`(stopfirst\.[EW]\d+)`", (ROOT / "docs/reference/settings.md").read_text())
    )


@pytest.mark.server
def test_the_deployment_check_is_clean_until_plain_http_is_chosen(site):
    assert "no issues (0 silenced)" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout
    site.env["STOPFIRST_PUBLIC_URL"] = "http://gate.example.com"
    assert "security.W012" in site.run("check", "--deploy", "--fail-level", "WARNING", expect=1).stderr


@pytest.mark.parametrize(
    ("changed", "found"),
    [
        ({"OIDC": OIDC}, []),
        ({"REDIS_URL": "localhost:6379"}, ["E002"]),
        ({"REDIS_URL": "redis://localhost:port/0"}, ["E002"]),
        ({"REDIS_URL": "rediss://:p%40ss@cache.example.com:6380/2?ssl_cert_reqs=required"}, []),
        ({"METRICS_TOKEN": "short"}, ["W004"]),
        ({"NAMED_HOSTS": ["https://gate.example.com"]}, ["E005"]),
        ({"OIDC": OIDC | {"client_id": ""}}, ["E007"]),
        ({"OIDC": OIDC | {"issuer": "http://localhost.example.com"}}, ["E008"]),
        ({"OIDC": OIDC | {"groups": {"admin": []}}}, ["E009"]),
    ],
)
def test_a_misconfiguration_has_a_number_and_a_hint(settings, monkeypatch, changed, found):
    monkeypatch.setenv("STOPFIRST_DATABASE_URL", "postgresql:///gate")
    for name, value in changed.items():
        setattr(settings, name, value)
    assert [m.id for m in check_settings() if m.hint] == [f"stopfirst.{number}" for number in found]


def test_a_misspelt_setting_is_pointed_out(monkeypatch):
    monkeypatch.setenv("STOPFIRST_DATABSE_URL", "postgresql:///gate")
    assert [m.hint for m in check_settings()] == ["Did you mean STOPFIRST_DATABASE_URL?"]


@pytest.mark.parametrize(
    ("name", "typed", "read"),
    [
        ("WEB_PROCESSES", "0", lambda: environment.number("WEB_PROCESSES", 2)),
        ("WEB_PROCESSES", "two", lambda: environment.number("WEB_PROCESSES", 2)),
        ("LOG_FORMAT", "xml", lambda: environment.choice("LOG_FORMAT", "json", "text")),
        ("PUBLIC_URL", "gate.example.com", environment.public_address),
        ("PUBLIC_URL", "https://example.com/../gate?x", environment.public_address),
        ("DATABASE_URL", "mysql://me:secret@db/gate", lambda: environment.database(ROOT)),
    ],
)
def test_an_unreadable_value_is_refused_by_name(monkeypatch, name, typed, read):
    monkeypatch.setenv(f"STOPFIRST_{name}", typed)
    with pytest.raises(InvalidInput, match=f"^STOPFIRST_{name}: must") as refusal:
        read()
    assert "secret" not in str(refusal.value)


def test_the_guarded_systems_variables_are_dropped(monkeypatch):
    theirs = ("PGHOST", "PGOPTIONS", "CELERY_BROKER_URL", "SCRIPT_NAME")
    for name in theirs:
        monkeypatch.setenv(name, "theirs")
    environment.ignore_foreign_settings()
    assert not set(theirs) & set(os.environ)


@pytest.mark.server
def test_worker_refuses_to_start_without_redis(site):
    assert "STOPFIRST_REDIS_URL: is not set" in site.run("worker", expect=2).stderr
