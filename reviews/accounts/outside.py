"""People whom an OIDC provider vouches for. Their groups there decide their role, at every sign-in."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256

from gate.errors import InvalidInput
from reviews.accounts.people import end_sessions_and_keys, set_email
from reviews.db import write_transaction
from reviews.errors import Forbidden
from reviews.ledger.admin_log import log_admin_action
from reviews.models import Person, Role
from reviews.models.identities import OutsideIdentity

ACTOR = "system:oidc"
_STRONGEST_FIRST = (Role.ADMIN, Role.OPERATOR, Role.ANALYST)


def role_of_groups(groups: Collection[str], groups_by_role: Mapping[str, Collection[str]]) -> str | None:
    return next((role.value for role in _STRONGEST_FIRST if set(groups) & set(groups_by_role[role])), None)


def _free_name(wanted: str, issuer: str, subject: str) -> str:
    """A name that is taken belongs to someone else, so it never opens that account."""
    name = re.sub(r"[^\w.@+-]+", "-", Person.normalize_username(wanted))[:140].strip("-")
    if name and not Person.objects.filter(username__iexact=name).exists():
        return name
    return f"{name or 'person'}-{sha256(f'{issuer} {subject}'.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Identity:
    """What the provider said of someone."""

    issuer: str
    subject: str
    name: str
    email: str
    # None if the provider did not say. Only a verified address is stored.
    is_email_verified: bool | None


def _refresh_email(person: Person, identity: Identity) -> None:
    """An address that an admin entered stays, unless the provider verifies another or marks it unverified."""
    if identity.is_email_verified and identity.email:
        with suppress(InvalidInput):
            set_email(person=person, email=identity.email, actor=ACTOR)
    elif identity.is_email_verified is False and identity.email == person.email:
        set_email(person=person, email="", actor=ACTOR)


def _add(identity: Identity, role: str) -> Person:
    person = Person.objects.create_user(
        _free_name(identity.name, identity.issuer, identity.subject), role=role
    )
    OutsideIdentity.objects.create(person=person, issuer=identity.issuer, subject=identity.subject)
    log_admin_action(actor=ACTOR, action="person.add", subject=person.username, detail=role)
    return person


def admit(identity: Identity, role: str | None) -> Person:
    """`role` is None only if the provider listed the person's groups, and none of them has a role."""
    with write_transaction():
        person = Person.objects.filter(
            outside_identity__issuer=identity.issuer, outside_identity__subject=identity.subject
        ).first()
        if role:
            person = person or _add(identity, role)
            _refresh_email(person, identity)
            if person.role != role:
                person.role = role
                person.save(update_fields=["role"])
                log_admin_action(actor=ACTOR, action="person.role", subject=person.username, detail=role)
        elif person:
            end_sessions_and_keys(person)
            log_admin_action(
                actor=ACTOR, action="person.shut_out", subject=person.username, detail="no mapped group"
            )
    if not (person and role):
        raise Forbidden("no_role", "None of your groups has a role here. Ask an admin to add you to one.")
    if not person.is_active:
        raise Forbidden("deactivated", "Your account here has been deactivated.")
    return person
