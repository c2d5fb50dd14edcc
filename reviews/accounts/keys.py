"""Applications, and the keys that applications and people call the API with."""

import secrets
from base64 import urlsafe_b64encode
from datetime import timedelta
from hashlib import sha256

from django.utils.crypto import salted_hmac

from gate.errors import InvalidInput
from gate.fields import read_text
from reviews import clock
from reviews.db import write_transaction
from reviews.db.rows import find_row
from reviews.errors import Conflict
from reviews.ledger.admin_log import log_admin_action
from reviews.models import ApiKey, Application, Person, Workspace
from reviews.search import fold

_LAST_USE_PRECISION = timedelta(minutes=1)
# The browser drops the reply to the first of two clicks, so for this long the second shows the same key.
_DOUBLE_CLICK = timedelta(seconds=5)


class KeyAlreadyCreated(Conflict):
    def __init__(self, key: ApiKey) -> None:
        super().__init__(
            "key_already_created",
            f"This form already created the key {key.prefix}…, so no other was made. "
            "A key is shown only once. If you did not copy it, revoke it and create a new one.",
        )


def read_name(name: object) -> str:
    text = read_text(name, "name", 80, blank=False).strip()
    if not text.isprintable():
        raise InvalidInput("name", "must be one line of printable characters")
    return text


def find_application(name: str) -> Application | None:
    """Letter case makes no difference. Earlier versions allowed both spellings, so an exact match wins."""
    alike = [each for each in Application.objects.order_by("pk") if fold(each.name) == fold(name)]
    return next((each for each in alike if each.name == name), next(iter(alike), None))


def lock_application_names() -> None:
    """No index enforces that names are unique whatever their letter case, so changes take a lock."""
    Workspace.objects.select_for_update().first()


def ensure_application(*, name: str, actor: str) -> Application:
    name = read_name(name)
    with write_transaction():
        lock_application_names()
        if not (application := find_application(name)):
            application = Application.objects.create(name=name)
            log_admin_action(actor=actor, action="application.add", subject=name)
    return application


def _digest(secret: str) -> str:
    # A key has 256 random bits, so a slow password hash would add nothing but latency.
    return sha256(secret.encode(errors="replace")).hexdigest()


def new_form_token() -> str:
    return secrets.token_urlsafe(32)


def create_key(*, name: str, holder: Application | Person, actor: str, form_token: str = "") -> str:
    """Returns the key itself, which is not stored and can't be shown again.

    The key is derived from the form's random token, so sending one form twice can't make two keys.
    """
    kind, name = "person" if isinstance(holder, Person) else "application", read_name(name)
    seed = repr((form_token or new_form_token(), kind, holder.pk, name, actor))
    derived = salted_hmac("api-key", seed, algorithm="sha256").digest()
    secret = f"sf_{urlsafe_b64encode(derived).decode().rstrip('=')}"
    with write_transaction():
        key, is_new = ApiKey.objects.get_or_create(
            digest=_digest(secret), defaults={"name": name, "prefix": secret[:9], kind: holder}
        )
        if is_new:
            log_admin_action(actor=actor, action="key.create", subject=str(holder), detail=key.prefix)
    if not is_new and (key.revoked_at or clock.now() - key.created_at > _DOUBLE_CLICK):
        raise KeyAlreadyCreated(key)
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
