from hashlib import sha256

from gate.fields import format_time
from reviews.ledger.chain import canonical_json
from reviews.models import AdminAction


def log_admin_action(*, actor: str, action: str, subject: str, detail: str = "") -> None:
    """Call it in the transaction of the change. The log can't be erased, so pass none of a case's words."""
    AdminAction.objects.create(actor=actor, action=action, subject=subject[:300], detail=detail)


def digest_of_entry(entry: AdminAction) -> str:
    stated = [format_time(entry.at), entry.actor, entry.action, entry.subject, entry.detail]
    return sha256(canonical_json(stated).encode()).hexdigest()
