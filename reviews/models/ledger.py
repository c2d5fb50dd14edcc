from django.db import models

from reviews.models.cases import Case


class Event(models.Model):
    """Append-only, and chained to the case's previous event by `hash`."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    name = models.CharField(max_length=24)
    at = models.DateTimeField()
    actor = models.CharField(max_length=170)
    data = models.TextField()  # canonical JSON; jsonb would reorder keys and rewrite numbers
    words_digest = models.CharField(max_length=64, blank=True)
    format_version = models.PositiveSmallIntegerField()
    hash = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "seq"], name="event_order")]


class EventText(models.Model):
    """An event's users' words. The event holds their salted digest, so the chain survives their erasure."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="event_texts", db_index=False)
    seq = models.PositiveIntegerField()
    salt = models.CharField(max_length=32)
    words = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "seq"], name="event_text_once")]


class PendingSeal(models.Model):
    """A chain's new head, until a checkpoint covers it. Ids commit out of order, so no cursor would do."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="+", db_index=False)
    request_id = models.CharField(max_length=200, default="")  # names a case removed before its first seal
    seq = models.PositiveIntegerField()
    hash = models.CharField(max_length=64)


class Outbox(models.Model):
    """News for an application, written with the change that it tells of."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="+", db_index=False)
    payload = models.TextField()
    created_at = models.DateTimeField()
