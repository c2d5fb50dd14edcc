from datetime import timedelta

import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from reviews import clock
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.expire import sweep_deadlines
from reviews.models import Event
from reviews.monitoring.judgments import SETTLING_SECONDS, fold_judgments
from reviews.monitoring.tallies import stored_totals
from tests.support.fixtures import Api, make_person, signed_in
from tests.support.judge import ANSWERS, POINTS, UNSURE

TOKEN = "a-token-for-the-scraper"


def scrape(token=TOKEN):
    return Client().get("/metrics", headers={"Authorization": f"Bearer {token}"})


def figures():
    samples = [s for family in text_string_to_metric_families(scrape().text) for s in family.samples]
    return {(s.name.removeprefix("stopfirst_"), *s.labels.values()): s.value for s in samples}


def judgments():
    return {key[2]: value for key, value in figures().items() if key[0] == "judgments_total"}


@pytest.fixture(autouse=True)
def _token(settings):
    settings.METRICS_TOKEN = TOKEN


def test_who_may_read_metrics(api, application, operator, analyst, admin, settings):
    limited = make_person("limited", "admin", [application])
    assert Client().get("/metrics").status_code == scrape("wrong").status_code == 401
    assert (scrape().status_code, scrape(api.key).status_code) == (200, 403)
    for person, status in {operator: 403, limited: 403, analyst: 200, admin: 200}.items():
        assert scrape(Api(person).key).status_code == signed_in(person).get("/metrics").status_code == status
    settings.METRICS_TOKEN = ""
    assert scrape("").status_code == 401


def test_the_queue_and_the_sweep(submit):
    assert figures()["sweep_age_seconds",] == float("inf")
    start = clock.now()
    with clock.fixed_at(start):
        submit(UNSURE), submit(UNSURE), submit(POINTS), submit(ANSWERS), sweep_deadlines()
    with clock.fixed_at(start + timedelta(hours=25)):
        found = figures()
    assert (found["queue_depth", "REVIEW"], found["queue_depth", "HOLD"]) == (2, 1)
    assert found["oldest_hold_age_seconds",] == found["sweep_age_seconds",] == 25 * 3600
    assert found["overdue_cases",] == found["judge_duration_seconds_count",] == 4


def test_judgments_count_the_same_before_and_after_beat_folds_them(submit, operator):
    submit(ANSWERS), submit(ANSWERS)
    decline_case(case=submit(UNSURE), person=operator, note="No.")
    expected = {"ALLOW.SUFFICIENT_EVIDENCE": 2, "REVIEW.LOW_CONFIDENCE": 1, "STOP.REVIEWER_DECLINED": 1}
    for step in range(3):
        with clock.fixed_at(clock.now() + step * timedelta(seconds=SETTLING_SECONDS + 1)):
            fold_judgments(), fold_judgments()
        assert judgments() == expected
        assert stored_totals()["cursor", "folded"] == (step and Event.objects.latest("pk").pk)
    submit(ANSWERS)
    assert judgments()["ALLOW.SUFFICIENT_EVIDENCE"] == 3


def test_latency_goes_by_route_and_leaves_out_waiting(api):
    route = "/api/v1/requests/<request_id>"
    replies = ("http_requests_total", "GET", route, "404")
    timed = ("http_request_duration_seconds_bucket", "+Inf", "GET", route)
    before = figures()
    api.get("/requests/a"), api.get("/requests/b"), api.get("/requests/c?wait=1")
    after = figures()
    assert [after[key] - before.get(key, 0) for key in (replies, timed)] == [3, 2]
