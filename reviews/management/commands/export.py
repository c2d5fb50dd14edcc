"""Write judgments or traces to standard output, oldest case first. Filters may be repeated."""

import argparse

from gate.errors import InvalidInput
from gate.request import ROUTE_REASONS
from reviews.analytics.dimensions import JUDGMENTS
from reviews.analytics.periods import read_zone
from reviews.analytics.selection import read_selection
from reviews.ledger.export import EXPORT_FORMAT, FORMATS, export_lines
from reviews.management.base import WorkspaceCommand
from reviews.management.console import write_bytes

_FILTERS = ("from", "to", "application", "judgment", "reason_code", "route_reason", "q")


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        formats = "; ".join(f"{name}: {item.label}" for name, item in FORMATS.items())
        parser.add_argument("--format", required=True, choices=FORMATS, help=formats)
        parser.add_argument(
            "--format-version", type=int, choices=[EXPORT_FORMAT], help="the rows' version (default: 1)"
        )
        parser.add_argument(
            "--from", metavar="TIME", nargs=1, help="cases that arrived from this date or time"
        )
        parser.add_argument("--to", metavar="TIME", nargs=1, help="up to this time, or through this date")
        parser.add_argument(
            "--time-zone", metavar="ZONE", default="UTC", help="of --from and --to (default: UTC)"
        )
        parser.add_argument(
            "--app", dest="application", metavar="NAME", action="append", help="an application"
        )
        parser.add_argument(
            "--judgment", choices=JUDGMENTS, action="append", help="the case's latest judgment"
        )
        parser.add_argument(
            "--reason-code", metavar="CODE", action="append", help="the case's latest reason code"
        )
        parser.add_argument("--latest", action="store_true", help="only each case's last row")
        parser.add_argument("--route-reason", choices=ROUTE_REASONS, action="append")
        parser.add_argument(
            "--search", dest="q", metavar="WORDS", nargs=1, help="in the question or request id"
        )

    def run(self, args: argparse.Namespace) -> int:
        # `call_command` may give one value where the command line gives a list.
        typed = {name: values for name in _FILTERS if (values := getattr(args, name))}
        given = {name: [values] if isinstance(values, str) else values for name, values in typed.items()}
        selection = read_selection(given | {"tz": [read_zone(args.time_zone, "--time-zone")]}, None)
        for name in given.get("application", ()):
            if name not in selection.applications.values():
                raise InvalidInput("--app", f"there is no application named {name}")
        write_bytes(export_lines(selection.cases(), args.format, latest_only=args.latest))
        return 0
