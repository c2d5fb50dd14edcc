"""What one person sees of the queues at one moment."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, QuerySet

from gate.policy import Policy
from reviews import clock
from reviews.access import hidden_queues, own_queues, reading_access_once, visible_applications
from reviews.models import Case, Person
from reviews.policies.versions import active_version
from reviews.states import State


@dataclass(frozen=True)
class Scope:
    """A page runs several queries over cases, so the rules of `reviews.access` are read once for them all."""

    person: Person
    now: datetime
    policy: Policy
    hidden: frozenset[str]
    own: tuple[str, ...]  # empty for a person who works in every queue that they see

    @classmethod
    @reading_access_once()
    def of(cls, person: Person) -> "Scope":
        policy, own = active_version().policy, own_queues(person)
        # Someone whose queues have all been removed would otherwise never get another case.
        is_member = any(queue.name in own for queue in policy.queues)
        return cls(person, clock.now(), policy, hidden_queues(person), tuple(own) if is_member else ())

    @property
    def queues(self) -> list[str]:
        return [queue.name for queue in self.policy.queues if queue.name not in self.hidden]

    def cases(self, application: str = "") -> QuerySet[Case]:
        cases = Case.objects.exclude(queue__in=sorted(self.hidden)) if self.hidden else Case.objects.all()
        if not (self.person.is_limited or application):
            return cases
        applications = visible_applications(self.person)
        applications = applications.filter(name=application) if application else applications
        # Adding 0 makes the planner use an index of times, and not read all of an application's history.
        return cases.alias(owner=F("application_id") + 0).filter(owner__in=applications.values("pk"))

    def held(self, application: str = "") -> QuerySet[Case]:
        """An overdue case is out of the queue from its deadline on, whether or not it has been swept."""
        return self.cases(application).filter(state=State.HELD, due_at__gt=self.now)
