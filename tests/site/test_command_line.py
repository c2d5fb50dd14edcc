import io
import json
import re
import sqlite3
import subprocess
import sys

import httpx
import pytest
from django.core.management import CommandError, call_command

from gate import __version__
from reviews.accounts.keys import authenticate_key
from reviews.models import Person, PolicyVersion
from reviews.policies.versions import active_version
from stopfirst_site.cli import COMMANDS, main
from tests.support.fixtures import PASSWORD
from tests.support.programs import wait_until


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "demo"])
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"usage: stopfirst {name}" in capsys.readouterr().out


def test_version_and_an_unknown_command(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"stopfirst {__version__}\n"
    with pytest.raises(SystemExit, match="2"):
        main(["allow"])


def test_people_and_keys(db, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\r\n"))
    assert main(["user", "add", "first", "--role", "admin", "--password-stdin"]) == 0
    assert main(["user", "add", "second", "--role", "operator"]) == 0
    assert Person.objects.get(username="first").check_password(PASSWORD)
    assert Person.objects.get(username="second").check_password(capsys.readouterr().out.strip())

    assert main(["key", "create", "shop"]) == main(["key", "create", "laptop", "--user", "second"]) == 0
    for_application, for_person = map(authenticate_key, capsys.readouterr().out.splitlines())
    assert (for_application.application.name, for_person.person.username) == ("shop", "second")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["user", "add", "two words", "--role", "admin"], "name:"),
        (["user", "add", "a", "--role", "admin", "--app", "none"], "no application named none"),
        (["key", "create", "k", "--user", "nobody"], "no active person"),
        (["key", "create", " "], "must not be blank"),
        (["policy", "activate", "missing.toml"], "missing.toml: can't be read"),
        (["serve", "--bind", "everywhere"], "HOST:PORT"),
    ],
)
def test_bad_input_exits_2_with_its_cause(db, capsys, arguments, cause):
    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert (printed.out, cause in printed.err) == ("", True)


def test_a_faulty_policy_is_not_stored(db, tmp_path, capsys):
    path = tmp_path / "policy.toml"
    path.write_text('[hold]\ntimeout = "2h"\ntimeuot = "1h"\n')
    assert main(["policy", "activate", str(path)]) == 2
    assert "line 3: hold.timeuot" in capsys.readouterr().err
    assert PolicyVersion.objects.count() == 1
    path.write_text('[hold]\ntimeout = "2h"\n')
    assert main(["policy", "activate", str(path)]) == 0
    assert active_version().text == path.read_text()


@pytest.mark.server
def test_the_demo_has_its_own_workspace_and_keeps_it(site):
    def run_demo():
        starts = site.log().count("Ctrl+C") if site.processes else 0
        site.start("demo", "--judge", "lexical", "--bind", f"127.0.0.1:{site.port}")
        wait_until(lambda: site.log().count("Ctrl+C") > starts, "the demo", 300)
        assert httpx.get(f"{site.url}/healthz", trust_env=False).status_code == 200
        site.stop()
        with sqlite3.connect(site.home / "demo" / "stopfirst.sqlite3") as database:
            return database.execute(
                "SELECT trace_id, reason_code, lane, answer_outcome FROM reviews_case"
            ).fetchall()

    first, second = run_demo(), run_demo()
    _, codes, lanes, answers = map(set, zip(*first, strict=True))
    assert len(first) > 140
    assert len(codes) > 15
    assert lanes == {"", "HOLD", "REVIEW"}
    assert answers == {"", "passed", "fallback", "failed"}
    assert second[:-1] == first
    passwords = json.loads((site.home / "demo" / "sign-ins.json").read_text())["passwords"]
    assert re.findall(r"password: (\S+)", site.log()) == [*passwords.values()] * 2
    assert not (site.home / "stopfirst.sqlite3").exists()


def test_call_command_reaches_the_commands_that_need_the_database(submit):
    case, printed = submit("Anything"), io.StringIO()
    call_command("export", format="jsonl", app="helpdesk", stdout=printed)
    assert json.loads(printed.getvalue())["request_id"] == case.request_id
    with pytest.raises(CommandError, match="no application named other") as refused:
        call_command("export", format="jsonl", app="other")
    assert refused.value.returncode == 2
    with pytest.raises(CommandError, match="workspace of its own"):
        call_command("demo")


def test_help_lists_our_commands_among_djangos(capsys):
    assert main(["help"]) == 0
    assert re.search(r"check-answer.*\[reviews\]\n    bundle\n", capsys.readouterr().out, re.DOTALL)


def test_the_other_commands_start_without_django():
    names = [name.replace("-", "_") for name, command in COMMANDS.items() if not command.uses_database]
    modules = ", ".join(["sys", "stopfirst_site.cli", *(f"reviews.management.offline.{n}" for n in names)])
    subprocess.run(
        [sys.executable, "-c", f"import {modules}; assert 'django' not in sys.modules"], check=True
    )


def test_a_person_joins_queues_and_is_warned_of_an_unknown_one(db, capsys):
    flags = ["--queue", "general", "--queue", "peple", "--email", "ana@example.com"]
    assert main(["user", "add", "ana", "--role", "operator", *flags]) == 0
    assert "no queue named peple" in capsys.readouterr().err
    assert Person.objects.get(email="ana@example.com").memberships.count() == 2
    assert main(["user", "add", "bo", "--role", "operator", "--queue", " "]) == 2
    assert not Person.objects.filter(username="bo").exists()
