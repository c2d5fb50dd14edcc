"""Who works in which queue."""

from collections.abc import Sequence

from gate.policy.queues import read_queue_name
from reviews.access import queue_names
from reviews.db import write_transaction
from reviews.ledger.admin_log import log_admin_action
from reviews.models import Person
from reviews.models.queue import Membership


def set_queues(*, person: Person, queues: Sequence[str], actor: str) -> list[str]:
    """Replace a person's memberships, and return the names that the active policy does not have.

    Those are kept, so that a team can be set up before the policy with its private queue is activated.
    """
    wanted = sorted({read_queue_name(name, "queue") for name in queues})
    with write_transaction():
        if set(wanted) != set(person.memberships.values_list("queue", flat=True)):
            person.memberships.all().delete()
            Membership.objects.bulk_create(Membership(person=person, queue=name) for name in wanted)
            detail = ", ".join(wanted) or "no queue"
            log_admin_action(actor=actor, action="person.queues", subject=person.username, detail=detail)
    return sorted(set(wanted).difference(queue_names()))
