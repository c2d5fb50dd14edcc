"""Who is acting, and which cases they may see."""

import uuid
from collections.abc import Collection

from django.db.models import QuerySet

from reviews.errors import Forbidden, NotFound
from reviews.models import Application, Case, Person, Role

GATE = "system:gate"
BEAT = "system:beat"
COMMAND_LINE = "system:command-line"

REVIEWERS = (Role.OPERATOR, Role.ADMIN)
ANALYSTS = (Role.ANALYST, Role.ADMIN)
ADMINS = (Role.ADMIN,)
EVERYONE = tuple(Role)


def actor_of(who: Person | Application) -> str:
    """How the ledger names someone: `person:NAME` or `application:NAME`."""
    return f"person:{who.username}" if isinstance(who, Person) else f"application:{who.name}"


def require_role(person: Person, roles: Collection[str]) -> None:
    if not person.is_active or person.role not in roles:
        raise Forbidden("wrong_role", f"This needs the role of {' or '.join(roles)}.")


def require_whole_workspace(person: Person) -> None:
    """People, the policy and the admin log concern every application, so a limited admin is refused."""
    if person.is_limited:
        raise Forbidden("limited", "This concerns all applications, and you are limited to some.")


def visible_applications(person: Person) -> QuerySet[Application]:
    return (person.applications if person.is_limited else Application.objects).order_by("name")


def visible_cases(who: Person | Application) -> QuerySet[Case]:
    """Every read of cases on someone's behalf starts here."""
    if isinstance(who, Application):
        return Case.objects.filter(application=who)
    return (
        Case.objects.filter(application__in=who.applications.all()) if who.is_limited else Case.objects.all()
    )


def _only(cases: QuerySet[Case]) -> Case:
    try:
        return cases.select_related("application", "policy_version").get()
    except Case.DoesNotExist:
        raise NotFound from None


def case_of_application(application: Application, request_id: str) -> Case:
    if not (request_id.isascii() and request_id.isprintable()):
        raise NotFound
    return _only(visible_cases(application).filter(request_id=request_id))


def case_for_person(person: Person, trace_id: uuid.UUID | str) -> Case:
    try:
        parsed = uuid.UUID(str(trace_id))
    except ValueError:
        raise NotFound from None
    return _only(visible_cases(person).filter(trace_id=parsed))
