from datetime import UTC, datetime, timedelta

from reviews import clock
from reviews.models import Case, Event
from reviews.models.policies import Preview
from reviews.policies.previews import erase_previews, expected_load
from tests.support.fixtures import Api
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE
from tests.support.samples import request_body


def test_a_preview_has_no_judgment_and_is_no_case(api):
    body = request_body(ANSWERS)
    response = api.post("/previews", body)
    assert response.status_code == 201
    assert response.json()["would_reason_code"] == "ALLOW.SUFFICIENT_EVIDENCE"
    assert {"judgment", "state", "trace_id"}.isdisjoint(response.json())
    assert (Case.objects.count(), Event.objects.count()) == (0, 0)
    assert api.post(f"/requests/{body['request_id']}/consume", {"action": "other"}).status_code == 404
    assert api.post("/requests", body).status_code == 201


def test_a_retry_counts_once_and_another_request_counts_again(api):
    body = request_body(UNSURE)
    assert api.post("/previews", body).json() == api.post("/previews", body).json()
    api.post("/previews", body | {"evidence": [ANSWERS]})
    assert [preview.judgment for preview in Preview.objects.order_by("pk")] == ["HOLD", "ALLOW"]


def test_bad_input_and_a_persons_key_are_refused(api, operator):
    assert api.post("/previews", request_body(ANSWERS, permision=True)).json()["field"] == "permision"
    assert Api(operator).post("/previews", request_body(ANSWERS)).status_code == 403
    assert not Preview.objects.exists()


def test_forbidden_text_is_never_stored_and_erasure_leaves_no_words(api):
    api.post("/previews", request_body(ANSWERS, {"text": "The secret.", "allows_answer": False}))
    assert "secret" not in Preview.objects.get().words
    assert erase_previews(Preview.objects.all()) == 1
    assert "leave" not in str(Preview.objects.values().get())


def test_previews_give_the_review_load_per_day(api):
    start = datetime(2026, 3, 1, tzinfo=UTC)
    for day, passage in enumerate([UNSURE, ANSWERS, UNSURE, OFF_TOPIC, UNSURE]):
        with clock.fixed_at(start + timedelta(days=day / 2)):
            api.post("/previews", request_body(passage))
    load = expected_load(Preview.objects.all())
    assert (load.allowed, load.held, load.stopped, load.held_per_day) == (1, 3, 1, 1.5)
