"""Write one case, its policy and the proof of its seal to standard output, for `stopfirst verify-bundle`."""

import argparse

from gate.errors import InvalidInput
from reviews.access import COMMAND_LINE, case_of_application
from reviews.accounts.keys import find_application
from reviews.ledger.bundle import export_bundle
from reviews.management.base import WorkspaceCommand
from reviews.management.console import write_bytes


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("request_id", metavar="REQUEST_ID")
        parser.add_argument(
            "--app", required=True, metavar="NAME", help="the application that sent the request"
        )

    def run(self, args: argparse.Namespace) -> int:
        application = find_application(args.app)
        if not application:
            raise InvalidInput("--app", f"there is no application named {args.app}")
        case = case_of_application(application, args.request_id)
        write_bytes([f"{export_bundle(case=case, actor=COMMAND_LINE)}\n".encode()])
        return 0
