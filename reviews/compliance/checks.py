"""The compliance checklist. Each check looks at the live system, and says how to mend what it finds."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from django.conf import settings
from django.db import connection

from gate.errors import InvalidInput
from gate.fields import format_time
from gate.request import ROUTE_REASONS
from reviews import clock
from reviews.compliance.retention import cases_past_retention, retention_days
from reviews.compliance.verifications import VerificationReport
from reviews.db import schema, write_transaction
from reviews.ledger.admin_log import log_admin_action
from reviews.ledger.copies import newest_copy
from reviews.ledger.seal import newest_checkpoint, oldest_unsealed, trusted_keys
from reviews.lifecycle.expire import last_sweep, overdue_cases, sweep_is_late
from reviews.models import Case, Workspace
from reviews.models.notices import Reminder
from reviews.models.webhooks import Delivery
from reviews.policies.judges import loading_failure
from reviews.policies.versions import active_version

CheckStatus = Literal["pass", "fail", "warning", "waiting"]

_START_SCHEDULER = 'Run "stopfirst serve"; with Redis, run "stopfirst beat" and "stopfirst worker" as well.'
_BETWEEN_SWEEPS = timedelta(seconds=3)
_SEAL_IS_LATE_AFTER = timedelta(minutes=2)
_NAMED = 5


@dataclass(frozen=True)
class ComplianceCheck:
    """Only "fail" breaks compliance. "waiting" means that there is nothing to check yet."""

    name: str
    title: str
    status: CheckStatus
    found: str
    mend: str = ""


CheckResult = tuple[CheckStatus, str] | tuple[CheckStatus, str, str]


def _first_few(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (", …" if len(names) > _NAMED else "")


def _route_reasons() -> CheckResult:
    lacking = Case.objects.exclude(route_reason__in=ROUTE_REASONS)
    if names := list(lacking.values_list("request_id", flat=True)[: _NAMED + 1]):
        mend = "The gate stores no such case, so the row was edited. Its first event has the right value."
        return "fail", f"These have none that is valid: {_first_few(names)}.", mend
    return "pass", "No case lacks one."


def _own_database() -> CheckResult:
    if names := schema.foreign_tables(connection):
        mend = "Move those tables elsewhere, or give Stop-First a database of its own."
        return "fail", f"These are not Stop-First's: {_first_few(names)}.", mend
    return "pass", "Every table is Stop-First's."


def _triggers() -> CheckResult:
    if names := schema.missing_triggers(connection):
        mend = "Restore them from the Compliance page, or by restarting the server. Then verify the ledger."
        return "fail", f"Missing, disabled or changed: {_first_few(names)}.", mend
    return "pass", "The database refuses to change events, checkpoints, policy versions and the admin log."


def _timeouts() -> CheckResult:
    version = active_version()
    try:
        hold = version.policy.hold
    except InvalidInput as error:
        return "fail", f"Policy {version.label} can't be read: {error}", "Activate a valid policy."
    manual = [reason for reason in ROUTE_REASONS if hold.timeout_for(reason) is None]
    if manual:
        mend = "Such holds never expire. Close them on the No deadline page, or set a duration in the policy."
        return "warning", f'Policy {version.label} sets "manual" for {_first_few(manual)}.', mend
    return "pass", f"Policy {version.label} gives every hold a deadline."


def _judge() -> CheckResult:
    """A canary judges real cases too, so its judge must also load."""
    workspace = Workspace.objects.select_related("canary").first()
    found = []
    for version in filter(None, (active_version(), workspace.canary if workspace else None)):
        try:
            failure = loading_failure(version.policy)
        except InvalidInput as error:
            failure = str(error)
        if failure:
            mend = (
                "Cases are held until it loads. Correct the cause, or activate a policy with another judge."
            )
            return "fail", f"The judge of policy {version.label} can't be loaded: {failure}", mend
        found.append(f"Policy {version.label} uses {version.policy.judge.kind}.")
    return "pass", " ".join(found)


def _sweep(was_served: bool) -> CheckResult:
    last = last_sweep()
    if not was_served:
        return "waiting", "This workspace has never been served.", _START_SCHEDULER
    if last is None:
        return "fail", "The scheduler has never run.", _START_SCHEDULER
    found = f"Deadlines were last checked {max((clock.now() - last).total_seconds(), 0):,.0f} s ago."
    return ("fail", found, _START_SCHEDULER) if sweep_is_late() else ("pass", found)


def _overdue() -> CheckResult:
    now, last = clock.now(), last_sweep()
    # While beat runs, a case is bound to be overdue for the moment until the next sweep.
    overdue = overdue_cases(now - _BETWEEN_SWEEPS if last and now - last < _BETWEEN_SWEEPS else now)
    if names := list(overdue.order_by("expires_at").values_list("request_id", flat=True)[: _NAMED + 1]):
        mend = f"The scheduler closes them. {_START_SCHEDULER} If it is running, see the worker's log."
        return "fail", f"Open past their deadline ({overdue.count():,}): {_first_few(names)}.", mend
    return "pass", "No open case is past its deadline."


def _sealing(was_served: bool) -> CheckResult:
    try:
        trusted_keys()
    except InvalidInput as error:
        return "fail", f"{error}.", "Restore the key from a backup, or correct the setting."
    newest, oldest, late = newest_checkpoint(), oldest_unsealed(), clock.now() - _SEAL_IS_LATE_AFTER
    if oldest and oldest < late and not (newest and newest.sealed_at > late):
        mend = f"{_START_SCHEDULER} The worker must be able to write or read {settings.SIGNING_KEY_FILE}."
        return (
            "fail" if was_served else "waiting",
            f"Events have waited since {format_time(oldest)[:19]}Z.",
            mend,
        )
    if not newest:
        return "waiting", "There is no checkpoint yet. New events are sealed within seconds."
    if newest.sealed_at < late and newest_copy(settings.CHECKPOINT_FOLDER) < newest.number:
        mend = f"Let the worker write to {settings.CHECKPOINT_FOLDER}, or set STOPFIRST_CHECKPOINT_FOLDER."
        return "warning", f"Checkpoint {newest.number:,} has no copy outside the database.", mend
    return "pass", f"The newest checkpoint is number {newest.number:,}."


def _ledger(report: VerificationReport | None) -> CheckResult:
    if not report:
        return (
            "waiting",
            "No verification has finished yet.",
            "Start one from the Compliance page, or wait for the daily run.",
        )
    if report.problem_count:
        mend = (
            "Keep a copy of the database as evidence, and find out who could write to it. "
            "Restore the altered rows from a backup, then verify again."
        )
        return "fail", f"Problems: {report.problem_count:,}. The first: {report.problems[0]}.", mend
    return "pass", f"Cases: {report.progress.cases:,}. Events: {report.progress.events:,}."


def _retention() -> CheckResult:
    if not (days := retention_days()):
        return "pass", "No retention period is set, so text is kept."
    if cases_past_retention(days + 1).exists():
        return (
            "warning",
            f"Some cases have kept their text for more than {days:,} days.",
            f"The scheduler erases it. {_START_SCHEDULER}",
        )
    return "pass", f"Text is erased {days:,} days after a case closes."


def _messages() -> CheckResult:
    failed = Delivery.objects.filter(state=Delivery.State.FAILED).count()
    hour_ago = clock.now() - timedelta(hours=1)
    failing = Delivery.objects.filter(state=Delivery.State.PENDING, failing_since__lt=hour_ago).count()
    if failed or failing:
        found = f"Webhooks given up: {failed:,}. Failing for over an hour: {failing:,}."
        return "warning", found, "Mend the receiver, then resend them on the Webhooks page."
    if reminder := Reminder.objects.exclude(last_error="").first():
        return (
            "warning",
            f"The reminder to {reminder.recipient} failed. {reminder.last_error}",
            "See the Webhooks page.",
        )
    return "pass", "None is failing."


def run_checks(report: VerificationReport | None, *, is_serving: bool = False) -> list[ComplianceCheck]:
    """`report` is the latest verification. `is_serving` says that a server is asking, so beat should run."""
    was_served = is_serving or last_sweep() is not None
    return [
        ComplianceCheck("route_reasons", "Every case says why it was sent", *_route_reasons()),
        ComplianceCheck("own_database", "The database holds no other system's tables", *_own_database()),
        ComplianceCheck("triggers", "The database guards the ledger", *_triggers()),
        ComplianceCheck("timeouts", "Held cases have deadlines", *_timeouts()),
        ComplianceCheck("judge", "The judge loads", *_judge()),
        ComplianceCheck("sweep", "The scheduler ran recently", *_sweep(was_served)),
        ComplianceCheck("overdue", "No case is overdue", *_overdue()),
        ComplianceCheck("sealing", "New events are sealed", *_sealing(was_served)),
        ComplianceCheck("ledger", "The ledger verifies", *_ledger(report)),
        ComplianceCheck("retention", "The retention period is kept", *_retention()),
        ComplianceCheck("messages", "Webhooks and reminders get through", *_messages()),
    ]


def restore_triggers(*, actor: str) -> list[str]:
    """Returns the names of those that were missing, which the admin log also records."""
    if missing := schema.missing_triggers(connection):
        with write_transaction():
            schema.install_triggers(connection)
            log_admin_action(
                actor=actor, action="triggers.restore", subject="the database", detail=", ".join(missing)
            )
    return missing
