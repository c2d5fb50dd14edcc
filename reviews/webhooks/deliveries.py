"""Deliveries in the database: created from the outbox, claimed, retried and finally deleted."""

import random
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, QuerySet

from reviews import clock
from reviews.db import lock_available_rows, write_transaction
from reviews.models import Case, Outbox
from reviews.models.webhooks import Delivery, Endpoint
from reviews.webhooks.endpoints import new_delivery, pause_as_gone
from reviews.webhooks.transport import SendResult

RETRY_FOR = timedelta(days=1)
KEPT_FOR = timedelta(days=30)
LEASE = timedelta(seconds=30)
_SHORTEST_WAIT = timedelta(seconds=2)
_LONGEST_WAIT = timedelta(hours=1)
_OUTBOX_BATCH = 500

State = Delivery.State


def drain_outbox() -> bool:
    """Make a delivery of each message for each endpoint of its application. True if more may be waiting."""
    if not Outbox.objects.exists():
        return False
    with write_transaction():
        messages = list(lock_available_rows(Outbox.objects.order_by("pk"))[:_OUTBOX_BATCH])
        endpoints = defaultdict(list)
        for pk, application_id in Endpoint.objects.values_list("pk", "application"):
            endpoints[application_id].append(pk)
        cases = Case.objects.filter(pk__in=[item.case_id for item in messages])
        owners, now = dict(cases.values_list("pk", "application")), clock.now()
        Delivery.objects.bulk_create(
            new_delivery(endpoint_id, item.payload, now, item.case_id)
            for item in messages
            for endpoint_id in endpoints[owners.get(item.case_id, 0)]
        )
        Outbox.objects.filter(pk__in=[item.pk for item in messages]).delete()
    return len(messages) == _OUTBOX_BATCH


def _due(now: datetime) -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=State.PENDING, next_attempt_at__lte=now)


def endpoints_with_work() -> list[Endpoint]:
    has_work = Exists(_due(clock.now()).filter(endpoint=OuterRef("pk")))
    return list(Endpoint.objects.filter(has_work, is_paused=False).exclude(wait_until__gt=clock.now()))


def claim(endpoint: Endpoint, limit: int) -> list[Delivery]:
    now = clock.now()
    due = _due(now).filter(endpoint=endpoint).order_by("next_attempt_at")
    with write_transaction():
        taken = list(lock_available_rows(due)[:limit])
        Delivery.objects.filter(pk__in=[each.pk for each in taken]).update(next_attempt_at=now + LEASE)
    for delivery in taken:
        delivery.next_attempt_at = now + LEASE
    return taken


def _after_failure(failing_since: datetime | None, now: datetime) -> dict[str, object]:
    """Each wait is half the time spent failing so far, and the last try comes when the day is up."""
    since = failing_since or now
    if now - since >= RETRY_FOR:
        return {"state": State.FAILED}
    wait = min(max((now - since) / 2, _SHORTEST_WAIT), _LONGEST_WAIT) * random.uniform(0.8, 1)
    return {"failing_since": since, "next_attempt_at": min(now + wait, since + RETRY_FOR)}


def _apply_receivers_reply(endpoint_id: int, result: SendResult, now: datetime) -> None:
    """A 410 and a Retry-After are about the endpoint, so they hold back all of its deliveries."""
    if result.is_gone:
        pause_as_gone(endpoint_id)
    elif result.retry_after:
        until = now + timedelta(seconds=result.retry_after)
        Endpoint.objects.filter(pk=endpoint_id).exclude(wait_until__gt=until).update(wait_until=until)


def record(claimed: Sequence[Delivery], results: Sequence[SendResult]) -> None:
    """Deliveries past the last result were not tried, and are due again at once."""
    now = clock.now()
    alike = defaultdict(list)
    for delivery, result in zip(claimed, results, strict=False):
        alike[result, delivery.failing_since].append(delivery.pk)
    # A resend, or a worker that took over, has moved `next_attempt_at`, and is not overruled.
    held = Delivery.objects.filter(next_attempt_at=claimed[0].next_attempt_at)
    with write_transaction():
        for (result, failing_since), ids in alike.items():
            fields = {"state": State.DELIVERED} if result.succeeded else _after_failure(failing_since, now)
            held.filter(pk__in=ids).update(
                attempts=F("attempts") + 1, last_attempt_at=now, last_result=result.summary[:300], **fields
            )
        _apply_receivers_reply(claimed[0].endpoint_id, results[-1], now)
        held.filter(pk__in=[each.pk for each in claimed[len(results) :]]).update(next_attempt_at=now)


def forget_old_deliveries() -> None:
    old = Delivery.objects.filter(created_at__lt=clock.now() - KEPT_FOR).exclude(state=State.PENDING)
    for _ in range(20):
        if not (ids := list(old.values_list("pk", flat=True)[:_OUTBOX_BATCH])):
            return
        with write_transaction():
            old.filter(pk__in=ids).delete()
