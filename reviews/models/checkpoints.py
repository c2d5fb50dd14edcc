from django.db import models
from django.db.models import Q

from reviews.models.cases import Case
from reviews.models.workspace import PolicyVersion


class Checkpoint(models.Model):
    """Append-only. `statement` is signed, and holds the Merkle root of `leaves`, which are one to a line."""

    number = models.PositiveBigIntegerField(primary_key=True)
    sealed_at = models.DateTimeField()
    size = models.PositiveIntegerField()
    statement = models.TextField()
    signature = models.CharField(max_length=128)
    leaves = models.TextField()


class SealedCase(models.Model):
    """Which checkpoint holds a case's newest sealed head. Only an index: the checkpoint is the proof."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="+")
    seq = models.PositiveIntegerField()
    checkpoint = models.PositiveBigIntegerField(db_index=True)


class SealedPolicy(models.Model):
    version = models.OneToOneField(PolicyVersion, models.CASCADE, primary_key=True, related_name="+")
    checkpoint = models.PositiveBigIntegerField()


class SealedAdminAction(models.Model):
    """Which checkpoint holds an entry of the admin log. Like the two above, it is only an index."""

    entry = models.PositiveBigIntegerField(primary_key=True)
    checkpoint = models.PositiveBigIntegerField(db_index=True)


class Verification(models.Model):
    """A check of the whole ledger, which workers advance in turns."""

    actor = models.CharField(max_length=170)
    started_at = models.DateTimeField()
    available_at = models.DateTimeField()  # a worker holds it until then
    finished_at = models.DateTimeField(null=True)
    progress = models.JSONField()


class Retention(models.Model):
    """How long after closing a case's text is erased. With no row, text is kept."""

    days = models.PositiveIntegerField()

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(id=1, days__gte=1), name="one_retention_period")]
