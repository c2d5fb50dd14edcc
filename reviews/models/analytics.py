"""A compact copy of what the charts count. It holds no users' words, and can be rebuilt from the cases."""

import uuid

from django.db import models

from reviews.models.cases import Case


class ChangedCase(models.Model):
    """A case that changed since it was packed. Ids commit out of order, so no cursor would do."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False, db_constraint=False)


class PackedBlock(models.Model):
    """A run of cases or of previews, by id, stored column by column. Times are in minutes since 1970."""

    traffic = models.CharField(max_length=8)
    format_version = models.PositiveSmallIntegerField()
    number = models.PositiveIntegerField()
    stamp = models.UUIDField(default=uuid.uuid4)  # new with every change
    last_id = models.BigIntegerField()
    first_minute = models.IntegerField()
    last_minute = models.IntegerField()  # of an arrival, or of the end of a hold
    rows = models.BinaryField()
    mentions = models.BinaryField()  # the precedents that its cases used

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["traffic", "format_version", "number"], name="block_once")
        ]
