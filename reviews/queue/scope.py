"""What one person sees of the queues at one moment."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import F, QuerySet

from gate.policy import Policy
from reviews import clock
from reviews.access import hidden_queues, own_queues, reading_access_once, visible_applications
from reviews.models import Case, Person
from reviews.policies.versions import active_version
from reviews.queue.copies import Claim, live_claims
from reviews.states import State


def _of_applications(cases: QuerySet[Case], ids: list[int]) -> QuerySet[Case]:
    # Adding 0 makes the planner use an index of times, and not read all of an application's history.
    return cases.alias(owner=F("application_id") + 0).filter(owner__in=ids)


@dataclass(frozen=True)
class QueueScope:
    """A page runs several queries over cases, so what they share is read once for them all."""

    person: Person
    now: datetime
    policy: Policy
    hidden: frozenset[str]
    own: tuple[str, ...]  # empty for a person who works in every queue that they see

    @classmethod
    @reading_access_once()
    def of(cls, person: Person) -> "QueueScope":
        policy, own = active_version().policy, own_queues(person)
        # Someone whose queues have all been removed would otherwise never get another case.
        is_member = any(queue.name in own for queue in policy.queues)
        return cls(person, clock.now(), policy, hidden_queues(person), tuple(own) if is_member else ())

    @property
    def queues(self) -> list[str]:
        return [queue.name for queue in self.policy.queues if queue.name not in self.hidden]

    @cached_property
    def applications(self) -> dict[int, str]:
        """The names of those that the person sees, in order."""
        return dict(visible_applications(self.person).values_list("pk", "name"))

    @cached_property
    def claims(self) -> list[Claim]:
        """Everyone's, including those on cases that the person may not see."""
        return live_claims(self.now)

    @property
    def own_claim_ids(self) -> list[int]:
        return [claim.case_id for claim in self.claims if claim.holder_id == self.person.pk]

    @cached_property
    def _cases(self) -> QuerySet[Case]:
        cases = Case.objects.exclude(queue__in=sorted(self.hidden)) if self.hidden else Case.objects.all()
        return _of_applications(cases, list(self.applications)) if self.person.is_limited else cases

    @cached_property
    def _held(self) -> QuerySet[Case]:
        return self._cases.filter(state=State.HELD, due_at__gt=self.now)

    def cases(self) -> QuerySet[Case]:
        return self._cases.all()

    def held(self, application: str = "") -> QuerySet[Case]:
        """An overdue case is out of the queue from its deadline on, whether or not it has been swept."""
        if not application:
            return self._held.all()
        return _of_applications(
            self._held, [pk for pk, name in self.applications.items() if name == application]
        )
