"""The core tables. Those of a single feature are imported from their own module."""

from reviews.models import (
    analytics,
    checkpoints,
    identities,
    imports,
    notices,
    policies,
    precedents,
    queue,
    tallies,
    throttles,
    webhooks,
)
from reviews.models.accounts import AdminAction, ApiKey, Application, Person, Role
from reviews.models.cases import Case, CasePassage, CaseText
from reviews.models.ledger import Event, EventText, Outbox, PendingSeal
from reviews.models.workspace import Heartbeat, PolicyVersion, Workspace

__all__ = [
    "AdminAction",
    "ApiKey",
    "Application",
    "Case",
    "CasePassage",
    "CaseText",
    "Event",
    "EventText",
    "Heartbeat",
    "Outbox",
    "PendingSeal",
    "Person",
    "PolicyVersion",
    "Role",
    "Workspace",
    "analytics",
    "checkpoints",
    "identities",
    "imports",
    "notices",
    "policies",
    "precedents",
    "queue",
    "tallies",
    "throttles",
    "webhooks",
]
