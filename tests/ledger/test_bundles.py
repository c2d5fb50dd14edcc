import json
import os
import subprocess
import sys

import pytest

from gate.errors import InvalidInput
from reviews.errors import Conflict
from reviews.ledger.bundle import build_bundle
from reviews.ledger.bundle_format import check_bundle
from reviews.ledger.seal import own_public_key, seal_pending
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.observe import review_case
from tests.support.fixtures import signed_in, use_policy
from tests.support.judge import UNSURE
from tests.support.server import ROOT

OTHER_KEY = "ed25519:" + "0" * 64


def faults(bundle, key=None):
    return check_bundle(json.dumps(bundle).encode(), [key or own_public_key()]).faults


@pytest.fixture
def case(submit, admin):
    case = submit(UNSURE, request_id="target", user_query="育児休暇 😀 leave?")
    decline_case(case=case, person=admin, note="No.")
    for _ in range(4):
        submit(request_id=f"neighbour-{_}")
    seal_pending()
    return case


def test_a_bundle_verifies_with_its_key_alone_and_shows_no_other_case(case):
    bundle = build_bundle(case)
    assert faults(bundle) == []
    assert "another key" in faults(bundle, OTHER_KEY)[0]
    assert "neighbour" not in json.dumps(bundle)
    assert bundle["policy"]["text"] == case.policy_version.text


def test_events_since_the_last_checkpoint_are_sealed_for_it_and_an_erased_case_verifies(
    case, admin, problems
):
    erase_case(case=case, person=admin)
    bundle = build_bundle(case)
    assert bundle["events"][-1]["name"] == "ERASE"
    assert not any("words" in event for event in bundle["events"])
    assert faults(bundle) == problems() == []


def test_every_edit_of_a_bundle_is_found(case):
    def leaves(value, path=()):
        if not isinstance(value, dict | list):
            return [path]
        keys = value if isinstance(value, dict) else range(len(value))
        return [found for key in keys for found in leaves(value[key], (*path, key))]

    text = json.dumps(build_bundle(case))
    paths = [path for path in leaves(json.loads(text)) if len(path) > 1]
    assert len(paths) > 80
    for *parents, last in paths:
        for remove in (False, True):
            bundle = part = json.loads(text)
            for key in parents:
                part = part[key]
            if remove:
                del part[last]
            else:
                part[last] = part[last] + 1 if isinstance(part[last], int) else f"{part[last]}0"
            assert faults(bundle), (parents, last, remove)
    for kept in range(len(json.loads(text)["events"])):
        bundle = json.loads(text)
        del bundle["events"][kept:]
        assert faults(bundle)


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"\xff", b'{"kind": "stopfirst.case_bundle", "format_version": 2}', b'{"a": 1, "a": 2}'],
)
def test_what_is_no_bundle_is_bad_input(content):
    with pytest.raises(InvalidInput):
        check_bundle(content, [OTHER_KEY])


def test_a_blind_reading_is_not_exported(submit, operator):
    use_policy("[review]\nreviewers = 2")
    case = submit(UNSURE)
    review_case(case=case, person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    with pytest.raises(Conflict, match="await a second reviewer"):
        build_bundle(case)


def test_the_downloads_verify_offline_with_no_workspace(case, admin, tmp_path):
    client = signed_in(admin)
    (tmp_path / "key.txt").write_bytes(client.get("/admin/compliance/public-key.txt").content)
    content = client.get(f"/cases/{case.trace_id}/bundle.json").content

    def verify(bundle):
        command = [
            sys.executable,
            ROOT / "manage.py",
            "verify-bundle",
            "-",
            "--public-key",
            tmp_path / "key.txt",
        ]
        env = os.environ | {"STOPFIRST_HOME": str(tmp_path / "home"), "STOPFIRST_DATABASE_URL": "unusable"}
        done = subprocess.run(command, input=bundle, env=env, capture_output=True)
        return done.returncode, done.stdout.decode()

    code, said = verify(content)
    assert code == 0 and "case target of helpdesk was STOPPED" in said
    code, said = verify(content.replace(b"about 90", b"about 10"))
    assert code == 1 and "case target of helpdesk: the text of event 2" in said
    assert not (tmp_path / "home").exists()
