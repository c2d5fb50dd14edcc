"""Renames or removes an application that has no cases. Once it has some, the ledger holds its name."""

from django.db.models import ProtectedError

from gate.errors import InvalidInput
from reviews.accounts.keys import find_application, lock_application_names, read_name
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.ledger.admin_log import log_admin_action
from reviews.models import Application
from reviews.models.notices import Reminder


def _lock_unused(application: Application) -> None:
    # On PostgreSQL this also waits for a first case that is being stored.
    Application.objects.select_for_update().filter(pk=application.pk).first()
    if application.cases.exists():
        raise Conflict("in_use", f"{application.name} has cases, so it can't be renamed or removed.")


def rename_application(*, application: Application, name: str, actor: str) -> None:
    name, was = read_name(name), application.name
    with write_transaction():
        lock_application_names()
        _lock_unused(application)
        if (other := find_application(name)) and other != application:
            raise InvalidInput("name", f"{other.name} already exists")
        Application.objects.filter(pk=application.pk).update(name=name)
        log_admin_action(actor=actor, action="application.rename", subject=name, detail=f"was {was}")


def remove_application(*, application: Application, actor: str) -> None:
    """Its keys, webhook endpoints and reminders go with it."""
    with write_transaction():
        _lock_unused(application)
        application.keys.all().delete()
        application.endpoints.all().delete()
        Reminder.objects.filter(application=application).delete()
        try:
            application.delete()
        except ProtectedError:
            raise Conflict(
                "in_use", f"{application.name} has previews or imports, so it can't be removed."
            ) from None
        log_admin_action(actor=actor, action="application.remove", subject=application.name)
