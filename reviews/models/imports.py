import uuid

from django.db import models
from django.db.models import Q

from reviews import clock
from reviews.models.accounts import Application, Person


class Upload(models.Model):
    """A file of requests on its way in. It lives in the database, where any worker can reach it."""

    class State(models.TextChoices):
        READING = "reading"
        READY = "ready", "Ready to import"
        IMPORTING = "importing"
        DONE = "done"
        CANCELLED = "cancelled"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    application = models.ForeignKey(Application, models.PROTECT, related_name="+")
    person = models.ForeignKey(Person, models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    permit = models.BooleanField(default=False)
    date_order = models.CharField(max_length=3, blank=True)
    encoding = models.CharField(max_length=40, blank=True)  # blank: it is detected
    state = models.CharField(max_length=10, choices=State, default=State.READING)
    notes = models.JSONField(default=list)
    failure = models.TextField(blank=True)
    total = models.PositiveIntegerField(default=0)
    shortest_hold = models.DurationField(null=True)  # how soon a held case from this file would expire
    created_at = models.DateTimeField(default=clock.now)
    # A worker holds the upload until this time. If the worker dies, another then takes over.
    available_at = models.DateTimeField(default=clock.now)
    failed_turns = models.PositiveSmallIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(
                fields=["available_at"],
                condition=Q(state__in=["reading", "importing"]),
                name="upload_with_work",
            )
        ]

    @property
    def is_running(self) -> bool:
        return self.state in (self.State.READING, self.State.IMPORTING)


class UploadContent(models.Model):
    """The file itself, until its import starts."""

    upload = models.OneToOneField(Upload, models.CASCADE, primary_key=True, related_name="+")
    data = models.BinaryField()


class UploadRow(models.Model):
    """`request` is emptied once the row is dealt with, so that a case's text is kept in one place only."""

    class Result(models.TextChoices):
        WAITING = "waiting"
        IMPORTED = "imported"
        ALREADY_IMPORTED = "already_imported"
        BAD = "bad"

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="rows", db_index=False)
    position = models.PositiveIntegerField()
    place = models.CharField(max_length=20)
    request = models.TextField(blank=True)
    states_permission = models.BooleanField(default=True)
    # For a row that is a case already and states no permission: whether its import stated it.
    earlier_permit = models.BooleanField(null=True)
    result = models.CharField(max_length=20, choices=Result, default=Result.WAITING)
    judgment = models.CharField(max_length=5, blank=True)
    problem = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "position"], name="upload_row_once")]
        indexes = [models.Index(fields=["upload", "result", "position"], name="upload_row_by_result")]
