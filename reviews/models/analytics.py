"""A compact copy of what the charts count, which holds no users' words, and the Gaps page's own rows."""

import uuid

from django.db import models

from reviews.models.accounts import Application, Person
from reviews.models.cases import Case, CaseText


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


class QuestionEmbedding(models.Model):
    """A cache for the Gaps page. Erasure deletes the case's text, and this row with it."""

    text = models.OneToOneField(CaseText, models.CASCADE, primary_key=True, related_name="+")
    question_key = models.CharField(max_length=32, db_index=True)
    vector = models.BinaryField()  # little-endian 32-bit floats


class OutOfScope(models.Model):
    """A question that the documents are not meant to answer. It is erased with the case it was marked on."""

    text = models.ForeignKey(CaseText, models.CASCADE, related_name="+")
    application = models.ForeignKey(Application, models.CASCADE, related_name="+", db_index=False)
    question_key = models.CharField(max_length=32)
    marked_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    marked_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["application", "question_key"], name="out_of_scope_once")
        ]
