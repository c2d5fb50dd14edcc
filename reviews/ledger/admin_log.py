from reviews.models import AdminAction


def log_admin_action(*, actor: str, action: str, subject: str, detail: str = "") -> None:
    """Call it in the transaction of the change. The log can't be erased, so pass none of a case's words."""
    AdminAction.objects.create(actor=actor, action=action, subject=subject[:300], detail=detail)
