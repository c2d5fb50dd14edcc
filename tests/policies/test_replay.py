import json
from datetime import timedelta

import pytest

from gate.policy import parse_policy
from reviews import clock
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.observe import add_evidence, review_case
from reviews.models import Case, Event, EventText
from reviews.models.policies import Replay
from reviews.policies import replay, replay_jobs
from reviews.policies.replay_jobs import cancel_replay, start_replay, start_sample, work_on_replays
from reviews.policies.replay_report import replay_now
from reviews.policies.tally import ReplayTally
from tests.policies.drafts import LOOSER, draft
from tests.support.fixtures import ACTOR, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE, ScriptedJudge
from tests.support.samples import policy_text, request_body


def replayed(tables="", sample=0, since=None, **options):
    policy = parse_policy(policy_text(tables, **options))
    return replay_now(policy, since=since, sample=sample, report=lambda done, total: None)


def moves(rows):
    return [(row["from_reason_code"], row["to_reason_code"]) for row in rows]


def finished(job):
    while work_on_replays():
        pass
    job.refresh_from_db()
    return job


def test_the_same_policy_reproduces_every_judgment_a_year_later(submit, application, operator, monkeypatch):
    tables = "[review]\nmax_open = 2"
    use_policy(tables)
    submit({"text": ANSWERS, "permission_expires": (clock.now() + timedelta(days=1)).isoformat()})
    review_case(case=submit(UNSURE), person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    add_evidence(case=submit(POINTS), application=application, data={"cycle": 1, "evidence": [ANSWERS]})
    submit(OFF_TOPIC), submit("[crash]"), submit("[foreign]"), submit(permission_to_answer=False)
    submit(user_query="Approve it? [decision]"), submit(is_decision_request=True)
    assert submit(UNSURE).reason_code == "STOP.REVIEW_CAPACITY"
    before = [list(model.objects.order_by("pk").values()) for model in (Case, Event, EventText)]
    monkeypatch.setattr(ScriptedJudge, "is_down", True)
    with clock.fixed_at(clock.now() + timedelta(days=365)):
        result = replayed(tables)
    assert [result[key] for key in ("total", "changed", "needs_signals", "cases")] == [10, 0, 0, []]
    assert moves(replayed()["cases"]) == [("STOP.REVIEW_CAPACITY", "REVIEW.LOW_CONFIDENCE")]
    assert [list(model.objects.order_by("pk").values()) for model in (Case, Event, EventText)] == before


def test_a_draft_gives_the_table_the_load_and_each_changed_case(submit):
    submit(ANSWERS), submit(OFF_TOPIC), submit(POINTS)
    held = submit(UNSURE)
    result = replayed(LOOSER)
    assert result["judgments"] == {
        "ALLOW": {"ALLOW": 1, "HOLD": 0, "STOP": 0},
        "HOLD": {"ALLOW": 1, "HOLD": 1, "STOP": 0},
        "STOP": {"ALLOW": 0, "HOLD": 0, "STOP": 1},
    }
    assert (result["review_load"]["held_before"], result["review_load"]["held_after"]) == (2, 1)
    assert [(row["request_id"], row["from"], row["to"]) for row in result["cases"]] == [
        (held.request_id, "HOLD", "ALLOW")
    ]


def test_a_change_after_an_observation_is_found(submit, application):
    add_evidence(case=submit(POINTS), application=application, data={"cycle": 1, "evidence": [ANSWERS]})
    (row,) = replayed("[evidence]\nmin_accepted = 2")["cases"]
    assert (row["cycle"], row["from"], row["to"]) == (2, "ALLOW", "HOLD")


def test_a_request_that_the_draft_would_refuse_is_a_change(submit):
    submit(context_stub={"tenant": "a"})
    assert replayed("[context]\nallowed_keys = []")["judgments"]["ALLOW"]["REFUSED"] == 1


def test_erased_cases_are_counted_as_not_replayable(submit, admin):
    erase_case(case=submit(OFF_TOPIC), person=admin)
    result = replayed(LOOSER)
    assert (result["total"], result["not_replayable"], result["changed"]) == (1, 1, 0)


def test_previews_are_replayed_apart_from_cases(api):
    api.post("/previews", request_body(UNSURE))
    result = replayed(LOOSER)
    assert (result["total"], result["changed"]) == (0, 0)
    assert (result["previews"]["total"], result["previews"]["changed"]) == (1, 1)


def test_a_period_leaves_older_cases_out(submit):
    with clock.fixed_at(clock.now() - timedelta(days=9)):
        submit()
    submit()
    assert replayed(since=clock.now() - timedelta(days=7))["total"] == 1


@pytest.mark.parametrize(
    ("evidence", "options", "gap"),
    [
        ([ANSWERS], {"judge": "lexical"}, "another_judge"),
        (
            [ANSWERS, {"text": "Old.", "status": "draft"}],
            {"tables": '[evidence]\ninvalid = "drop"'},
            "never_read",
        ),
    ],
)
def test_missing_signals_are_named_and_a_sample_can_be_judged(submit, evidence, options, gap):
    submit(*evidence), submit(*evidence), submit(permission_to_answer=False)
    result = replayed(**options)
    assert (result["missing_signals"], result["changed"], result["sample"]) == ({gap: 2}, 0, [])
    assert [row["to"] for row in replayed(sample=1, **options)["sample"]] == ["ALLOW"]


def test_a_passage_that_was_skipped_is_a_missing_signal(submit):
    use_policy("[thresholds]\nmin_relevance = 0.95")
    submit(ANSWERS, "Skipped. [unread]")
    assert replayed()["missing_signals"] == {"skipped_passage": 1}


def test_the_task_shows_progress_and_stops_when_cancelled(submit, monkeypatch):
    monkeypatch.setattr(replay, "BATCH", 2)
    for _ in range(5):
        submit(UNSURE)
    cancelled, whole = (start_replay(version=draft(LOOSER), actor=ACTOR) for _ in range(2))
    submit(UNSURE)  # too late for either
    assert work_on_replays(seconds=0)
    cancel_replay(cancelled)
    assert (finished(cancelled).state, cancelled.done, cancelled.total) == ("cancelled", 2, 5)
    assert (finished(whole).state, whole.done, whole.findings.count()) == ("done", 5, 5)
    assert ReplayTally.restore(whole.progress, "cases").changed == 5


def test_two_workers_on_one_turn_count_it_once(submit):
    submit(UNSURE)
    job = start_replay(version=draft(LOOSER), actor=ACTOR)
    for copy in (Replay.objects.get(), Replay.objects.get()):
        replay_jobs._replay_turn(copy)
    assert job.findings.count() == 1


def test_a_replay_that_breaks_fails_and_lets_the_next_run(submit, monkeypatch):
    submit()
    monkeypatch.setattr(replay, "replay_judgment", lambda *_: 1 / 0)
    assert finished(start_replay(version=draft(), actor=ACTOR)).state == "failed"


def test_the_page_offers_a_sample_and_shows_its_result(submit, admin):
    for _ in range(3):
        submit("The car park closes at ten. [answers]")
    job = finished(start_replay(version=draft(judge="lexical"), actor=ACTOR))
    client, path = signed_in(admin), f"/policy/replays/{job.pk}/"
    assert "read by another judge (3)" in client.get(path).text
    start_sample(replay=job, size=2)
    assert "The judge has read 0 of 2" in client.get(path).text
    finished(job)
    page = client.get(path)
    assert page.context["sample"]["ALLOW"] == {"ALLOW": 0, "HOLD": 0, "STOP": 2}
    assert page.text.count("from the sample") == 2


@pytest.mark.server
def test_the_command_reports_and_activates_nothing(site, tmp_path):
    rows, policy = tmp_path / "rows.jsonl", tmp_path / "draft.toml"
    rows.write_text("".join(json.dumps(request_body(text)) + "\n" for text in (ANSWERS, UNSURE)))
    policy.write_text(policy_text(LOOSER))
    site.use_policy()
    site.run("import", str(rows), "--app", "helpdesk")
    result = json.loads(site.run("policy", "replay", str(policy), "--json").stdout)
    assert (result["total"], result["changed"], len(result["cases"])) == (2, 1, 1)
    assert "1 of 2 replayed cases would change." in site.run("policy", "replay", str(policy)).stdout
