from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews import clock, judging
from reviews.errors import Conflict
from reviews.lifecycle.answer import submit_answer
from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.retry import retry_failed_judgments
from reviews.models import AdminAction, Case
from reviews.policies.rollout import (
    end_rollout,
    open_rollout,
    promote,
    set_canary,
    start_shadow,
    work_on_rollout,
)
from reviews.policies.versions import activate_version, active_version, version_for
from tests.policies.drafts import LOOSER, draft
from tests.support.fixtures import ACTOR, signed_in
from tests.support.judge import ANSWERS, UNSURE, ScriptedJudge
from tests.support.samples import request_body

HOUR = timedelta(hours=1)


@pytest.fixture
def shadow(application):
    def start(tables=LOOSER, **options):
        return start_shadow(version=draft(tables, **options), actor=ACTOR, window=HOUR, min_samples=3)

    return start


@pytest.fixture
def run(submit, application, monkeypatch):
    """run(*passages) sends each to both versions within the current run, and lets it end. Gives the run."""
    ticks, numbers = count(), count()
    monkeypatch.setattr(judging, "time", SimpleNamespace(perf_counter=lambda: next(ticks) / 100))

    def run(*passages, then=lambda case: None):
        rollout = open_rollout()
        with clock.fixed_at(rollout.run_started_at + HOUR / 2):
            for version in (rollout.version, rollout.baseline):
                ids = (f"run-{n}" for n in numbers if version_for(application, f"run-{n}") == version)
                for passage in passages:
                    then(submit(passage, request_id=next(ids)))
        with clock.fixed_at(rollout.run_started_at + HOUR * 1.1):
            work_on_rollout()
        return rollout.runs.last()

    return run


def test_a_shadow_is_recorded_and_changes_neither_the_reply_nor_its_work(api, submit, shadow):
    with CaptureQueriesContext(connection) as without:
        submit(UNSURE)
    rollout = shadow()
    with CaptureQueriesContext(connection) as beside:
        case = submit(UNSURE)
    assert len(beside) == len(without)
    api.post("/previews", request_body(ANSWERS))
    stored = Case.objects.values().get(pk=case.pk)
    work_on_rollout(), work_on_rollout()
    assert list(rollout.shadow_judgments.order_by("pk").values_list("case", "before", "after")) == [
        (case.pk, "REVIEW.LOW_CONFIDENCE", "ALLOW.SUFFICIENT_EVIDENCE"),
        (None, "ALLOW.SUFFICIENT_EVIDENCE", "ALLOW.SUFFICIENT_EVIDENCE"),
    ]
    assert Case.objects.values().get(pk=case.pk) == stored


def test_a_shadow_runs_another_judge_and_shows_its_failures(submit, shadow, admin):
    rollout = shadow(judge="tests.support.judge:Missing")
    assert [submit().judgment for _ in range(3)] == ["ALLOW"] * 3
    with clock.fixed_at(clock.now() + HOUR * 1.1):
        work_on_rollout()
    assert rollout.runs.get().status == "red"
    page = signed_in(admin).get("/policy/rollout/")
    assert "infra_fail · JUDGE_ERROR" in page.text


def test_a_shadows_judge_waits_while_live_requests_use_the_models(submit, shadow, monkeypatch):
    rollout = shadow(judge="lexical")
    submit()
    for is_idle, judged in ((False, 0), (True, 1)):
        monkeypatch.setattr("reviews.policies.shadow.models_are_idle", lambda is_idle=is_idle: is_idle)
        work_on_rollout()
        assert rollout.shadow_judgments.count() == judged


def test_a_canary_takes_its_share_by_a_key_that_changes_with_each_rollout(application, shadow):
    chosen = []
    for _ in range(2):
        rollout = shadow()
        set_canary(rollout=rollout, share=0.25, actor=ACTOR)
        picks = [
            {n for n in range(300) if version_for(application, f"r{n}") == rollout.version} for _ in "ab"
        ]
        assert picks[0] == picks[1]
        assert 35 < len(picks[0]) < 120
        chosen.append(picks[0])
        end_rollout(rollout=rollout, actor=ACTOR)
    assert chosen[0] != chosen[1]
    assert {version_for(application, f"r{n}") for n in range(40)} == {active_version()}


def test_promotion_needs_two_green_canary_runs_in_a_row(shadow, run, admin):
    rollout = shadow()
    set_canary(rollout=rollout, share=0.5, actor=ACTOR)
    for passages, status in [(3, "green"), (2, "not_enough_data"), (3, "green")]:
        assert run(*[ANSWERS] * passages).status == status
        with pytest.raises(Conflict, match="last two runs"):
            promote(rollout=rollout, actor=ACTOR)
    run(*[ANSWERS] * 3)
    client = signed_in(admin)
    assert "it can be promoted" in client.get("/policy/rollout/").text
    client.post(f"/policy/rollout/{rollout.pk}/promote/")
    assert (active_version(), open_rollout()) == (rollout.version, None)
    assert AdminAction.objects.last().action == "policy.promote"


def test_green_shadow_runs_promote_nothing(submit, shadow):
    rollout = shadow()
    for hour in (0.5, 1.5):
        with clock.fixed_at(rollout.started_at + HOUR * hour):
            submit(), submit(), submit()
    with clock.fixed_at(rollout.started_at + HOUR * 2.1):
        work_on_rollout()
        assert [run.status for run in rollout.runs.all()] == ["green", "green"]
        with pytest.raises(Conflict):
            promote(rollout=rollout, actor=ACTOR)


def test_a_quiet_spell_is_one_run_without_enough_data(shadow):
    rollout = shadow()
    with clock.fixed_at(clock.now() + HOUR * 30.5):
        work_on_rollout()
    (only,) = rollout.runs.all()
    assert (only.status, only.ended_at - only.started_at) == ("not_enough_data", HOUR * 30)


def test_a_judge_failure_counts_even_after_its_retry_succeeds(shadow, run, monkeypatch):
    set_canary(rollout=shadow(), share=0.5, actor=ACTOR)
    monkeypatch.setattr(ScriptedJudge, "is_down", True)

    def recover(case):
        with monkeypatch.context() as patch, clock.fixed_at(clock.now() + timedelta(minutes=1)):
            patch.setattr(ScriptedJudge, "is_down", False)
            retry_failed_judgments()

    ended = run(*[ANSWERS] * 3, then=recover)
    assert set(Case.objects.values_list("judgment", flat=True)) == {"ALLOW"}
    assert (ended.status, ended.report["measures"][0]["value"]) == ("red", 1)


def test_a_canarys_answers_are_measured(application, shadow, run):
    rollout = shadow("[answer]\nproof_packet = true")
    set_canary(rollout=rollout, share=0.5, actor=ACTOR)
    bodies = iter([{"text": "Employees get 90 days of leave."}] * 3 + [{"claims": []}])

    def answer(case):
        if case.policy_version == rollout.version:
            consume_allow(case=case, application=application, data={"action": "generate_answer"})
            case.refresh_from_db()
            submit_answer(case=case, application=application, data=next(bodies))

    report = run(*[ANSWERS] * 4, then=answer).report
    found = {measure["name"]: (measure["status"], measure["value"]) for measure in report["measures"]}
    assert (found["parse_fail_rate"], found["support"]) == (("red", 0.25), ("green", 1))
    assert [(s["step"], s["fail_reason"]) for s in report["signatures"]] == [("answer", "SCHEMA_ERROR")]


def test_direct_activation_is_logged_as_such_and_ends_the_rollout(application, shadow):
    rollout, other = shadow(), draft()
    set_canary(rollout=rollout, share=0.5, actor=ACTOR)
    with pytest.raises(Conflict, match="being rolled out"):
        shadow()
    activate_version(version=other, actor=ACTOR)
    assert AdminAction.objects.last().detail == "direct activation"
    assert {version_for(application, f"r{n}") for n in range(40)} == {other}
    with pytest.raises(Conflict, match="has ended"):
        set_canary(rollout=rollout, share=0.1, actor=ACTOR)
