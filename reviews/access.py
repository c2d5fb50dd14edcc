"""Who is acting, and which cases they may see, by application and by private queue."""

import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar, cast

from django.db.models import Q, QuerySet

from gate.policy import GENERAL_QUEUE, parse_policy
from reviews.db.rows import find_row
from reviews.errors import Forbidden, NotFound
from reviews.models import Application, Case, Person, PolicyVersion, Role, Workspace
from reviews.models.queue import Membership

GATE = "system:gate"
BEAT = "system:beat"
COMMAND_LINE = "system:command-line"

REVIEWERS = (Role.OPERATOR, Role.ADMIN)
ANALYSTS = (Role.ANALYST, Role.ADMIN)
ADMINS = (Role.ADMIN,)
EVERYONE = tuple(Role)

# Most pages run these, so they are composed once. Each use reads the rows afresh.
_MEMBER_QUEUES = Membership.objects.values_list("queue", flat=True)
_TEXTS_WITH_PRIVATE = PolicyVersion.objects.filter(text__contains="private").values_list("text", flat=True)

_T = TypeVar("_T")
_remembered: ContextVar[dict[object, Any] | None] = ContextVar("remembered_access", default=None)


@contextmanager
def reading_access_once() -> Iterator[None]:
    """Within this block, private queues and memberships are read once, however many queries need them."""
    token = _remembered.set(_remembered.get() or {})
    try:
        yield
    finally:
        _remembered.reset(token)


def _once(key: object, read: Callable[[], _T]) -> _T:
    remembered = _remembered.get()
    if remembered is None:
        return read()
    if key not in remembered:
        remembered[key] = read()
    return cast(_T, remembered[key])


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


def queue_names() -> list[str]:
    """The active policy's queues, in its order."""
    workspace = find_row(Workspace, "active", id=1)
    return [queue.name for queue in workspace.active.policy.queues] if workspace else [GENERAL_QUEUE]


@lru_cache(maxsize=1024)
def _private_in(policy_text: str) -> frozenset[str]:
    return frozenset(queue.name for queue in parse_policy(policy_text).queues if queue.private)


def _read_private_queues() -> frozenset[str]:
    ever_private = frozenset[str]().union(*map(_private_in, _TEXTS_WITH_PRIVATE.all()))
    workspace = find_row(Workspace, "active", id=1) if ever_private else None
    if not workspace:
        return ever_private
    public = {queue.name for queue in workspace.active.policy.queues if not queue.private}
    return ever_private - public | (_private_in(workspace.canary.text) if workspace.canary else frozenset())


def private_queues() -> frozenset[str]:
    """The queues that the active policy or its canary makes private, and private ones that it lacks.

    Removing a private queue, or going back to a policy from before it, must not expose its cases.
    """
    return _once("private", _read_private_queues)


def own_queues(person: Person) -> list[str]:
    return _once(person.pk, lambda: sorted(_MEMBER_QUEUES.filter(person=person.pk)))


def hidden_queues(person: Person) -> frozenset[str]:
    """The private queues that this person is no member of. An admin sees them all."""
    private = frozenset() if person.is_admin else private_queues()
    return private.difference(own_queues(person)) if private else private


def visible_to(person: Person, case: str = "") -> Q:
    """The condition that a case must meet. For another model, `case` is the path to its case."""
    path, condition = f"{case}__" if case else "", Q()
    if person.is_limited:
        condition &= Q(**{f"{path}application__in": person.applications.all()})
    if hidden := hidden_queues(person):
        condition &= ~Q(**{f"{path}queue__in": sorted(hidden)})
    return condition


def visible_cases(who: Person | Application) -> QuerySet[Case]:
    """Every read of cases on someone's behalf starts here."""
    return Case.objects.filter(Q(application=who) if isinstance(who, Application) else visible_to(who))


def people_who_see(case: Case) -> QuerySet[Person]:
    """Active people of any role."""
    sees_application = Q(is_limited=False) | Q(pk__in=case.application.people.all())
    people = Person.objects.filter(sees_application, is_active=True)
    if case.queue not in private_queues():
        return people
    members = Membership.objects.filter(queue=case.queue).values("person")
    return people.filter(Q(role=Role.ADMIN) | Q(pk__in=members))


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
