"""Submit a file's rows as cases. Running it again makes no duplicates."""

import argparse
from collections import Counter
from typing import Any

from gate.errors import InvalidInput, JudgeError
from gate.fields import format_time
from gate.files import RequestRow, RowError, read_requests
from gate.judges import load_judge, warm_up
from reviews.access import COMMAND_LINE
from reviews.accounts.keys import ensure_application
from reviews.imports.rows import import_request
from reviews.ledger.seal import seal_pending
from reviews.management import console
from reviews.management.base import WorkspaceCommand
from reviews.models import Application
from reviews.policies.versions import active_version
from reviews.states import State


def _prepare(name: str) -> Application:
    """Left until the first good row, so that a file which is refused changes nothing."""
    policy = active_version().policy
    try:
        warm_up(load_judge(policy.judge, policy.thresholds))
    except JudgeError as error:
        console.note(f"The judge is unavailable, so cases that need it will be held. {error}")
    return ensure_application(name=name, actor=COMMAND_LINE)


def _imported(row: RequestRow, application: Application, permit: bool) -> dict[str, Any] | RowError:
    try:
        case, is_new = import_request(
            application=application, request=row.request, permit=permit, permit_name="--permit"
        )
    except InvalidInput as error:
        return row.record.refusal(error.field, error.problem).error
    return {
        "request_id": case.request_id,
        "result": "imported" if is_new else "already_imported",
        "trace_id": str(case.trace_id),
        "judgment": case.judgment,
        "reason_code": case.reason_code,
        "state": case.state,
        "expires_at": case.expires_at and format_time(case.expires_at),
    }


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        console.add_request_file_arguments(parser)
        parser.add_argument(
            "--app",
            required=True,
            metavar="NAME",
            help="the application the cases belong to; made if it is new",
        )
        parser.add_argument("--json", action="store_true", help="print a JSON line per row on a terminal too")
        parser.epilog = (
            "Exits 0 if every row is now a case, and 2 if any was bad. The good rows are kept either way."
        )

    def run(self, args: argparse.Namespace) -> int:
        prints_rows = args.json or not console.is_terminal()
        counts: Counter[str] = Counter()
        new_codes: Counter[str] = Counter()
        deadlines: list[str] = []
        application = None
        with console.open_file(args.file, args) as file, console.progress("Importing") as report:
            for done, row in enumerate(read_requests(file), 1):
                if isinstance(row, RequestRow):
                    application = application or _prepare(args.app)
                    result = _imported(row, application, args.permit)
                else:
                    result = row
                if isinstance(result, dict):
                    counts[result["result"]] += 1
                    new_codes[result["reason_code"]] += result["result"] == "imported"
                    if result["state"] == State.HELD and result["expires_at"]:
                        deadlines.append(result["expires_at"])
                    if prints_rows:
                        console.print_json(result)
                else:
                    console.note(f"{file.name}: {result}")
                    counts["bad"] += 1
                report(done, file.total)
        seal_pending()  # beat may never run on this workspace
        if not prints_rows and counts["imported"]:
            console.print_table(["Judgment", "New cases"], (+new_codes).most_common())
        if deadlines:
            first = min(deadlines).partition(".")[0]
            console.note(
                f"Held cases that expire unless reviewed: {len(deadlines):,}, the first at {first}Z."
            )
        imported, known, bad = counts["imported"], counts["already_imported"], counts["bad"]
        console.note(f"{imported:,} imported, {known:,} already imported, {bad:,} bad")
        return 2 if bad else 0
