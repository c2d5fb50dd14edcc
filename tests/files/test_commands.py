"""`check` and `import` as commands, and what they print."""

import argparse
import json
import re

import pytest
from django.core.management import load_command_class

from gate.errors import InvalidInput
from reviews.management import console
from reviews.management.offline import check
from reviews.models import Application, Case, PendingSeal
from tests.support.fixtures import use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS
from tests.support.samples import QUESTION, policy_text
from tests.support.server import ROOT

import_file = load_command_class("reviews", "import")

GOOD = f"id,question,passage\na,{QUESTION},{ANSWERS}\n"
MIXED = f"{GOOD}b,,{ANSWERS}\nc,{QUESTION},{OFF_TOPIC}\nd,{QUESTION},{POINTS}\n"


@pytest.fixture
def run(tmp_path, capsys):
    """Gives the exit status, the JSON lines (or the raw output, on a terminal) and standard error."""

    def run(command, content, *flags, tables=""):
        (tmp_path / "rows.csv").write_text(content, "utf-8")
        (tmp_path / "policy.toml").write_text(policy_text(tables))
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        own = ["--policy", str(tmp_path / "policy.toml")] if command is check else ["--app", "hr"]
        status = command.run(parser.parse_args([str(tmp_path / "rows.csv"), *own, *flags]))
        out, err = capsys.readouterr()
        return status, out if console.is_terminal() else [json.loads(line) for line in out.splitlines()], err

    return run


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(console, "is_terminal", lambda: True)
    monkeypatch.setenv("COLUMNS", "160")


def test_check_exits_0_only_if_every_row_is_allowed(run):
    status, (line,), _ = run(check, GOOD, "--permit")
    assert (status, line["request_id"], line["reason_code"]) == (0, "a", "ALLOW.SUFFICIENT_EVIDENCE")
    status, (line,), notes = run(check, GOOD)
    assert (status, line["reason_code"]) == (1, "STOP.PERMISSION_MISSING")
    assert "--permit" in notes


def test_check_names_a_bad_row_and_judges_the_rest_in_order(run):
    status, lines, notes = run(check, MIXED, "--permit")
    assert [(line["request_id"], line["judgment"]) for line in lines] == [
        ("a", "ALLOW"),
        ("c", "STOP"),
        ("d", "HOLD"),
    ]
    assert status == 2 and "rows.csv: row 3, column question: is required" in notes


@pytest.mark.usefixtures("terminal")
def test_a_terminal_gets_a_table_in_which_text_is_neither_markup_nor_an_escape(run):
    passage = "Leave\x1b]0;title\x07 is :smile: \\[/bold] long "
    _, table, _ = run(check, f"id,question,passage\na,{QUESTION},{passage}[answers]\n", "--permit")
    assert re.search(r"a +ALLOW\.SUFFICIENT_EVIDENCE +E1", table)
    assert ":smile: \\[/bold]" in table and "\x1b" not in table and "\x07" not in table


def test_notes_carry_no_escapes(capsys):
    console.note("a\x1b[2J\rb\u202e")
    assert capsys.readouterr() == ("", "a\ufffd[2J\ufffdb\ufffd\n")


def test_a_log_gets_progress_now_and_then(capsys, monkeypatch):
    with console.progress("Importing") as report:
        report(1, 2000)
        monkeypatch.setattr(console, "_SECONDS_BETWEEN_LOGGED_PROGRESS", 0)
        report(1000, 2000)
    assert capsys.readouterr() == ("", "Importing: 1,000 of 2,000\n")


@pytest.mark.django_db
def test_import_keeps_the_good_rows_and_can_be_run_again(run):
    use_policy()
    status, lines, notes = run(import_file, MIXED, "--permit")
    assert (status, [line["state"] for line in lines]) == (2, ["ALLOWED", "STOPPED", "HELD"])
    assert "row 3, column question" in notes and "3 imported, 0 already imported, 1 bad" in notes
    status, lines, _ = run(import_file, MIXED.replace("b,,", f"b,{QUESTION},"), "--permit")
    assert (status, [line["request_id"] for line in lines if line["result"] == "imported"]) == (0, ["b"])
    assert Case.objects.filter(application__name="hr").count() == 4
    assert not PendingSeal.objects.exists()


@pytest.mark.django_db
def test_import_without_ids_makes_no_duplicates_when_the_file_grows(run):
    use_policy()
    run(import_file, "question\nWhy?\n")
    run(import_file, "Question;\nHow?;\nWhy?;\n")
    assert Case.objects.count() == 2


@pytest.mark.django_db
def test_import_refuses_an_id_that_belongs_to_another_request(run):
    use_policy()
    run(import_file, GOOD)
    status, lines, notes = run(import_file, GOOD.replace("90", "60"))
    assert (status, lines) == (2, [])
    assert "row 2, column id: a is already the id of a different request" in notes


@pytest.mark.django_db
def test_import_names_the_flag_when_only_permit_differs(run):
    use_policy()
    run(import_file, GOOD)
    status, _, notes = run(import_file, GOOD, "--permit")
    assert status == 2 and "row 2: was already imported without --permit" in notes


@pytest.mark.django_db
def test_import_of_a_refused_file_changes_nothing(run):
    with pytest.raises(InvalidInput, match="allows_answer"):
        run(import_file, "question,alows_answer\nWhy?,no\n")
    assert not Application.objects.exists()


@pytest.mark.server
def test_the_commands_in_the_guide_run(site, monkeypatch):
    monkeypatch.chdir(ROOT)
    site.use_policy(judge="lexical")
    (site.home / "lexical.toml").write_text(policy_text(judge="lexical"))
    checking, importing = re.findall(
        r"(?m)^stopfirst (.*?) +#", (ROOT / "docs/how-to/import-files.md").read_text("utf-8")
    )
    checked = site.run(*checking.split(), "--policy", site.home / "lexical.toml", expect=1)
    for done in (checked, site.run(*importing.split())):
        assert [json.loads(line)["judgment"] for line in done.stdout.splitlines()] == [
            "ALLOW",
            "HOLD",
            "STOP",
        ]
    refused = site.run("check", "-", stdin="name\nAda\n", expect=2)
    assert "standard input: has no header row" in refused.stderr and "Traceback" not in refused.stderr


def test_the_guides_three_layouts_give_the_same_request(read):
    layouts = re.findall(r"```csv\n(.*?)```", (ROOT / "docs/how-to/import-files.md").read_text("utf-8"), re.S)
    (first,), (second,), (third,) = map(read, layouts)
    assert first == second == third and len(first["evidence"]) == 2
