"""Create an API key."""

import argparse

from gate.errors import InvalidInput
from gate.fields import clean_text
from reviews.access import COMMAND_LINE
from reviews.accounts.keys import create_key, ensure_application
from reviews.management.base import WorkspaceCommand
from reviews.management.console import note
from reviews.models import Application, Person


def _holder(args: argparse.Namespace) -> Application | Person:
    if args.user is None:
        application = ensure_application(name=args.name, actor=COMMAND_LINE)
        if application.name != args.name.strip():
            note(f"The key is for {application.name}, which already exists. Letter case makes no difference.")
        return application
    person = Person.objects.filter(username=clean_text(args.user), is_active=True).first()
    if not person:
        raise InvalidInput("--user", f"there is no active person named {args.user}")
    return person


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        create = parser.add_subparsers(required=True, metavar="ACTION").add_parser(
            "create", help="print a new key"
        )
        create.add_argument(
            "name", metavar="NAME", help="the application, added if it is new; with --user, a label"
        )
        create.add_argument(
            "--user", metavar="USER", help="make the key this person's, for the /queue routes"
        )

    def run(self, args: argparse.Namespace) -> int:
        print(create_key(name=args.name, holder=_holder(args), actor=COMMAND_LINE))
        return 0
