from collections.abc import Sequence

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import F
from django.forms import EmailField
from django.utils.crypto import get_random_string

from gate.errors import InvalidInput
from gate.fields import clean_text, read_choice
from reviews import clock
from reviews.db import write_transaction
from reviews.ledger.admin_log import log_admin_action
from reviews.models import Application, Person, Role


def generate_password() -> str:
    return "-".join(get_random_string(5, "abcdefghjkmnpqrstuvwxyz23456789") for _ in range(3))


def check_password_strength(password: str, person: Person) -> None:
    if password != clean_text(password):
        raise InvalidInput("password", "holds characters that are not text")
    try:
        validate_password(password, person)
    except ValidationError as error:
        raise InvalidInput("password", " ".join(error.messages)) from None


def read_email(typed: str) -> str:
    """An address, or the empty text for none."""
    try:
        return str(EmailField(required=False, max_length=254).clean(clean_text(typed)))
    except ValidationError as error:
        raise InvalidInput("email", " ".join(error.messages)) from None


def add_person(
    *,
    name: str,
    role: str,
    password: str,
    actor: str,
    applications: Sequence[Application] | None = None,
    email: str = "",
) -> Person:
    """With `applications`, the person sees only those."""
    username = Person.normalize_username(clean_text(name))
    person = Person(username=username, role=read_choice(role, "role", Role.values), email=read_email(email))
    person.is_limited = applications is not None
    try:
        person.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise InvalidInput("name", " ".join(error.messages)) from None
    check_password_strength(password, person)
    person.set_password(password)
    with write_transaction():
        if Person.objects.filter(username__iexact=username).exists():
            raise InvalidInput("name", f"{username} already exists")
        person.save()
        person.applications.set(applications or [])
        log_admin_action(actor=actor, action="person.add", subject=username, detail=role)
    return person


def end_sessions_and_keys(person: Person) -> None:
    """This is permanent: a person who is reactivated has to sign in again, and needs new keys."""
    Person.objects.filter(pk=person.pk).update(session_generation=F("session_generation") + 1)
    person.keys.filter(revoked_at=None).update(revoked_at=clock.now())


def change_person(
    *,
    person: Person,
    role: str,
    email: str,
    is_active: bool,
    applications: Sequence[Application] | None,
    actor: str,
) -> None:
    """With `applications`, the person sees only those. The last full admin can't be removed."""
    with write_transaction():
        admins = Person.objects.select_for_update().filter(role=Role.ADMIN, is_active=True, is_limited=False)
        stays = role == Role.ADMIN and is_active and applications is None
        if [admin.pk for admin in admins] == [person.pk] and not stays:
            raise InvalidInput("role", "this is the only admin of the whole workspace; add another first")
        # On reactivation too, since earlier versions only suspended the sessions and keys.
        if Person.objects.filter(pk=person.pk).exclude(is_active=is_active).exists():
            end_sessions_and_keys(person)
        person.role = read_choice(role, "role", Role.values)
        person.email, person.is_active, person.is_limited = email, is_active, applications is not None
        person.save(update_fields=["role", "email", "is_active", "is_limited"])
        person.applications.set(applications or [])
        scope = "all applications" if applications is None else ", ".join(map(str, applications)) or "none"
        detail = f"{role}; {'active' if is_active else 'deactivated'}; sees {scope}"
        log_admin_action(actor=actor, action="person.change", subject=person.username, detail=detail)


def set_email(*, person: Person, email: str, actor: str) -> None:
    if (email := read_email(email)) != person.email:
        person.email = email
        with write_transaction():
            person.save(update_fields=["email"])
            log_admin_action(actor=actor, action="person.email", subject=person.username)


def set_password(*, person: Person, password: str, actor: str) -> None:
    """This also ends the person's sign-ins."""
    check_password_strength(password, person)
    person.set_password(password)
    with write_transaction():
        person.save(update_fields=["password"])
        log_admin_action(actor=actor, action="person.password", subject=person.username)
