"""Applications, and the keys that applications and people call the API with."""

import secrets
from datetime import timedelta
from hashlib import sha256

from gate.errors import InvalidInput
from gate.fields import read_text
from reviews import clock
from reviews.db import write_transaction
from reviews.db.rows import find_row
from reviews.ledger.admin_log import log_admin_action
from reviews.models import ApiKey, Application, Person

_LAST_USE_PRECISION = timedelta(minutes=1)


def read_name(name: object) -> str:
    text = read_text(name, "name", 80, blank=False).strip()
    if not text.isprintable():
        raise InvalidInput("name", "must be one line of printable characters")
    return text


def ensure_application(*, name: str, actor: str) -> Application:
    with write_transaction():
        application, created = Application.objects.get_or_create(name=read_name(name))
        if created:
            log_admin_action(actor=actor, action="application.add", subject=application.name)
    return application


def _digest(secret: str) -> str:
    # A key has 256 random bits, so a slow password hash would add nothing but latency.
    return sha256(secret.encode(errors="replace")).hexdigest()


def create_key(*, name: str, holder: Application | Person, actor: str) -> str:
    """Returns the key itself, which is not stored and can't be shown again."""
    secret = f"sf_{secrets.token_urlsafe(32)}"
    kind = "person" if isinstance(holder, Person) else "application"
    with write_transaction():
        key = ApiKey.objects.create(
            name=read_name(name), prefix=secret[:9], digest=_digest(secret), **{kind: holder}
        )
        log_admin_action(actor=actor, action="key.create", subject=str(holder), detail=key.prefix)
    return secret


def authenticate_key(secret: str) -> ApiKey | None:
    key = find_row(ApiKey, "application", "person", digest=_digest(secret))
    if not key or key.revoked_at or (key.person and not key.person.is_active):
        return None
    now = clock.now()
    if not key.last_used_at or now - key.last_used_at > _LAST_USE_PRECISION:
        with write_transaction():
            ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key
