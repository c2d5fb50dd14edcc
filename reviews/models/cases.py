import uuid

from django.db import models
from django.db.models import Q

from gate.policy import reasons
from reviews import states
from reviews.models.accounts import Application, Person
from reviews.models.workspace import PolicyVersion
from reviews.states import State


def _person() -> "models.ForeignKey[Person | None, Person | None]":
    return models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)


class Case(models.Model):
    """Where a case stands now, for lists and counts. Its events are the record; only `commit` writes it."""

    trace_id = models.UUIDField(default=uuid.uuid4, unique=True)
    application = models.ForeignKey(Application, models.PROTECT, related_name="cases", db_index=False)
    request_id = models.CharField(max_length=200)
    policy_version = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="cases", db_index=False)
    route_reason = models.CharField(max_length=20)
    intent_hint = models.CharField(max_length=200, blank=True)
    queue = models.CharField(max_length=64, default="general")
    # Equal for cases that ask the same question. Blank once erased.
    question_key = models.CharField(max_length=32, blank=True)

    state = models.CharField(max_length=12)
    judgment = models.CharField(max_length=5)
    reason_code = models.CharField(max_length=64)
    confidence_level = models.CharField(max_length=6)
    cycle = models.PositiveIntegerField(default=0)
    terminal_reason = models.CharField(max_length=20, blank=True)
    fail_class = models.CharField(max_length=10, blank=True)
    fail_reason = models.CharField(max_length=30, blank=True)
    first_judgment = models.CharField(max_length=5)
    first_reason_code = models.CharField(max_length=64)
    judge_ms = models.FloatField(default=0)

    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    left_hold_at = models.DateTimeField(null=True)
    consumed_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)

    lane = models.CharField(max_length=6, blank=True)
    # The queue's order: the deadline, or a century after arrival for a manual hold.
    due_at = models.DateTimeField(null=True)
    retry_at = models.DateTimeField(null=True)
    # The first is set only while an escalation is still to come, and the second once it has happened.
    escalate_at = models.DateTimeField(null=True)
    escalated_at = models.DateTimeField(null=True)
    claimed_by = _person()
    claim_expires_at = models.DateTimeField(null=True)
    # Whose findings are pending. With both set they differ, and an admin reads third.
    first_reader = _person()
    second_reader = _person()
    reviewed = models.BooleanField(default=False)
    judge_reversed = models.BooleanField(default=False)
    # Whether the latest judgment used a precedent, and whether it would have been a hold without one.
    by_precedent = models.BooleanField(default=False)
    review_saved = models.BooleanField(default=False)
    rating = models.CharField(max_length=4, blank=True)  # the latest feedback: "good" or "bad"

    answer_outcome = models.CharField(max_length=8, blank=True)
    support_ratio = models.FloatField(null=True)
    utilization = models.FloatField(null=True)
    completeness = models.FloatField(null=True)

    legal_hold = models.BooleanField(default=False)
    erased_at = models.DateTimeField(null=True)
    event_count = models.PositiveIntegerField(default=0)
    head_hash = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["application", "request_id"], name="request_id_once"),
            models.CheckConstraint(
                condition=Q(state__in=states.OPEN_STATES, closed_at=None, terminal_reason="")
                | Q(
                    state__in=states.CLOSED_STATES,
                    closed_at__isnull=False,
                    terminal_reason__in=states.TERMINAL_REASONS,
                ),
                name="closed_has_time_and_reason",
            ),
            models.CheckConstraint(
                condition=Q(state__in=(State.HELD, State.HOLD_EXPIRED), judgment="HOLD")
                | Q(state__in=(State.ALLOWED, State.ANSWERING), judgment="ALLOW", expires_at__isnull=False)
                | Q(state=State.STOPPED, judgment="STOP")
                | Q(state=State.CLOSED),
                name="state_follows_judgment",
            ),
            models.CheckConstraint(condition=~Q(route_reason=""), name="case_has_route_reason"),
        ]
        indexes = [
            models.Index(fields=["created_at", "id"], name="case_arrival"),
            models.Index(fields=["expires_at"], condition=Q(closed_at=None), name="case_deadline"),
            # With what the queue filters on, so that counting a filtered queue reads no rows.
            models.Index(
                fields=[
                    "due_at",
                    "id",
                    "state",
                    "lane",
                    "application",
                    "reason_code",
                    "route_reason",
                    "confidence_level",
                    "queue",
                    "question_key",
                ],
                condition=Q(state=State.HELD.value),
                name="case_queue",
            ),
            models.Index(
                fields=["question_key", "due_at", "id"],
                condition=Q(state=State.HELD.value),
                name="case_copies",
            ),
            models.Index(
                fields=["escalate_at"], condition=Q(escalate_at__isnull=False), name="case_escalation"
            ),
            models.Index(
                fields=["escalated_at"], condition=Q(escalated_at__isnull=False), name="case_escalated"
            ),
            models.Index(
                fields=["closed_at"],
                condition=Q(erased_at=None, closed_at__isnull=False),
                name="case_retention",
            ),
            models.Index(fields=["retry_at"], condition=Q(retry_at__isnull=False), name="case_retry"),
            models.Index(
                fields=["left_hold_at"], condition=Q(left_hold_at__isnull=False), name="case_cleared"
            ),
            models.Index(
                fields=["claim_expires_at"], condition=Q(claim_expires_at__isnull=False), name="case_lease"
            ),
        ]

    @property
    def reason_label(self) -> str:
        return reasons.label_of(self.reason_code)

    @property
    def is_open(self) -> bool:
        return self.closed_at is None


class CaseText(models.Model):
    """What lists and search need of a case's words. Erasure deletes the row."""

    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="text")
    user_query = models.TextField()
    search_text = models.TextField()
    request_digest = models.CharField(max_length=64)  # tells a retry from another request with the same id


class CasePassage(models.Model):
    """A passage of a case, and what the latest judgment made of it. Erasure deletes the row."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="passages")
    evidence_id = models.CharField(max_length=200)
    source = models.TextField(blank=True)
    text_key = models.CharField(max_length=32)  # equal for the same text, spacing aside
    # Both are blank where rules 1 to 5 stopped the case before its passages were read.
    verdict = models.CharField(max_length=6, blank=True)
    reason = models.CharField(max_length=20, blank=True)
    judge_reversed = models.BooleanField(default=False)  # by a reviewer of this case
    # Passages of one case with different numbers disagree. Null outside a conflict.
    conflict_side = models.PositiveSmallIntegerField(null=True)
