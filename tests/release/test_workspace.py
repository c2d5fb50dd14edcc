"""A workspace that release 4f8b7e1 wrote opens whole, on SQLite and after `move-to-postgres`."""

import csv
import gzip
import io
import json
import shutil
from pathlib import Path

import pytest

from tests.release.signing_key import write_signing_key
from tests.support.server import Site

pytestmark = pytest.mark.server

WORKSPACE = Path(__file__).parent / "workspace"
RECORDED = json.loads(gzip.decompress((WORKSPACE / "recorded.json.gz").read_bytes()))
CASES, KEYS = RECORDED["cases"], RECORDED["keys"]
ACCEPT = {"verdicts": {"E1": "ACCEPT"}}


def lost(old, new, path=""):
    """The paths at which `new` lacks or changes something in `old`. It may have further fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [at for key in old for at in lost(old[key], new.get(key, "<absent>"), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [at for i, pair in enumerate(zip(old, new, strict=True)) for at in lost(*pair, f"{path}[{i}]")]
    return [] if old == new else [f"{path}: {old!r} became {new!r}"]


def rows(export, text):
    return list(csv.DictReader(io.StringIO(text)) if export == "csv" else map(json.loads, text.splitlines()))


@pytest.fixture(params=["sqlite", "postgresql"])
def upgraded(request, tmp_path):
    with Site(tmp_path / "home") as site:
        database = gzip.decompress((WORKSPACE / "stopfirst.sqlite3.gz").read_bytes())
        (site.home / "stopfirst.sqlite3").write_bytes(database)
        shutil.copytree(WORKSPACE / "checkpoints", site.home / "checkpoints")
        write_signing_key(site.home)
        if request.param == "postgresql":
            site.env["STOPFIRST_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
            assert f"Moved {len(CASES)} cases" in site.run("move-to-postgres").stdout
        yield site


def check_commands(site):
    assert f"cases: {len(CASES)}," in site.run("verify", "--checkpoints", WORKSPACE / "checkpoints").stdout
    for export, old in RECORDED["exports"].items():
        new = site.run("export", "--format", export).stdout
        assert lost(rows(export, old), rows(export, new), export) == []
        if export == "csv":
            assert new.startswith(old.splitlines()[0]), "new columns go after the old ones"
    for replay in RECORDED["replays"]:
        result = json.loads(site.run("policy", "replay", "-", "--json", stdin=replay["policy"]).stdout)
        assert lost(replay["result"], result, "replay") == []


def check_cases_and_traces(application):
    for name, old in CASES.items():
        # The message now follows the ending, where a case has expired, been withdrawn or been closed.
        is_reworded = old["state"] != "STOPPED" and old["terminal_reason"] in ("timeout", "manual_close")
        expected = {key: value for key, value in old.items() if key != "user_message" or not is_reworded}
        assert lost(expected, application.get(f"/requests/{name}").json(), name) == []
        assert lost(RECORDED["traces"][name], application.get(f"/requests/{name}/trace").json(), name) == []
    repeated = application.post("/requests", json=RECORDED["request"])
    assert (repeated.status_code, repeated.json()["case"]["trace_id"]) == (409, CASES["allowed"]["trace_id"])


def check_open_cases_go_on(site, application):
    def review(person, name, **findings):
        body = {"cycle": CASES[name]["cycle"], **findings}
        return site.api(KEYS[person]).post(f"/queue/{CASES[name]['trace_id']}/observations", json=body)

    def consume(name):
        return application.post(f"/requests/{name}/consume", json={"action": "other"}).status_code

    assert [consume("allowed"), consume("allowed"), consume("consumed")] == [200, 409, 409]
    assert review("first", "held", **ACCEPT).json()["judgment"] == "ALLOW"
    assert review("first", "held-by-rule", settle=["REVIEW.BOARD_QUESTION"]).json()["judgment"] == "ALLOW"
    assert review("first", "second-reading", **ACCEPT).json()["code"] == "same_reviewer"
    assert review("second", "second-reading", **ACCEPT).json()["judgment"] == "ALLOW"
    assert [consume("held"), consume("second-reading")] == [200, 200]
    answered = application.post("/requests/answering/answer", json={"fail_reason": "TIMEOUT"})
    assert answered.json()["reason_code"] == "STOP.ANSWER_REJECTED"
    recall = {"application": "helpdesk", "source": "handbook.pdf", "note": "Out of date"}
    recalled = site.api(KEYS["admin"]).post("/passages/withdraw", json=recall).json()
    assert {"consumed", "allowed"} <= set(recalled["answered"])
    assert "unsealed" in recalled["closed"]


def test_it_reads_as_it_did_and_its_open_cases_go_on(upgraded):
    check_commands(upgraded)
    upgraded.serve()
    application = upgraded.api(KEYS["helpdesk"])
    check_cases_and_traces(application)
    check_open_cases_go_on(upgraded, application)
    upgraded.stop()
    assert "The ledger verifies" in upgraded.run("verify").stdout


def test_it_has_a_case_in_every_state():
    states = {"HELD", "ALLOWED", "ANSWERING", "STOPPED", "HOLD_EXPIRED", "CLOSED"}
    assert {case["state"] for case in CASES.values()} == states
    assert CASES["second-reading"]["reason_code"] == "REVIEW.SECOND_REVIEW"
    assert RECORDED["traces"]["erased"]["events"][-1]["event"] == "ERASE"
    assert RECORDED["replays"][-1]["result"]["changed"] > 0


def test_its_bundle_verifies(site):
    key = write_signing_key(site.home)
    assert (
        "The bundle verifies"
        in site.run("verify-bundle", WORKSPACE / "bundle.json", "--public-key", key).stdout
    )
