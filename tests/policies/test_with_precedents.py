"""Replay, previews and calibration, where precedents and private queues are in use."""

import json

import pytest
from django.core.management import call_command

from reviews.lifecycle.observe import review_case
from reviews.models.policies import Preview, Replay, SpotCheck
from reviews.policies.replay_jobs import start_replay, work_on_replays
from reviews.policies.versions import active_version
from reviews.quality.calibration import calibrate_version
from tests.policies.drafts import LOOSER, draft
from tests.support.fixtures import ACTOR, signed_in, use_policy
from tests.support.judge import UNSURE
from tests.support.samples import request_body

REUSE = '[precedents]\nreuse = "same"\n[review]\nspot_check_share = 1'


@pytest.fixture
def reused(submit, operator):
    """A case that a precedent allowed."""
    use_policy(REUSE)
    review_case(case=submit(UNSURE), person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    case = submit(UNSURE)
    assert case.judgment == "ALLOW"
    return case


def test_replay_shows_what_switching_precedents_off_would_have_changed(reused, admin, capsys):
    call_command("policy", "replay", "--no-precedents", "--json")
    [change] = json.loads(capsys.readouterr().out)["cases"]
    assert (change["request_id"], change["from"], change["to"]) == (reused.request_id, "ALLOW", "HOLD")
    client, active = signed_in(admin), active_version()
    urls = [client.post("/policy/replays/without-precedents/").url for _ in range(2)]
    work_on_replays(60)
    assert "1 of 2 ALLOWs would become HOLD" in client.get(urls[0]).text
    assert len({replay.version for replay in Replay.objects.all()} - {active}) == 1
    assert active_version() == active


def test_a_preview_sees_precedents(reused, api):
    assert api.post("/previews", request_body(UNSURE)).json()["would_reason_code"].startswith("ALLOW")


def test_calibration_takes_neither_a_precedent_nor_a_dispute_for_a_sample_of_the_judge(reused, submit):
    disputed, checked = submit(), submit()
    SpotCheck.objects.filter(case=disputed).update(kind=SpotCheck.Kind.DISPUTED)
    assert SpotCheck.objects.filter(case__in=[reused, disputed, checked]).update(label="answerable") == 3
    result = calibrate_version(active_version(), risk=0.2, confidence=0.9)
    assert (result.labels, result.requests) == (2, 3)  # the review and one spot check


def test_a_rule_on_the_application_is_replayed(submit):
    submit()
    rule = '[[rules]]\ncode = "STOP.APP"\nexplanation = "No."\n'
    rule += 'require = { field = "application", equals = "%s" }'
    replays = [start_replay(version=draft(rule % name), actor=ACTOR) for name in ("helpdesk", "billing")]
    work_on_replays(60)
    assert [replay.findings.count() for replay in replays] == [0, 1]


def test_a_private_queues_previews_and_replay_results_are_not_shown_to_outsiders(
    submit, api, operator, analyst
):
    use_policy('[review]\nspot_check_share = 1\n[[queues]]\nname = "people"\nprivate = true')
    submit(UNSURE)
    api.post("/previews", request_body(UNSURE))
    assert Preview.objects.get().queue == "people"
    replay = start_replay(version=draft(LOOSER), actor=ACTOR)
    work_on_replays(60)
    for person in (operator, analyst):
        assert signed_in(person).get(f"/policy/replays/{replay.pk}/").status_code == 403
    check = SpotCheck.objects.get(case=None)
    assert signed_in(operator).get(f"/spot-checks/{check.pk}/").status_code == 404
