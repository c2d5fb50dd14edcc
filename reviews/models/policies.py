"""Previews, replays, rollouts and spot checks. Only `Preview.words` holds users' words."""

import uuid

from django.db import models
from django.db.models import Q

from gate.policy.queues import GENERAL_QUEUE, MAX_QUEUE_NAME_CHARS
from reviews import clock
from reviews.models.accounts import Application, Person
from reviews.models.cases import Case
from reviews.models.workspace import PolicyVersion


class Preview(models.Model):
    """What the gate would have said to a request. It is no case: it never queues and authorises nothing."""

    preview_id = models.UUIDField(default=uuid.uuid4, unique=True)
    application = models.ForeignKey(Application, models.PROTECT, related_name="previews", db_index=False)
    request_id = models.CharField(max_length=200)
    policy_version = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="+", db_index=False)
    queue = models.CharField(max_length=MAX_QUEUE_NAME_CHARS, default=GENERAL_QUEUE)  # as a case's would be
    route_reason = models.CharField(max_length=20)
    judgment = models.CharField(max_length=5)
    reason_code = models.CharField(max_length=64)
    confidence_level = models.CharField(max_length=6)
    judge_ms = models.FloatField(default=0)
    created_at = models.DateTimeField()
    erased_at = models.DateTimeField(null=True)
    format_version = models.PositiveSmallIntegerField(default=1)
    facts = models.TextField()  # canonical JSON
    words = models.TextField(blank=True)  # canonical JSON of `request` and `facts`; erasure empties it

    class Meta:
        indexes = [
            models.Index(fields=["created_at"], name="preview_arrival"),
            models.Index(fields=["created_at"], condition=Q(erased_at=None), name="preview_retention"),
            models.Index(fields=["application", "request_id"], name="preview_request"),
        ]


class AboutPastRequest(models.Model):
    """A row about one case or one preview."""

    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    preview = models.ForeignKey(Preview, models.CASCADE, null=True, related_name="+")

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                condition=Q(case=None, preview__isnull=False) | Q(case__isnull=False, preview=None),
                name="%(class)s_has_one_subject",
            )
        ]

    @property
    def subject(self) -> Case | Preview:
        subject = self.case or self.preview
        assert subject is not None
        return subject


class Replay(models.Model):
    class State(models.TextChoices):
        REPLAYING = "replaying"
        SAMPLING = "sampling"
        DONE = "done"
        CANCELLED = "cancelled"
        FAILED = "failed"

    version = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="replays")
    requested_by = models.CharField(max_length=170)
    state = models.CharField(max_length=10, choices=State, default=State.REPLAYING)
    since = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=clock.now)
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    progress = models.JSONField(default=dict)  # for cases and for previews: the last id, and the tally so far
    turn = models.PositiveIntegerField(default=0)  # a worker's results count only if this has not moved

    @property
    def is_running(self) -> bool:
        return self.state in (self.State.REPLAYING, self.State.SAMPLING)


class ReplayFinding(AboutPastRequest):
    """A judgment that the version changes or, with a `gap`, has no recorded signals for."""

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="findings")
    cycle = models.PositiveIntegerField()
    before = models.CharField(max_length=64)
    after = models.CharField(max_length=64, blank=True)
    gap = models.CharField(max_length=20, blank=True)
    in_sample = models.BooleanField(default=False)


class Rollout(models.Model):
    """A version on its way to replace `baseline`."""

    class Stage(models.TextChoices):
        SHADOW = "shadow"
        CANARY = "canary"

    version = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="rollouts")
    baseline = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="+")
    stage = models.CharField(max_length=6, choices=Stage, default=Stage.SHADOW)
    window = models.DurationField()
    min_samples = models.PositiveIntegerField()
    started_at = models.DateTimeField()
    stage_started_at = models.DateTimeField()
    run_started_at = models.DateTimeField()
    cursors = models.JSONField(default=dict)  # for cases and for previews: the last id judged in shadow
    outcome = models.CharField(max_length=20, blank=True)
    is_open = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["is_open"], condition=Q(is_open=True), name="one_open_rollout")
        ]


class RolloutRun(models.Model):
    """A window that has ended, with its measures as they stood."""

    rollout = models.ForeignKey(Rollout, models.CASCADE, related_name="runs")
    stage = models.CharField(max_length=6, choices=Rollout.Stage)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField()
    samples = models.PositiveIntegerField()
    status = models.CharField(max_length=20)
    report = models.JSONField()


class ShadowJudgment(AboutPastRequest):
    rollout = models.ForeignKey(Rollout, models.CASCADE, related_name="shadow_judgments", db_index=False)
    arrived_at = models.DateTimeField()
    before = models.CharField(max_length=64)
    after = models.CharField(max_length=64)
    active_ms = models.FloatField()
    judge_ms = models.FloatField()
    fail_reason = models.CharField(max_length=30, blank=True)
    facts = models.TextField(blank=True)  # empty where the recorded signals served

    class Meta(AboutPastRequest.Meta):
        constraints = [
            *AboutPastRequest.Meta.constraints,
            models.UniqueConstraint(fields=["rollout", "case"], name="case_shadowed_once"),
            models.UniqueConstraint(fields=["rollout", "preview"], name="preview_shadowed_once"),
        ]
        indexes = [models.Index(fields=["rollout", "arrived_at"], name="shadow_arrival")]


class SpotCheck(AboutPastRequest):
    """One of the gate's own judgments, drawn with probability `share` for a person to read blind."""

    class Kind(models.TextChoices):
        ALLOW = "allow"
        EVIDENCE = "evidence"
        DECISION = "decision"
        CAPACITY = "capacity"
        HOLD = "hold"  # previews only, since nobody reviews those
        REUSED_ALLOW = "reused_allow"  # this and the next rest on a precedent, so are not the judge's work
        REUSED_STOP = "reused_stop"
        DISPUTED = "disputed"  # rated bad by the application: no random sample, and `share` is 1

    class Label(models.TextChoices):
        ANSWERABLE = "answerable", "The passages answer it"
        UNANSWERABLE = "unanswerable", "They don't answer it"
        CONFLICTING = "conflicting", "They disagree"
        DECISION_REQUEST = "decision_request", "It asks for a decision"
        UNSURE = "unsure", "I can't tell"

    # Random, so that checks are handed out in no order that could bias the labels or hint at a verdict.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    application = models.ForeignKey(Application, models.PROTECT, related_name="+", db_index=False)
    cycle = models.PositiveIntegerField(default=1)
    kind = models.CharField(max_length=12, choices=Kind)
    share = models.FloatField()
    created_at = models.DateTimeField()
    claimed_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    claim_expires_at = models.DateTimeField(null=True)
    label = models.CharField(max_length=20, choices=Label, blank=True)
    checked_by = models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)
    checked_at = models.DateTimeField(null=True)

    class Meta(AboutPastRequest.Meta):
        indexes = [models.Index(fields=["id"], condition=Q(label=""), name="spot_check_waiting")]
