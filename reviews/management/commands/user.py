"""Add a person."""

import argparse
import sys

from gate.errors import InvalidInput
from reviews.access import COMMAND_LINE
from reviews.accounts.keys import find_application
from reviews.accounts.people import add_person, generate_password
from reviews.db import write_transaction
from reviews.management.base import WorkspaceCommand
from reviews.management.console import note
from reviews.models import Application, Role
from reviews.queue.members import set_queues


def _application(name: str) -> Application:
    found = find_application(name)
    if not found:
        raise InvalidInput("--app", f"there is no application named {name}")
    return found


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_subparsers(required=True, metavar="ACTION").add_parser("add", help="add a person")
        add.add_argument("name", metavar="NAME")
        add.add_argument("--role", required=True, choices=Role.values)
        add.add_argument(
            "--password-stdin",
            action="store_true",
            help="read the password from standard input (default: generate one and print it)",
        )
        add.add_argument(
            "--app", action="append", metavar="NAME", help="limit the person to this application"
        )
        add.add_argument(
            "--queue", action="append", metavar="NAME", help="make the person a member of this queue"
        )
        add.add_argument("--email", default="", metavar="ADDRESS", help="where their notices go")

    def run(self, args: argparse.Namespace) -> int:
        password = sys.stdin.readline().rstrip("\r\n") if args.password_stdin else generate_password()
        applications = args.app and [_application(name) for name in args.app]
        with write_transaction():
            person = add_person(
                name=args.name,
                role=args.role,
                password=password,
                actor=COMMAND_LINE,
                applications=applications,
                email=args.email,
            )
            unknown = set_queues(person=person, queues=args.queue or [], actor=COMMAND_LINE)
        for name in unknown:
            note(f"The active policy has no queue named {name}. The membership counts once it has.")
        note(f"Added {person.username} as {person.role}.{'' if args.password_stdin else ' The password is:'}")
        if not args.password_stdin:
            print(password)
        return 0
