"""The reference pages against the code."""

import re
from dataclasses import asdict, fields
from pathlib import Path

import pytest

import gate
from gate import policy, request
from gate.policy import reasons
from gate.policy.judge_settings import JudgeSettings, Thresholds
from reviews import states
from reviews.api import schemas
from reviews.api.root import api
from stopfirst_site.cli import COMMANDS, main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def first_column(text, heading):
    section = text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`.*?`) \|", section, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`([^`]+)`", cell)}


def test_reason_codes():
    assert set(
        re.findall(r"`((?:STOP|HOLD|REVIEW|ALLOW)\.[A-Z_]{2,})`", page("reference/reason-codes.md"))
    ) == set(reasons.REASONS)


def test_routes():
    paths = api.get_openapi_schema(path_prefix="/")["paths"]
    served = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert first_column(page("reference/api.md"), "Routes") == served


def test_request_and_case_fields():
    assert first_column(page("reference/api.md"), "Request") == {
        *request.REQUEST_FIELDS,
        *request.PASSAGE_FIELDS,
    }
    assert first_column(page("reference/api.md"), "Case") == set(schemas.CASE["properties"])
    assert set(schemas.REQUEST["properties"]) == set(request.REQUEST_FIELDS)
    assert set(schemas.PASSAGE["properties"]) == {*request.PASSAGE_FIELDS, "origin"}
    assert all(
        f"`{name}`" in page("reference/api.md") for move in states.TRANSITIONS for name in move if name
    )


def test_public_python_names():
    assert {name.partition("(")[0] for name in first_column(page("reference/api.md"), "Python")} == set(
        gate.__all__
    )


def test_policy_keys_and_default_thresholds():
    keys = {key.path for key in policy.KEYS if not key.path.startswith("thresholds.")}
    assert first_column(page("reference/policy.md"), "Keys") == keys
    documented = re.findall(r"\| `thresholds\.(\w+)` \| `([\d.]+)`", page("reference/policy.md"))
    assert {name: float(value) for name, value in documented} == asdict(Thresholds())
    assert all(
        re.search(rf"\b{field.name}\b", page("reference/policy.md")) for field in fields(JudgeSettings)
    )


def test_commands_and_their_flags(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("STOPFIRST_HOME", str(tmp_path))
    monkeypatch.delenv("STOPFIRST_DATABASE_URL", raising=False)
    usages = re.findall(r"^\| `([^`]+)` \|", page("reference/commands.md"), re.MULTILINE)
    assert {usage.split()[0] for usage in usages} == set(COMMANDS)
    for usage in usages:
        with pytest.raises(SystemExit, match="0"):
            main([*re.match(r"[a-z][a-z-]*( [a-z]+)?", usage)[0].split(), "--help"])
        helped = capsys.readouterr().out
        assert [flag for flag in re.findall(r"--[a-z-]+", usage) if flag not in helped] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_policies_parse(path):
    text = path.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            }
    for example in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        gate.parse_policy(example if "[hold]" in example else f'{example}\n[hold]\ntimeout = "1h"')


def test_the_readme_lists_every_page():
    assert [
        path.name for path in PAGES[1:] if f"({path.relative_to(ROOT)})" not in PAGES[0].read_text()
    ] == []
