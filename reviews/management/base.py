"""The base class of the commands that need the database."""

import argparse
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from django.core.management import BaseCommand, CommandError

from gate.errors import InvalidInput, JudgeError
from reviews.errors import Refused
from reviews.management.migrating import prepare_database


class WorkspaceCommand(BaseCommand):
    """Subclasses write `run`, which returns the exit status. `call_command` raises unless that is 0."""

    requires_system_checks = ()

    def run(self, args: argparse.Namespace) -> int:
        raise NotImplementedError

    def start(self, args: argparse.Namespace) -> int:
        prepare_database()
        return self.run(args)

    def handle(self, *args: Any, **options: Any) -> None:
        with (
            redirect_stdout(options.get("stdout") or sys.stdout),
            redirect_stderr(options.get("stderr") or sys.stderr),
        ):
            try:
                status = self.start(argparse.Namespace(**options))
            except (InvalidInput, Refused, JudgeError) as error:
                raise CommandError(str(error), returncode=2) from error
        if status:
            raise CommandError(f"The command ended with status {status}.", returncode=status)
