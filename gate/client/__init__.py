"""The Python client of a Stop-First server. The framework adapters are modules of this package."""

from gate.client.asynchronous import AsyncClient
from gate.client.errors import GateError, GateRefused, GateUnavailable, InvalidWebhook
from gate.client.records import Case, Outcome, WebhookEvent
from gate.client.synchronous import Client
from gate.client.webhooks import verify_webhook
from gate.request import Passage, RequestFields

__all__ = [
    "AsyncClient",
    "Case",
    "Client",
    "GateError",
    "GateRefused",
    "GateUnavailable",
    "InvalidWebhook",
    "Outcome",
    "Passage",
    "RequestFields",
    "WebhookEvent",
    "verify_webhook",
]
