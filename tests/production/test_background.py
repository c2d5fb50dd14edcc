import threading
from datetime import timedelta

import pytest
from django.db.migrations.recorder import MigrationRecorder

from benchmarks.drills.promises import broken_promises
from benchmarks.drills.traffic import Observed, Reply
from reviews import clock
from reviews.errors import Conflict
from reviews.lifecycle import expire
from reviews.management.migrating import prepare_database
from reviews.models import Case
from reviews.tasks import schedule
from stopfirst_site.background import beat_thread
from tests.support.judge import ANSWERS, UNSURE

TOMORROW = timedelta(hours=25)


def test_beat_keeps_no_schedule_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "stopfirst.sweep" in beat_thread().service.scheduler.schedule
    assert not list(tmp_path.iterdir())


def test_a_sweep_that_is_out_of_time_leaves_the_rest_to_the_next(submit, monkeypatch):
    monkeypatch.setattr(expire, "_BATCH", 2)
    for _ in range(5):
        submit(UNSURE)
    with clock.fixed_at(clock.now() + TOMORROW):
        assert [expire.sweep_deadlines(seconds=0), expire.sweep_deadlines()] == [2, 3]


def test_other_queues_give_way_to_a_sweep_and_deadlines_do_not(monkeypatch):
    monkeypatch.setattr(schedule, "BEAT_SCHEDULE", {})
    monkeypatch.setattr(schedule, "shared_task", lambda **options: lambda run: run)
    ran = []

    def started(queue):
        task = threading.Thread(target=schedule.periodic(seconds=1, queue=queue)(lambda: ran.append(queue)))
        task.start()
        return task

    with schedule.pausing_other_queues():
        job = started("jobs")
        started("deadlines").join()
        job.join(0.2)
        assert ran == ["deadlines"]
    job.join()
    assert ran == ["deadlines", "jobs"]


def test_one_bad_row_does_not_jam_the_sweep(submit):
    bad, good = submit(UNSURE), submit(UNSURE)
    Case.objects.filter(pk=bad.pk).update(event_count=1)  # its next event's number is taken
    with clock.fixed_at(clock.now() + TOMORROW):
        assert expire.sweep_deadlines() == 1
    assert Case.objects.get(state="HOLD_EXPIRED") == good


def test_a_database_that_a_newer_version_migrated_is_refused(db):
    MigrationRecorder.Migration.objects.create(app="reviews", name="9999_from_the_future")
    with pytest.raises(Conflict, match="newer version"):
        prepare_database()


def test_the_drills_notice_each_broken_promise(submit):
    submit(UNSURE, request_id="held"), submit(ANSWERS, request_id="allowed")
    observed = Observed([Reply(500, 0, 0)], {"lost": ("", "")}, ["allowed", "allowed"])
    assert [line.partition(":")[0] for line in broken_promises(observed)] == [
        "acknowledged, but not stored",
        "spent twice",
        "spent, but not recorded",
        "not expired exactly once",
        "no webhook",
        "unexpected status",
    ]
