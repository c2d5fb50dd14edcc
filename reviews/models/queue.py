from django.db import models

from reviews.models.accounts import Person
from reviews.models.cases import Case


class Skip(models.Model):
    """A case that "next" passes over for one person, until `until` or until it is judged again."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    cycle = models.PositiveIntegerField()
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "case"], name="skip_once")]


class Membership(models.Model):
    """A person works in this queue. Queues belong to the policy, so the row holds only a name."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="memberships", db_index=False)
    queue = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "queue"], name="member_once")]
