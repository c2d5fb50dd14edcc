import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import psycopg
import pytest
from django.db import connection

from gate.errors import JudgeBusy
from gate.inference.fair_line import FairLine
from gate.inference.turns import current_caller
from gate.policy import parse_policy
from reviews import clock
from reviews.models import Application
from reviews.tasks import activity
from reviews.web import admission
from stopfirst_site import schedulers, serving
from stopfirst_site.celery import app
from stopfirst_site.postgresql import base
from tests.support.fixtures import Api
from tests.support.judge import ANSWERS, UNSURE, ScriptedJudge
from tests.support.programs import wait_until
from tests.support.samples import policy_text, request_body


def test_callers_are_served_in_rotation_and_a_newcomer_goes_next():
    line, served = FairLine(places=1, longest_wait=60), []

    def call(name):
        with line.place_for(name):
            served.append(name)

    with ThreadPoolExecutor(6) as pool, line.place_for("crowd"):
        for count, name in enumerate(["crowd"] * 4 + ["lone"] * 2, 1):
            pool.submit(call, name)
            wait_until(lambda count=count: line.waiting == count, "a caller to join")
    assert served == ["lone", "crowd", "lone", "crowd", "crowd", "crowd"]
    assert (line.taken, line.waiting) == (0, 0)


def test_a_long_line_refuses_only_the_caller_that_made_it_long():
    line = FairLine(places=1, longest_wait=60)
    line._usual_seconds = 19

    def call(name):
        with line.place_for(name):
            return name

    with ThreadPoolExecutor(4) as pool, line.place_for("crowd"):
        for _ in range(3):
            pool.submit(call, "crowd")
        wait_until(lambda: line.waiting == 3, "the crowd")
        with pytest.raises(JudgeBusy):
            call("crowd")
        lone = pool.submit(call, "lone")
        wait_until(lambda: line.waiting == 4, "the lone caller")
    assert lone.result() == "lone"


def test_no_place_is_lost_or_doubled_when_waits_run_out():
    line, inside = FairLine(places=2, longest_wait=0.003), threading.BoundedSemaphore(2)
    line._usual_seconds = 0

    def call(number):
        with suppress(JudgeBusy), line.place_for(str(number % 3)):
            assert inside.acquire(blocking=False)
            time.sleep(0.001)
            inside.release()

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(call, range(600)))
    assert (line.taken, line.waiting) == (0, 0)


def test_a_full_server_refuses_new_requests_and_still_answers_the_rest(api, monkeypatch):
    allowed = api.submit(ANSWERS)["request_id"]
    monkeypatch.setattr(admission, "admission_line", line := FairLine(places=1, longest_wait=0.01))
    with line.place_for("another"):
        refused = api.post("/requests", request_body())
        assert (refused.status_code, refused.json()["code"], "Retry-After" in refused) == (503, "busy", True)
        assert api.client.get("/healthz").status_code == api.get(f"/requests/{allowed}").status_code == 200
        assert api.post(f"/requests/{allowed}/consume", {"action": "other"}).status_code == 200


def test_all_keys_of_an_application_share_its_turns(api, application):
    callers = []
    with connection.execute_wrapper(
        lambda run, *query: (callers.append(current_caller.get()), run(*query))[1]
    ):
        api.submit(ANSWERS), Api(application).submit(ANSWERS)
    assert set(callers) == {"", f"application:{application.pk}"}
    assert current_caller.get() == ""


def test_start_up_waits_for_models_that_another_thread_is_loading(monkeypatch):
    class Loading(ScriptedJudge):
        tries = 0

        def warm_up(self):
            self.tries += 1
            if self.tries < 3:
                raise JudgeBusy

    monkeypatch.setattr(JudgeBusy, "retry_after_seconds", 0)
    judge = Loading()
    monkeypatch.setattr(serving, "load_judge", lambda *settings: judge)
    serving.load_models(parse_policy(policy_text()))
    assert judge.tries == 3


def test_a_probe_that_fails_while_pooled_connections_work_is_no_outage(monkeypatch):
    def time_out(**parameters):
        if others_are_served:
            probe.note_success()
        raise psycopg.errors.ConnectionTimeout("timed out")

    monkeypatch.setattr(psycopg, "connect", time_out)
    probe, others_are_served = base._Probe(), True
    probe.raise_if_down({})
    probe, others_are_served = base._Probe(), False
    with pytest.raises(psycopg.OperationalError):
        probe.raise_if_down({})


@pytest.fixture
def ticks(monkeypatch, db):
    """ticks(seconds) lets the embedded beat run that long on a made-up clock, and gives what it sent."""
    scheduler, now = schedulers.EmbeddedScheduler(app), [1e9]
    monkeypatch.setattr(schedulers, "close_old_connections", lambda: None)
    fake = type("Clock", (), {"monotonic": staticmethod(lambda: now[0])})
    for module in (schedulers, activity):
        monkeypatch.setattr(module, "time", fake)
    monkeypatch.setattr(activity, "_last_active", 0)

    def ticks(seconds):
        sent = []
        monkeypatch.setattr(scheduler, "apply_entry", lambda entry, producer: sent.append(entry.name))
        for _ in range(seconds):
            now[0] += 1
            scheduler.tick()
        return [name.removeprefix("stopfirst.") for name in sent]

    return ticks


def test_an_idle_server_backs_off_but_meets_a_deadline_and_wakes_for_a_request(submit, ticks, client):
    submit(UNSURE)
    idle = ticks(60)
    assert (idle.count("sweep"), idle.count("deliver_webhooks")) == (12, 2)
    with clock.fixed_at(clock.now() + timedelta(days=2)):
        assert ticks(3).count("sweep") == 3
    client.get("/healthz")
    assert "deliver_webhooks" not in ticks(2)
    client.get("/sign-in/")
    assert ticks(2).count("deliver_webhooks") == 2


def test_only_a_task_that_changes_a_row_counts_as_activity(ticks):
    with connection.execute_wrapper(activity.note_writes):
        Application.objects.filter(name="none").update(name="other")
        assert activity.seconds_idle() > 0
        Application.objects.create(name="new")
    assert activity.seconds_idle() == 0
