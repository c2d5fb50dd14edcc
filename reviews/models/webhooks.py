from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q

from reviews import clock
from reviews.models.accounts import Application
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
    is_gone = models.BooleanField(default=False, db_default=False)  # it was paused because it answered 410
    wait_until = models.DateTimeField(null=True)  # from its Retry-After
    created_at = models.DateTimeField(default=clock.now)

    @property
    def host(self) -> str:
        """All that logs show of the address, since a path can hold a token."""
        return urlsplit(self.url).netloc

    @property
    def is_waiting(self) -> bool:
        return bool(self.wait_until and self.wait_until > clock.now())

    @property
    def last_tried(self) -> "Delivery | None":
        """Of the recent deliveries, the one that was tried last. It shows whether the endpoint works."""
        recent = self.deliveries.exclude(last_attempt_at=None).order_by("-pk").defer("payload")[:20]
        return max(recent, key=lambda each: each.last_attempt_at or each.created_at, default=None)

    @property
    def pending_count(self) -> int:
        return self.deliveries.filter(state=Delivery.State.PENDING).count()

    @property
    def failed_count(self) -> int:
        return self.deliveries.filter(state=Delivery.State.FAILED).count()


class Delivery(models.Model):
    """One message to one endpoint, and how its latest attempt went.

    The payload's only free text is a reviewer's reply, which erasure blanks.
    """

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
