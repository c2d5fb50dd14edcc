from datetime import datetime
from functools import lru_cache

from django.db import models
from django.db.models import Q

from gate.policy import Policy, parse_policy
from reviews import clock
from reviews.db.rows import find_row

_parse_once = lru_cache(maxsize=64)(parse_policy)


class PolicyVersion(models.Model):
    """Immutable: a trigger refuses every update."""

    text = models.TextField()
    author = models.CharField(max_length=170)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=clock.now)

    @property
    def label(self) -> str:
        return f"v{self.pk}"

    @property
    def policy(self) -> Policy:
        return _parse_once(self.text, self.label)


class Workspace(models.Model):
    """The one row that says which policy versions are in use."""

    active = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="+")
    # The canary is copied here from its rollout, so that choosing a request's version costs no query.
    canary = models.ForeignKey(PolicyVersion, models.PROTECT, null=True, related_name="+")
    canary_share = models.FloatField(default=0)
    canary_key = models.CharField(max_length=64, blank=True)
    is_sample = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1), name="one_workspace")]


class Heartbeat(models.Model):
    """When something last happened that other processes watch for: a sweep, or an erasure."""

    name = models.CharField(max_length=40, primary_key=True)
    at = models.DateTimeField()

    @staticmethod
    def mark(name: str) -> None:
        beat = Heartbeat(name=name, at=clock.now())
        Heartbeat.objects.bulk_create(
            [beat], update_conflicts=True, update_fields=["at"], unique_fields=["name"]
        )

    @staticmethod
    def last(name: str) -> datetime | None:
        beat = find_row(Heartbeat, name=name)
        return beat.at if beat else None
