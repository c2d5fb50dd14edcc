"""What a server, a worker and beat each do before they start."""

import logging

from django.core import checks
from django.db import close_old_connections

from gate.errors import InvalidInput
from reviews.access import GATE
from reviews.compliance.checks import restore_triggers
from reviews.lifecycle.expire import sweep_deadlines
from reviews.management.console import note
from stopfirst_site.logs import log_uncaught_errors

logger = logging.getLogger(__name__)


def _check_settings() -> None:
    messages = checks.run_checks(tags=["stopfirst"])
    for message in messages:
        note(f"{message.id}: {message.msg} {message.hint}")
    if any(message.is_serious() for message in messages):
        raise InvalidInput("", "can't start with these settings")


def prepare_to_run() -> None:
    _check_settings()
    log_uncaught_errors()
    if missing := restore_triggers(actor=GATE):
        logger.warning("Reinstalled missing triggers (%s). Run `stopfirst verify`.", ", ".join(missing))
    sweep_deadlines(seconds=3)  # a large backlog is left to the workers, and does not delay the start
    close_old_connections()
