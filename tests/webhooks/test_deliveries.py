import json
from datetime import timedelta
from itertools import pairwise

import pytest
from standardwebhooks.webhooks import Webhook

from gate.client import InvalidWebhook, verify_webhook
from reviews import clock
from reviews.lifecycle.close import close_case, decline_case, withdraw_case
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.observe import add_evidence, review_case
from reviews.models import Outbox
from reviews.models.webhooks import Delivery
from reviews.queue.bulk import BULK_ACTIONS, apply_in_bulk, chosen_cases
from reviews.webhooks import deliveries, endpoints
from tests.support.fixtures import ACTOR, make_application
from tests.support.judge import ANSWERS, UNSURE


@pytest.fixture
def withdrawn(submit, application):
    def withdrawn(app=application):
        return withdraw_case(case=submit(UNSURE, app=app), application=app).case

    return withdrawn


def test_every_way_out_of_held_is_told_and_the_client_verifies_it(
    submit, application, admin, endpoint, receiver, deliver
):
    names = ("review", "observation", "bulk", "decline", "close", "withdraw", "timeout")
    held = {name: submit(UNSURE, request_id=name) for name in names}
    submit(ANSWERS, request_id="never-held")
    review_case(case=held["review"], person=admin, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    add_evidence(case=held["observation"], application=application, data={"cycle": 1, "evidence": [ANSWERS]})
    chosen = chosen_cases(admin, [str(held["bulk"].trace_id)])
    apply_in_bulk(action=BULK_ACTIONS["decline"], items=chosen, person=admin, note="All alike.")
    decline_case(case=held["decline"], person=admin, note="Not for us.")
    close_case(case=held["close"], person=admin, note="Stale.")
    withdraw_case(case=held["withdraw"], application=application)
    with clock.fixed_at(clock.now() + timedelta(days=2)):
        sweep_deadlines()
    deliver()
    events = [verify_webhook(call.body, call.headers, endpoint.secret) for call in receiver.calls]
    assert sorted((event.request_id, event.data["state"]) for event in events) == [
        ("bulk", "STOPPED"),
        ("close", "CLOSED"),
        ("decline", "STOPPED"),
        ("observation", "ALLOWED"),
        ("review", "ALLOWED"),
        ("timeout", "HOLD_EXPIRED"),
        ("withdraw", "CLOSED"),
    ]
    assert len({event.id for event in events}) == 7
    assert not Outbox.objects.exists()
    assert set(Delivery.objects.values_list("state", "attempts")) == {("delivered", 1)}
    deliver()
    assert len(receiver.calls) == 7


def test_an_application_hears_only_of_its_own_cases(withdrawn, endpoint, receiver, deliver):
    other = make_application("other")
    theirs = endpoints.add_endpoint(application=other, url=receiver.url("/other"), actor=ACTOR)
    case = withdrawn(other)
    withdrawn(make_application("without-endpoint"))
    deliver()
    [call] = receiver.calls
    assert call.path == "/other"
    assert Webhook(theirs.secret).verify(call.body, call.headers)["data"]["request_id"] == case.request_id
    with pytest.raises(InvalidWebhook):
        verify_webhook(call.body, call.headers, endpoint.secret)
    assert not Outbox.objects.exists()


def test_retries_back_off_for_a_day_with_one_id_and_a_resend_starts_again(
    withdrawn, endpoint, receiver, deliver
):
    receiver.status = 500
    withdrawn()
    tried_at = [clock.now()]
    while True:
        with clock.fixed_at(tried_at[-1]):
            deliver()
            deliver()  # nothing more is due
        delivery = Delivery.objects.get()
        if delivery.state != "pending":
            break
        tried_at.append(delivery.next_attempt_at)
    waits = [(later - earlier).total_seconds() for earlier, later in pairwise(tried_at)]
    assert waits[0] <= 2 and 1800 < max(waits) <= 3600
    assert tried_at[-1] - tried_at[0] == timedelta(days=1)
    assert (delivery.state, delivery.last_result) == ("failed", "HTTP 500")
    assert delivery.attempts == len(receiver.calls) == len(tried_at) < 70

    receiver.status = 200
    assert endpoints.resend(endpoint=endpoint, actor=ACTOR) == 1
    deliver()
    assert Delivery.objects.get().state == "delivered"
    assert {call.headers["webhook-id"] for call in receiver.calls} == {delivery.message_id}


def test_a_receiver_that_was_down_gets_everything_and_is_not_called_for_each(
    withdrawn, endpoint, receiver, deliver
):
    expected = {withdrawn().request_id for _ in range(5)}
    receiver.is_down = True
    deliver()
    assert receiver.connections == 1
    assert set(Delivery.objects.values_list("last_result", flat=True)) == {
        "No connection: Connection refused."
    }
    receiver.is_down = False
    with clock.fixed_at(clock.now() + timedelta(seconds=3)):
        deliver()
    assert {json.loads(call.body)["data"]["request_id"] for call in receiver.calls} == expected


def test_what_a_dead_worker_claimed_is_sent_when_its_lease_ends(withdrawn, endpoint, receiver, deliver):
    withdrawn()
    deliveries.drain_outbox()
    assert len(deliveries.claim(endpoint, 10)) == 1
    deliver()
    assert receiver.calls == []
    with clock.fixed_at(clock.now() + deliveries.LEASE):
        deliver()
    assert len(receiver.calls) == 1


def test_a_slow_receiver_holds_up_no_other(withdrawn, application, receiver, deliver):
    other = make_application("other")
    slow = endpoints.add_endpoint(application=application, url=receiver.url("/slow"), actor=ACTOR)
    quick = endpoints.add_endpoint(application=other, url=receiver.url(), actor=ACTOR)
    withdrawn()
    deliver(0)
    withdrawn(other)
    while not quick.deliveries.filter(state="delivered").exists():
        deliver(0.05)
    assert slow.deliveries.get().attempts == 0
    receiver.released.set()
    deliver()
    assert slow.deliveries.get().state == "delivered"


def test_a_paused_endpoint_keeps_its_deliveries(withdrawn, endpoint, receiver, deliver):
    endpoints.pause_endpoint(endpoint=endpoint, paused=True, actor=ACTOR)
    withdrawn()
    deliver()
    with clock.fixed_at(clock.now() + timedelta(days=40)):
        deliveries.forget_old_deliveries()
    assert receiver.calls == []
    endpoints.pause_endpoint(endpoint=endpoint, paused=False, actor=ACTOR)
    deliver()
    deliveries.forget_old_deliveries()
    assert Delivery.objects.get().state == "delivered"
    with clock.fixed_at(clock.now() + timedelta(days=40)):
        deliveries.forget_old_deliveries()
    assert not Delivery.objects.exists()


@pytest.mark.parametrize(("hours_ago", "old_signs"), [(1, True), (25, False)])
def test_the_old_secret_signs_for_a_day_after_a_rotation(endpoint, receiver, deliver, hours_ago, old_signs):
    old = endpoint.secret
    with clock.fixed_at(clock.now() - timedelta(hours=hours_ago)):
        endpoints.rotate_secret(endpoint=endpoint, actor=ACTOR)
    endpoints.send_test(endpoint=endpoint, actor=ACTOR)
    deliver()
    [call] = receiver.calls
    assert endpoint.secret != old
    assert verify_webhook(call.body, call.headers, endpoint.secret).type == "endpoint.test"
    if old_signs:
        assert verify_webhook(call.body, call.headers, old)
    else:
        with pytest.raises(InvalidWebhook):
            verify_webhook(call.body, call.headers, old)
