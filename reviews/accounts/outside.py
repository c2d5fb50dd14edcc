"""People whom an OIDC provider vouches for. Their groups there decide their role, at every sign-in."""

import re
from collections.abc import Collection, Mapping
from hashlib import sha256

from reviews import clock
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


def _shut_out(person: Person) -> None:
    person.set_unusable_password()  # sessions are tied to this value, so they all end
    person.save(update_fields=["password"])
    person.keys.filter(revoked_at=None).update(revoked_at=clock.now())
    log_admin_action(actor=ACTOR, action="person.shut_out", subject=person.username, detail="no mapped group")


def admit(*, issuer: str, subject: str, name: str, email: str, role: str | None) -> Person:
    with write_transaction():
        person = Person.objects.filter(
            outside_identity__issuer=issuer, outside_identity__subject=subject
        ).first()
        if person and not role:
            _shut_out(person)
        elif person and role and person.role != role:
            person.role = role
            person.save(update_fields=["role"])
            log_admin_action(actor=ACTOR, action="person.role", subject=person.username, detail=role)
        elif role and not person:
            person = Person.objects.create_user(
                _free_name(name, issuer, subject), email=email[:254], role=role
            )
            OutsideIdentity.objects.create(person=person, issuer=issuer, subject=subject)
            log_admin_action(actor=ACTOR, action="person.add", subject=person.username, detail=role)
    if not (person and role):
        raise Forbidden("no_role", "None of your groups has a role here. Ask an admin to add you to one.")
    if not person.is_active:
        raise Forbidden("deactivated", "Your account here has been deactivated.")
    return person
