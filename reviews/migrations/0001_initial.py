import uuid

import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import reviews.clock


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="AdminAction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=reviews.clock.now)),
                ("actor", models.CharField(max_length=170)),
                ("action", models.CharField(max_length=40)),
                ("subject", models.CharField(max_length=300)),
                ("detail", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Application",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80, unique=True)),
                ("created_at", models.DateTimeField(default=reviews.clock.now)),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("trace_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("request_id", models.CharField(max_length=200)),
                ("route_reason", models.CharField(max_length=20)),
                ("intent_hint", models.CharField(blank=True, max_length=200)),
                ("state", models.CharField(max_length=12)),
                ("judgment", models.CharField(max_length=5)),
                ("reason_code", models.CharField(max_length=64)),
                ("confidence_level", models.CharField(max_length=6)),
                ("cycle", models.PositiveIntegerField(default=0)),
                ("terminal_reason", models.CharField(blank=True, max_length=20)),
                ("fail_class", models.CharField(blank=True, max_length=10)),
                ("fail_reason", models.CharField(blank=True, max_length=30)),
                ("first_judgment", models.CharField(max_length=5)),
                ("first_reason_code", models.CharField(max_length=64)),
                ("judge_ms", models.FloatField(default=0)),
                ("created_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(null=True)),
                ("left_hold_at", models.DateTimeField(null=True)),
                ("consumed_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("lane", models.CharField(blank=True, max_length=6)),
                ("due_at", models.DateTimeField(null=True)),
                ("retry_at", models.DateTimeField(null=True)),
                ("claim_expires_at", models.DateTimeField(null=True)),
                ("reviewed", models.BooleanField(default=False)),
                ("judge_reversed", models.BooleanField(default=False)),
                ("answer_outcome", models.CharField(blank=True, max_length=8)),
                ("support_ratio", models.FloatField(null=True)),
                ("utilization", models.FloatField(null=True)),
                ("completeness", models.FloatField(null=True)),
                ("legal_hold", models.BooleanField(default=False)),
                ("erased_at", models.DateTimeField(null=True)),
                ("event_count", models.PositiveIntegerField(default=0)),
                ("head_hash", models.CharField(blank=True, max_length=64)),
                (
                    "application",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to="reviews.application",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("number", models.PositiveBigIntegerField(primary_key=True, serialize=False)),
                ("sealed_at", models.DateTimeField()),
                ("size", models.PositiveIntegerField()),
                ("statement", models.TextField()),
                ("signature", models.CharField(max_length=128)),
                ("leaves", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("name", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="PolicyVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("author", models.CharField(max_length=170)),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=reviews.clock.now)),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("series", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("total", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Throttle",
            fields=[
                ("subject", models.CharField(max_length=80, primary_key=True, serialize=False)),
                ("attempts", models.IntegerField()),
                ("ends_at", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("permit", models.BooleanField(default=False)),
                ("date_order", models.CharField(blank=True, max_length=3)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("reading", "Reading"),
                            ("ready", "Ready to import"),
                            ("importing", "Importing"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                        ],
                        default="reading",
                        max_length=10,
                    ),
                ),
                ("notes", models.JSONField(default=list)),
                ("failure", models.TextField(blank=True)),
                ("total", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=reviews.clock.now)),
                ("available_at", models.DateTimeField(default=reviews.clock.now)),
                ("failed_turns", models.PositiveSmallIntegerField(default=0)),
                (
                    "application",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.application",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("actor", models.CharField(max_length=170)),
                ("started_at", models.DateTimeField()),
                ("available_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                ("progress", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined"),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("operator", "Operator"), ("analyst", "Analyst"), ("admin", "Admin")],
                        max_length=10,
                    ),
                ),
                ("is_limited", models.BooleanField(default=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
                (
                    "applications",
                    models.ManyToManyField(blank=True, related_name="people", to="reviews.application"),
                ),
            ],
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="CaseText",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="text",
                        serialize=False,
                        to="reviews.case",
                    ),
                ),
                ("user_query", models.TextField()),
                ("search_text", models.TextField()),
                ("question_key", models.CharField(max_length=16)),
                ("request_digest", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="SealedCase",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.case",
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                ("checkpoint", models.PositiveBigIntegerField(db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name="case",
            name="claimed_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="first_reader",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="second_reader",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.CreateModel(
            name="ChangedCase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.CharField(max_length=2000)),
                ("secret", models.CharField(max_length=100)),
                ("old_secret", models.CharField(blank=True, max_length=100)),
                ("old_secret_until", models.DateTimeField(null=True)),
                ("is_paused", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=reviews.clock.now)),
                (
                    "application",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="endpoints",
                        to="reviews.application",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message_id", models.CharField(max_length=40)),
                ("payload", models.TextField()),
                ("created_at", models.DateTimeField(db_index=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("next_attempt_at", models.DateTimeField()),
                ("failing_since", models.DateTimeField(null=True)),
                ("last_attempt_at", models.DateTimeField(null=True)),
                ("last_result", models.CharField(blank=True, max_length=300)),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.case",
                    ),
                ),
                (
                    "endpoint",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="reviews.endpoint",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=24)),
                ("at", models.DateTimeField()),
                ("actor", models.CharField(max_length=170)),
                ("data", models.TextField()),
                ("words_digest", models.CharField(blank=True, max_length=64)),
                ("format_version", models.PositiveSmallIntegerField()),
                ("hash", models.CharField(max_length=64)),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="reviews.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="EventText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveIntegerField()),
                ("salt", models.CharField(max_length=32)),
                ("words", models.TextField()),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="event_texts",
                        to="reviews.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outbox",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("payload", models.TextField()),
                ("created_at", models.DateTimeField()),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OutsideIdentity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issuer", models.CharField(max_length=300)),
                ("subject", models.CharField(max_length=255)),
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outside_identity",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PackedBlock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("traffic", models.CharField(max_length=8)),
                ("format_version", models.PositiveSmallIntegerField()),
                ("number", models.PositiveIntegerField()),
                ("stamp", models.UUIDField(default=uuid.uuid4)),
                ("last_id", models.BigIntegerField()),
                ("first_minute", models.IntegerField()),
                ("last_minute", models.IntegerField()),
                ("rows", models.BinaryField()),
                ("mentions", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("traffic", "format_version", "number"), name="block_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="PendingSeal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("request_id", models.CharField(default="", max_length=200)),
                ("seq", models.PositiveIntegerField()),
                ("hash", models.CharField(max_length=64)),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SealedPolicy",
            fields=[
                (
                    "version",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.policyversion",
                    ),
                ),
                ("checkpoint", models.PositiveBigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="case",
            name="policy_version",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cases",
                to="reviews.policyversion",
            ),
        ),
        migrations.CreateModel(
            name="Preview",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("preview_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("request_id", models.CharField(max_length=200)),
                ("route_reason", models.CharField(max_length=20)),
                ("judgment", models.CharField(max_length=5)),
                ("reason_code", models.CharField(max_length=64)),
                ("confidence_level", models.CharField(max_length=6)),
                ("judge_ms", models.FloatField(default=0)),
                ("created_at", models.DateTimeField()),
                ("erased_at", models.DateTimeField(null=True)),
                ("format_version", models.PositiveSmallIntegerField(default=1)),
                ("facts", models.TextField()),
                ("words", models.TextField(blank=True)),
                (
                    "application",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="previews",
                        to="reviews.application",
                    ),
                ),
                (
                    "policy_version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.policyversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reminder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=2000)),
                ("minutes_before", models.PositiveIntegerField()),
                ("minutes_between", models.PositiveIntegerField()),
                ("next_check_at", models.DateTimeField(default=reviews.clock.now)),
                ("told_at", models.DateTimeField(null=True)),
                ("last_error", models.CharField(blank=True, max_length=300)),
                (
                    "application",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.application",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("requested_by", models.CharField(max_length=170)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("replaying", "Replaying"),
                            ("sampling", "Sampling"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                        ],
                        default="replaying",
                        max_length=10,
                    ),
                ),
                ("since", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=reviews.clock.now)),
                ("total", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveIntegerField(default=0)),
                ("progress", models.JSONField(default=dict)),
                ("turn", models.PositiveIntegerField(default=0)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replays",
                        to="reviews.policyversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReplayFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cycle", models.PositiveIntegerField()),
                ("before", models.CharField(max_length=64)),
                ("after", models.CharField(blank=True, max_length=64)),
                ("gap", models.CharField(blank=True, max_length=20)),
                ("in_sample", models.BooleanField(default=False)),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.case",
                    ),
                ),
                (
                    "preview",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.preview",
                    ),
                ),
                (
                    "replay",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="reviews.replay",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Retention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("days", models.PositiveIntegerField()),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("days__gte", 1), ("id", 1)), name="one_retention_period"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Rollout",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[("shadow", "Shadow"), ("canary", "Canary")], default="shadow", max_length=6
                    ),
                ),
                ("window", models.DurationField()),
                ("min_samples", models.PositiveIntegerField()),
                ("started_at", models.DateTimeField()),
                ("stage_started_at", models.DateTimeField()),
                ("run_started_at", models.DateTimeField()),
                ("cursors", models.JSONField(default=dict)),
                ("outcome", models.CharField(blank=True, max_length=20)),
                ("is_open", models.BooleanField(default=True)),
                (
                    "baseline",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.policyversion",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rollouts",
                        to="reviews.policyversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RolloutRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "stage",
                    models.CharField(choices=[("shadow", "Shadow"), ("canary", "Canary")], max_length=6),
                ),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField()),
                ("samples", models.PositiveIntegerField()),
                ("status", models.CharField(max_length=20)),
                ("report", models.JSONField()),
                (
                    "rollout",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="runs", to="reviews.rollout"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ShadowJudgment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("arrived_at", models.DateTimeField()),
                ("before", models.CharField(max_length=64)),
                ("after", models.CharField(max_length=64)),
                ("active_ms", models.FloatField()),
                ("judge_ms", models.FloatField()),
                ("fail_reason", models.CharField(blank=True, max_length=30)),
                ("facts", models.TextField(blank=True)),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.case",
                    ),
                ),
                (
                    "preview",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.preview",
                    ),
                ),
                (
                    "rollout",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shadow_judgments",
                        to="reviews.rollout",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Skip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cycle", models.PositiveIntegerField()),
                ("until", models.DateTimeField()),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.case",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SourceFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=300)),
                ("finding", models.CharField(max_length=8)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="source_findings",
                        to="reviews.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SpotCheck",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("cycle", models.PositiveIntegerField(default=1)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("allow", "Allow"),
                            ("evidence", "Evidence"),
                            ("decision", "Decision"),
                            ("capacity", "Capacity"),
                            ("hold", "Hold"),
                        ],
                        max_length=8,
                    ),
                ),
                ("share", models.FloatField()),
                ("created_at", models.DateTimeField()),
                ("claim_expires_at", models.DateTimeField(null=True)),
                (
                    "label",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("answerable", "The passages answer it"),
                            ("unanswerable", "They don't answer it"),
                            ("conflicting", "They disagree"),
                            ("decision_request", "It asks for a decision"),
                            ("unsure", "I can't tell"),
                        ],
                        max_length=20,
                    ),
                ),
                ("checked_at", models.DateTimeField(null=True)),
                (
                    "application",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.application",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.case",
                    ),
                ),
                (
                    "checked_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "claimed_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "preview",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.preview",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="UploadContent",
            fields=[
                (
                    "upload",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="reviews.upload",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="upload",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.CreateModel(
            name="UploadRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("place", models.CharField(max_length=20)),
                ("request", models.TextField(blank=True)),
                ("states_permission", models.BooleanField(default=True)),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("imported", "Imported"),
                            ("already_imported", "Already Imported"),
                            ("bad", "Bad"),
                        ],
                        default="waiting",
                        max_length=20,
                    ),
                ),
                ("judgment", models.CharField(blank=True, max_length=5)),
                ("problem", models.TextField(blank=True)),
                (
                    "upload",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="reviews.upload",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Workspace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("canary_share", models.FloatField(default=0)),
                ("canary_key", models.CharField(blank=True, max_length=64)),
                ("is_sample", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=reviews.clock.now)),
                (
                    "active",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.policyversion",
                    ),
                ),
                (
                    "canary",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reviews.policyversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                ("prefix", models.CharField(max_length=12)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("requests_per_minute", models.PositiveIntegerField(blank=True, null=True)),
                ("created_at", models.DateTimeField(default=reviews.clock.now)),
                ("last_used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="keys",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "application",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="keys",
                        to="reviews.application",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("application", None), ("person__isnull", False)),
                            models.Q(("application__isnull", False), ("person", None)),
                            _connector="OR",
                        ),
                        name="key_has_one_holder",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="person",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["operator", "analyst", "admin"])), name="person_has_role"
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("state", "pending")),
                fields=["endpoint", "next_attempt_at"],
                name="delivery_due",
            ),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("state", "failed")), fields=["endpoint", "id"], name="delivery_failed"
            ),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("case", "seq"), name="event_order"),
        ),
        migrations.AddConstraint(
            model_name="eventtext",
            constraint=models.UniqueConstraint(fields=("case", "seq"), name="event_text_once"),
        ),
        migrations.AddConstraint(
            model_name="outsideidentity",
            constraint=models.UniqueConstraint(fields=("issuer", "subject"), name="identity_once"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["created_at", "id"], name="case_arrival"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at", None)), fields=["expires_at"], name="case_deadline"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("state", "HELD")),
                fields=[
                    "due_at",
                    "id",
                    "state",
                    "lane",
                    "application",
                    "reason_code",
                    "route_reason",
                    "confidence_level",
                ],
                name="case_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", False), ("erased_at", None)),
                fields=["closed_at"],
                name="case_retention",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("retry_at__isnull", False)), fields=["retry_at"], name="case_retry"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("left_hold_at__isnull", False)),
                fields=["left_hold_at"],
                name="case_cleared",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("claim_expires_at__isnull", False)),
                fields=["claim_expires_at"],
                name="case_lease",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("application", "request_id"), name="request_id_once"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("closed_at", None),
                        ("state__in", ("HELD", "ALLOWED", "ANSWERING")),
                        ("terminal_reason", ""),
                    ),
                    models.Q(
                        ("closed_at__isnull", False),
                        ("state__in", ("STOPPED", "HOLD_EXPIRED", "CLOSED")),
                        ("terminal_reason__in", ("stopped", "timeout", "manual_close", "downstream_action")),
                    ),
                    _connector="OR",
                ),
                name="closed_has_time_and_reason",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("judgment", "HOLD"), ("state__in", ("HELD", "HOLD_EXPIRED"))),
                    models.Q(
                        ("expires_at__isnull", False),
                        ("judgment", "ALLOW"),
                        ("state__in", ("ALLOWED", "ANSWERING")),
                    ),
                    models.Q(("judgment", "STOP"), ("state", "STOPPED")),
                    ("state", "CLOSED"),
                    _connector="OR",
                ),
                name="state_follows_judgment",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(("route_reason", ""), _negated=True), name="case_has_route_reason"
            ),
        ),
        migrations.AddIndex(
            model_name="preview",
            index=models.Index(fields=["created_at"], name="preview_arrival"),
        ),
        migrations.AddIndex(
            model_name="preview",
            index=models.Index(
                condition=models.Q(("erased_at", None)), fields=["created_at"], name="preview_retention"
            ),
        ),
        migrations.AddIndex(
            model_name="preview",
            index=models.Index(fields=["application", "request_id"], name="preview_request"),
        ),
        migrations.AddConstraint(
            model_name="reminder",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("person__isnull", False), ("url", "")),
                    models.Q(("person", None), models.Q(("url", ""), _negated=True)),
                    _connector="OR",
                ),
                name="reminder_has_one_recipient",
            ),
        ),
        migrations.AddConstraint(
            model_name="replayfinding",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("case", None), ("preview__isnull", False)),
                    models.Q(("case__isnull", False), ("preview", None)),
                    _connector="OR",
                ),
                name="replayfinding_has_one_subject",
            ),
        ),
        migrations.AddConstraint(
            model_name="rollout",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_open", True)), fields=("is_open",), name="one_open_rollout"
            ),
        ),
        migrations.AddIndex(
            model_name="shadowjudgment",
            index=models.Index(fields=["rollout", "arrived_at"], name="shadow_arrival"),
        ),
        migrations.AddConstraint(
            model_name="shadowjudgment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("case", None), ("preview__isnull", False)),
                    models.Q(("case__isnull", False), ("preview", None)),
                    _connector="OR",
                ),
                name="shadowjudgment_has_one_subject",
            ),
        ),
        migrations.AddConstraint(
            model_name="shadowjudgment",
            constraint=models.UniqueConstraint(fields=("rollout", "case"), name="case_shadowed_once"),
        ),
        migrations.AddConstraint(
            model_name="shadowjudgment",
            constraint=models.UniqueConstraint(fields=("rollout", "preview"), name="preview_shadowed_once"),
        ),
        migrations.AddConstraint(
            model_name="skip",
            constraint=models.UniqueConstraint(fields=("person", "case"), name="skip_once"),
        ),
        migrations.AddIndex(
            model_name="spotcheck",
            index=models.Index(condition=models.Q(("label", "")), fields=["id"], name="spot_check_waiting"),
        ),
        migrations.AddConstraint(
            model_name="spotcheck",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("case", None), ("preview__isnull", False)),
                    models.Q(("case__isnull", False), ("preview", None)),
                    _connector="OR",
                ),
                name="spotcheck_has_one_subject",
            ),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(
                condition=models.Q(("state__in", ["reading", "importing"])),
                fields=["available_at"],
                name="upload_with_work",
            ),
        ),
        migrations.AddIndex(
            model_name="uploadrow",
            index=models.Index(fields=["upload", "result", "position"], name="upload_row_by_result"),
        ),
        migrations.AddConstraint(
            model_name="uploadrow",
            constraint=models.UniqueConstraint(fields=("upload", "position"), name="upload_row_once"),
        ),
        migrations.AddConstraint(
            model_name="workspace",
            constraint=models.CheckConstraint(condition=models.Q(("id", 1)), name="one_workspace"),
        ),
    ]
