"""What admins do with endpoints and their deliveries."""

import base64
import secrets
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import QuerySet

from gate.errors import InvalidInput
from gate.fields import format_time
from reviews import clock
from reviews.access import GATE, visible_applications
from reviews.db import write_transaction
from reviews.errors import NotFound
from reviews.ledger.admin_log import log_admin_action
from reviews.ledger.chain import canonical_json
from reviews.lifecycle.commit import WEBHOOK_FORMAT
from reviews.models import Application, Person
from reviews.models.webhooks import Delivery, Endpoint
from reviews.webhooks.addresses import parse_target, read_url

OLD_SECRET_LASTS = timedelta(days=1)


def visible_endpoints(person: Person) -> QuerySet[Endpoint]:
    endpoints = Endpoint.objects.filter(application__in=visible_applications(person))
    return endpoints.select_related("application").order_by("application__name", "pk")


def endpoint_for_person(person: Person, endpoint_id: int) -> Endpoint:
    if endpoint := visible_endpoints(person).filter(pk=endpoint_id).first():
        return endpoint
    raise NotFound("endpoint")


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _log(endpoint: Endpoint, actor: str, action: str, detail: str = "") -> None:
    detail = f"{endpoint.host} {detail}".strip()
    log_admin_action(
        actor=actor, action=f"webhook.{action}", subject=endpoint.application.name, detail=detail
    )


def _update(endpoint: Endpoint, actor: str, action: str, **fields: object) -> None:
    with write_transaction():
        if not Endpoint.objects.filter(pk=endpoint.pk).update(**fields):
            raise NotFound("endpoint")
        endpoint.refresh_from_db()
        _log(endpoint, actor, action)


def _same_address(first: str, second: str) -> bool:
    one, other = (
        replace(target, path=target.path.rstrip("/")) for target in map(parse_target, (first, second))
    )
    return one == other


def _refuse_duplicate(application: Application, url: str, own_id: int | None = None) -> None:
    """Call it in the transaction that saves. The lock makes the second of two quick saves see the first."""
    Application.objects.select_for_update(no_key=connection.vendor == "postgresql").get(pk=application.pk)
    others = application.endpoints.exclude(pk=own_id or 0).values_list("url", flat=True)
    if any(_same_address(url, other) for other in others):
        raise InvalidInput("url", f"{application.name} already has an endpoint at this address")


def add_endpoint(*, application: Application, url: str, actor: str) -> Endpoint:
    url = read_url(url)
    with write_transaction():
        _refuse_duplicate(application, url)
        endpoint = Endpoint.objects.create(application=application, url=url, secret=_new_secret())
        _log(endpoint, actor, "add")
    return endpoint


def move_endpoint(*, endpoint: Endpoint, url: str, actor: str) -> None:
    """Deliveries that are still pending go to the new address."""
    url = read_url(url)
    with write_transaction():
        _refuse_duplicate(endpoint.application, url, endpoint.pk)
        _update(endpoint, actor, "move", url=url, wait_until=None)


def pause_endpoint(*, endpoint: Endpoint, paused: bool, actor: str) -> None:
    """A paused endpoint's deliveries wait for it."""
    _update(
        endpoint, actor, "pause" if paused else "resume", is_paused=paused, is_gone=False, wait_until=None
    )


def pause_as_gone(endpoint_id: int) -> None:
    running = Endpoint.objects.filter(pk=endpoint_id, is_paused=False)
    if (endpoint := running.first()) and running.update(is_paused=True, is_gone=True):
        _log(endpoint, GATE, "pause", "answered 410 Gone")


def rotate_secret(*, endpoint: Endpoint, actor: str) -> None:
    until = clock.now() + OLD_SECRET_LASTS
    _update(
        endpoint, actor, "rotate", secret=_new_secret(), old_secret=endpoint.secret, old_secret_until=until
    )


def remove_endpoint(*, endpoint: Endpoint, actor: str) -> None:
    with write_transaction():
        _log(endpoint, actor, "remove")
        endpoint.delete()


def new_delivery(endpoint_id: int, payload: str, now: datetime, case_id: int | None = None) -> Delivery:
    return Delivery(
        endpoint_id=endpoint_id,
        case_id=case_id,
        message_id=f"msg_{secrets.token_hex(16)}",
        payload=payload,
        created_at=now,
        next_attempt_at=now,
    )


def send_test(*, endpoint: Endpoint, actor: str) -> None:
    now = clock.now()
    payload = {"type": "endpoint.test", "timestamp": format_time(now), "format_version": WEBHOOK_FORMAT}
    data = {"application": endpoint.application.name}
    with write_transaction():
        new_delivery(endpoint.pk, canonical_json(payload | {"data": data}), now).save()
        _update(endpoint, actor, "test", wait_until=None)


def resend(*, endpoint: Endpoint, actor: str, delivery_id: int | None = None) -> int:
    """Send one delivery again, or all that failed, with their old ids and a new day of retries."""
    deliveries = endpoint.deliveries.all()
    chosen = (
        deliveries.filter(state=Delivery.State.FAILED)
        if delivery_id is None
        else deliveries.filter(pk=delivery_id)
    )
    with write_transaction():
        count = chosen.update(state=Delivery.State.PENDING, next_attempt_at=clock.now(), failing_since=None)
        if count:
            Endpoint.objects.filter(pk=endpoint.pk).update(wait_until=None)
            _log(endpoint, actor, "resend", f"deliveries: {count}")
        elif delivery_id is not None:
            raise NotFound("delivery")
    return count
