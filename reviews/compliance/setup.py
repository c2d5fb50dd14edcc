"""The set-up in words, with no secrets."""

from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection

from gate import __version__
from gate.errors import InvalidInput
from reviews.ledger.seal import own_public_key
from reviews.models import Application, Case, Person, Role
from reviews.policies.versions import active_version
from reviews.states import State


def _database() -> str:
    given = connection.settings_dict
    version = ".".join(map(str, connection.get_database_version()))
    if connection.vendor == "sqlite":
        return f"SQLite {version}, in {given['NAME']}"
    return f"PostgreSQL {version}, database {given['NAME']} on {given['HOST'] or 'a local socket'}"


def _background() -> str:
    if not settings.REDIS_URL:
        return "Inside the server's process, with no Redis"
    host = urlsplit(settings.REDIS_URL).hostname or "a local socket"
    return f"Separate worker and beat processes, through Redis on {host}"


def _policy() -> str:
    version = active_version()
    try:
        return f"{version.label}, judged by {version.policy.judge.kind}"
    except InvalidInput:
        return f"{version.label}, which can't be read"


def public_key_if_readable() -> str | None:
    try:
        return own_public_key()
    except InvalidInput:  # the checklist says why
        return None


def describe_setup() -> dict[str, str]:
    people = Person.objects.filter(is_active=True)
    roles = ", ".join(f"{role}s: {people.filter(role=role).count():,}" for role in Role.values)
    return {
        "Version": __version__,
        "Data folder": str(settings.HOME),
        "Database": _database(),
        "Background work": _background(),
        "Policy": _policy(),
        "People": roles.capitalize(),
        "Applications": f"{Application.objects.count():,}",
        "Held cases": f"{Case.objects.filter(state=State.HELD).count():,}",
        "Signing key": str(settings.SIGNING_KEY_FILE),
        "Public key": public_key_if_readable() or "None yet",
        "Checkpoint copies": str(settings.CHECKPOINT_FOLDER),
        "Private addresses": ", ".join(settings.PRIVATE_ADDRESSES) or "None may be called",
        "Mail server": f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}" if settings.EMAIL_HOST else "None",
    }
