"""Reviewers' findings that are kept for reuse, and passages that an admin has withdrawn."""

from datetime import datetime

from django.db import models
from django.db.models import Q

from reviews import clock
from reviews.models.accounts import Application, Person
from reviews.models.cases import Case


def _person() -> "models.ForeignKey[Person | None, Person | None]":
    return models.ForeignKey(Person, models.PROTECT, null=True, related_name="+", db_index=False)


class PrecedentQuerySet(models.QuerySet["Precedent"]):
    def live(self, now: datetime | None = None) -> "PrecedentQuerySet":
        return self.filter(ended_at=None, expires_at__gt=now or clock.now())


class Precedent(models.Model):
    """One finding on one question: a verdict on a passage, a kept passage, or a settled doubt."""

    class Ending(models.TextChoices):
        RETIRED = "retired", "Retired"
        FAILED_CHECK = "failed_check", "Failed a spot check"
        OVERRULED = "overruled", "Overruled in a later review"
        WITHDRAWN = "withdrawn", "Its passage was withdrawn"
        ERASED = "erased", "Its case was erased"

    application = models.ForeignKey(Application, models.PROTECT, related_name="+", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="precedents_made")
    made_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    confirmed_by = _person()  # the second reviewer, where the policy asks for two
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    ended_by = _person()
    ending = models.CharField(max_length=12, choices=Ending, blank=True)

    verdict = models.CharField(max_length=6, blank=True)
    settles = models.CharField(max_length=64, blank=True)  # the reason code of a built-in doubt
    is_kept = models.BooleanField(default=False)

    # The rest comes from users' words, so erasure empties it.
    user_query = models.TextField(blank=True)
    text_key = models.CharField(max_length=32, blank=True)
    among = models.TextField(blank=True)  # the sorted text keys of the passages that were found to agree
    source = models.TextField(blank=True)
    quote = models.TextField(blank=True)  # the words that answer, where the reviewer picked them
    opening = models.TextField(blank=True)  # the passage's first words, to know it by
    kept = models.TextField(blank=True)  # JSON: the `passage`, and its case's `role` and `context_stub`
    search_text = models.TextField(blank=True)
    note = models.TextField(blank=True)  # why it was retired

    objects = PrecedentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(ended_at=None, ending="") | Q(~Q(ending=""), ended_at__isnull=False),
                name="precedent_end_has_reason",
            )
        ]
        indexes = [
            models.Index(fields=["text_key", "application"], name="precedent_passage"),
            models.Index(fields=["expires_at"], condition=Q(ended_at=None), name="precedent_expiry"),
        ]

    @property
    def is_live(self) -> bool:
        return self.ended_at is None and self.expires_at > clock.now()

    @property
    def reviewers(self) -> list[Person]:
        return [self.made_by, *filter(None, [self.confirmed_by])]


class Wording(models.Model):
    """A question that a precedent applies to: its own, or one that a person said is the same."""

    precedent = models.ForeignKey(Precedent, models.CASCADE, related_name="wordings", db_index=False)
    question_key = models.CharField(max_length=32, db_index=True)
    question = models.TextField()
    case = models.ForeignKey(Case, models.PROTECT, related_name="+")  # erasing it deletes the row
    added_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    follows_chat = models.BooleanField(default=False)  # it makes sense only after its case's history

    class Meta:
        constraints = [models.UniqueConstraint(fields=["precedent", "question_key"], name="wording_once")]


class PrecedentUse(models.Model):
    """A case that used a precedent. Uses are counted from these rows, so intakes never wait on a counter."""

    precedent = models.ForeignKey(Precedent, models.CASCADE, related_name="used_in", db_index=False)
    case = models.ForeignKey(Case, models.PROTECT, related_name="precedent_uses")
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["precedent", "case"], name="precedent_use_once")]


class Withdrawal(models.Model):
    """An admin's recall of a source, or of one passage."""

    application = models.ForeignKey(Application, models.PROTECT, related_name="+", db_index=False)
    source = models.TextField(blank=True)
    # Both are set where one passage was withdrawn.
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    evidence_id = models.CharField(max_length=200, blank=True)
    note = models.TextField()
    made_by = models.ForeignKey(Person, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField()
    undone_by = _person()
    undone_at = models.DateTimeField(null=True)


class WithdrawnText(models.Model):
    withdrawal = models.ForeignKey(Withdrawal, models.CASCADE, related_name="texts", db_index=False)
    text_key = models.CharField(max_length=32, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["withdrawal", "text_key"], name="withdrawn_text_once")]


class RejudgmentJob(models.Model):
    """The held cases that a precedent or a withdrawal bears on have yet to be judged again."""

    precedent = models.ForeignKey(Precedent, models.CASCADE, null=True, related_name="+", db_index=False)
    withdrawal = models.ForeignKey(Withdrawal, models.CASCADE, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField()
    due_at = models.DateTimeField(db_index=True)
    last_case_id = models.BigIntegerField(default=0)  # how far the present pass has come
    is_repeat = models.BooleanField(default=False)  # later passes look only for cases that arrived meanwhile
