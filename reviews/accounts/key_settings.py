"""What an admin can change about a key that exists."""

from reviews import clock
from reviews.db import write_transaction
from reviews.ledger.admin_log import log_admin_action
from reviews.models import ApiKey


def _holder(key: ApiKey) -> str:
    return str(key.application or key.person)


def revoke_key(*, key: ApiKey, actor: str) -> None:
    with write_transaction():
        if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=clock.now()):
            log_admin_action(actor=actor, action="key.revoke", subject=_holder(key), detail=key.prefix)


def limit_key(*, key: ApiKey, requests_per_minute: int | None, actor: str) -> None:
    with write_transaction():
        ApiKey.objects.filter(pk=key.pk).update(requests_per_minute=requests_per_minute)
        limit = f"{requests_per_minute} a minute" if requests_per_minute else "no limit"
        log_admin_action(
            actor=actor, action="key.limit", subject=_holder(key), detail=f"{key.prefix}: {limit}"
        )
