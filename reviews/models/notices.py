from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q

from reviews import clock
from reviews.models.accounts import Application, Person
from reviews.models.cases import Case


class Reminder(models.Model):
    """Who is told about held cases, of what, and where: at the chat address `url`, or else by email.

    An admin's reminder covers deadlines, for a person or a channel. Each reviewer also has one of their own.
    """

    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    url = models.CharField(max_length=2000, blank=True)
    application = models.ForeignKey(Application, models.PROTECT, null=True, related_name="+")
    is_own = models.BooleanField(default=False)
    on_new_case = models.BooleanField(default=False)
    on_deadline = models.BooleanField(default=True)
    on_escalation = models.BooleanField(default=False)
    minutes_before = models.PositiveIntegerField(default=60)
    minutes_between = models.PositiveIntegerField(default=15)
    next_check_at = models.DateTimeField(default=clock.now)
    told_at = models.DateTimeField(null=True)
    last_error = models.CharField(max_length=300, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(person__isnull=False) | ~Q(url=""), name="reminder_has_recipient"
            ),
            models.UniqueConstraint(fields=["person"], condition=Q(is_own=True), name="one_own_reminder"),
        ]

    @property
    def host(self) -> str:
        """All that is shown of the chat address, whose path is its secret."""
        return urlsplit(self.url).netloc

    @property
    def recipient(self) -> str:
        return self.person.username if self.person else self.host


class SentNotice(models.Model):
    """A recipient has been told of a case, and is not told the same again. It goes when the hold ends."""

    reminder = models.ForeignKey(Reminder, models.CASCADE, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+", db_index=False)
    topic = models.CharField(max_length=12)
    # For a new case only, since it is new again in the queue that it is moved to.
    queue = models.CharField(max_length=60, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["reminder", "topic", "case", "queue"], name="told_once")
        ]
