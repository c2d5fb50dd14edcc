from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q

from reviews import clock


class Role(models.TextChoices):
    OPERATOR = "operator"
    ANALYST = "analyst"
    ADMIN = "admin"


class Application(models.Model):
    name = models.CharField(max_length=80, unique=True)
    created_at = models.DateTimeField(default=clock.now)

    def __str__(self) -> str:
        return self.name


class Person(AbstractUser):
    role = models.CharField(max_length=10, choices=Role)
    # A flag of its own, so that an empty list means no applications and never all of them.
    is_limited = models.BooleanField(default=False)
    applications = models.ManyToManyField(Application, blank=True, related_name="people")
    # Raising it ends every session, whether it began with a password or through single sign-on.
    session_generation = models.PositiveIntegerField(default=0, db_default=0)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(role__in=Role.values), name="person_has_role")]

    def get_session_auth_hash(self) -> str:
        of_password = super().get_session_auth_hash()
        return f"{of_password}.{self.session_generation}" if self.session_generation else of_password

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def can_review(self) -> bool:
        return self.role in (Role.OPERATOR, Role.ADMIN)

    @property
    def can_analyse(self) -> bool:
        return self.role in (Role.ANALYST, Role.ADMIN)


class ApiKey(models.Model):
    """An application's key or a person's. Only its digest is kept."""

    name = models.CharField(max_length=80)
    application = models.ForeignKey(Application, models.PROTECT, null=True, related_name="keys")
    person = models.ForeignKey(Person, models.PROTECT, null=True, related_name="keys")
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    requests_per_minute = models.PositiveIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(default=clock.now)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(application=None, person__isnull=False)
                | Q(application__isnull=False, person=None),
                name="key_has_one_holder",
            )
        ]


class AdminAction(models.Model):
    """Append-only, so it holds nothing that may have to be erased."""

    at = models.DateTimeField(default=clock.now)
    actor = models.CharField(max_length=170)
    action = models.CharField(max_length=40)
    subject = models.CharField(max_length=300)
    detail = models.TextField(blank=True)
