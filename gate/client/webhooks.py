"""Verifying the gate's webhooks."""

from collections.abc import Mapping

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from gate.client.errors import InvalidWebhook
from gate.client.records import WebhookEvent
from gate.fields import read_time


def verify_webhook(body: bytes | str, headers: Mapping[str, str], secret: str) -> WebhookEvent:
    """Check the signature and age of a delivery. `body` must be exactly as it was received."""
    signer = Webhook(secret)
    lowered = {name.lower(): value for name, value in headers.items()}
    try:
        payload = signer.verify(body, lowered)
        moment = read_time(payload["timestamp"], "timestamp")
        return WebhookEvent(lowered["webhook-id"], payload["type"], moment, payload["data"])
    except WebhookVerificationError as error:
        raise InvalidWebhook(str(error)) from None
    except (KeyError, TypeError, ValueError):
        raise InvalidWebhook("The delivery is not a Stop-First event") from None
