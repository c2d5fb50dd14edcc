from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q

from reviews import clock
from reviews.models.accounts import Application, Person
from reviews.models.cases import Case


class Endpoint(models.Model):
    """Where an application hears that a case has left HELD."""

    application = models.ForeignKey(Application, models.PROTECT, related_name="endpoints")
    url = models.CharField(max_length=2000)
    secret = models.CharField(max_length=100)
    # After a rotation, deliveries carry both signatures for a while.
    old_secret = models.CharField(max_length=100, blank=True)
    old_secret_until = models.DateTimeField(null=True)
    is_paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.now)

    @property
    def host(self) -> str:
        """All that logs show of the address, since a path can hold a token."""
        return urlsplit(self.url).netloc

    @property
    def pending_count(self) -> int:
        return self.deliveries.filter(state=Delivery.State.PENDING).count()

    @property
    def failed_count(self) -> int:
        return self.deliveries.filter(state=Delivery.State.FAILED).count()


class Delivery(models.Model):
    """One message to one endpoint, and how its latest attempt went. The payload holds no users' words."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="deliveries")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+", db_index=False)
    message_id = models.CharField(max_length=40)
    payload = models.TextField()
    created_at = models.DateTimeField(db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    # A worker moves this on before it sends, so that another takes over if it dies.
    next_attempt_at = models.DateTimeField()
    failing_since = models.DateTimeField(null=True)
    last_attempt_at = models.DateTimeField(null=True)
    last_result = models.CharField(max_length=300, blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["endpoint", "next_attempt_at"], condition=Q(state="pending"), name="delivery_due"
            ),
            models.Index(fields=["endpoint", "id"], condition=Q(state="failed"), name="delivery_failed"),
        ]


class Reminder(models.Model):
    """Who is told of holds near their deadline: a person by email, or a chat channel at `url`."""

    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="+")
    url = models.CharField(max_length=2000, blank=True)
    application = models.ForeignKey(Application, models.PROTECT, null=True, related_name="+")
    minutes_before = models.PositiveIntegerField()
    minutes_between = models.PositiveIntegerField()
    next_check_at = models.DateTimeField(default=clock.now)
    told_at = models.DateTimeField(null=True)
    last_error = models.CharField(max_length=300, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(person__isnull=False, url="") | (Q(person=None) & ~Q(url="")),
                name="reminder_has_one_recipient",
            )
        ]

    @property
    def recipient(self) -> str:
        return self.person.username if self.person else urlsplit(self.url).netloc
