"""Sends deliveries on threads, so that a slow receiver holds up nobody else's."""

import logging
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import UTC, datetime

from standardwebhooks.webhooks import Webhook

from reviews.models.webhooks import Delivery, Endpoint
from reviews.webhooks.deliveries import claim, drain_outbox, endpoints_with_work, record
from reviews.webhooks.transport import SendResult, post_json

logger = logging.getLogger(__name__)

_THREADS = 32
_THREADS_PER_ENDPOINT = 4
_BATCH = 25
_BATCH_SECONDS = 2


def _signed_headers(endpoint: Endpoint, delivery: Delivery) -> dict[str, str]:
    now = datetime.now(UTC).replace(microsecond=0)
    secrets = [endpoint.secret]
    if endpoint.old_secret_until and endpoint.old_secret_until > now:
        secrets.append(endpoint.old_secret)
    signatures = [Webhook(secret).sign(delivery.message_id, now, delivery.payload) for secret in secrets]
    return {
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }


def _attempt(endpoint: Endpoint, delivery: Delivery) -> SendResult:
    try:
        return post_json(endpoint.url, delivery.payload, _signed_headers(endpoint, delivery))
    except Exception:
        logger.exception("Delivery %s could not be sent", delivery.message_id)
        return SendResult(False, "It could not be sent. The log says why.")


def _send(endpoint: Endpoint, deliveries: list[Delivery]) -> list[SendResult]:
    """Runs on a thread, and never touches the database."""
    results: list[SendResult] = []
    stop_at = time.monotonic() + _BATCH_SECONDS
    for delivery in deliveries:
        results.append(result := _attempt(endpoint, delivery))
        if not result.connected:  # the rest would fail the same way
            return results + [result] * (len(deliveries) - len(results))
        if result.stops_batch or time.monotonic() > stop_at:
            break
    return results


class Courier:
    """A send that outlasts one turn is recorded in a later one. If the process dies, its lease runs out."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_THREADS, "webhook")
        self._sending: dict[Future[list[SendResult]], list[Delivery]] = {}

    def work(self, seconds: float) -> None:
        """Returns when nothing is due or on its way, or after about `seconds`."""
        stop_at = time.monotonic() + seconds
        while True:
            has_more = drain_outbox()
            self._start()
            left = max(stop_at - time.monotonic(), 0)
            finished = wait(self._sending, left, FIRST_COMPLETED).done
            for future in finished:
                record(self._sending.pop(future), future.result())
            if not left or not (finished or has_more):
                return

    def _start(self) -> None:
        for endpoint in endpoints_with_work():
            busy = sum(claimed[0].endpoint_id == endpoint.pk for claimed in self._sending.values())
            for _ in range(min(_THREADS_PER_ENDPOINT - busy, _THREADS - len(self._sending))):
                if claimed := claim(endpoint, _BATCH):
                    self._sending[self._pool.submit(_send, endpoint, claimed)] = claimed
                if len(claimed) < _BATCH:
                    break
