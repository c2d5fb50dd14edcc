from datetime import timedelta

import pytest
from django.utils.http import http_date

from reviews import clock
from reviews.models import AdminAction
from reviews.models.webhooks import Delivery
from reviews.webhooks.endpoints import pause_endpoint, send_test
from tests.support.fixtures import ACTOR


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("600", 600), ("a date", 600), ("9" * 400, 86400), ("soon", 0), ("-5", 0), ("²", 0)],
)
def test_retry_after_holds_back_the_whole_endpoint(endpoint, receiver, deliver, header, seconds):
    start = clock.now()
    receiver.status = 429
    receiver.reply_headers["Retry-After"] = (
        http_date(start.timestamp() + 600) if header == "a date" else header
    )
    send_test(endpoint=endpoint, actor=ACTOR), send_test(endpoint=endpoint, actor=ACTOR)
    deliver()
    receiver.status, tried = 204, 1 if seconds else 2
    with clock.fixed_at(start + timedelta(seconds=seconds - 30)):
        deliver()
    assert len(receiver.calls) == tried
    with clock.fixed_at(start + timedelta(seconds=seconds + 60)):
        deliver()
    assert Delivery.objects.filter(state="delivered").count() == 2


def test_gone_pauses_the_endpoint_and_loses_nothing(endpoint, receiver, deliver):
    receiver.status = 410
    send_test(endpoint=endpoint, actor=ACTOR), send_test(endpoint=endpoint, actor=ACTOR)
    deliver()
    with clock.fixed_at(clock.now() + timedelta(days=3)):
        deliver()
        assert len(receiver.calls) == 1
        assert "410" in AdminAction.objects.get(action="webhook.pause", actor="system:gate").detail
        receiver.status = 204
        pause_endpoint(endpoint=endpoint, paused=False, actor=ACTOR)
        deliver()
    assert Delivery.objects.filter(state="delivered").count() == 2
