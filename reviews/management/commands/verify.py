"""Check that no event, text, case, policy version, admin log entry or checkpoint was altered. It only reads,
so it is safe beside live traffic. Exits 1, with a line for each problem, if anything was."""

import argparse
from dataclasses import asdict
from pathlib import Path

from gate.errors import InvalidInput
from reviews.ledger.copies import newest_copy
from reviews.ledger.signing import read_public_key
from reviews.ledger.verify import Verifier
from reviews.management import console
from reviews.management.base import WorkspaceCommand


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--public-key",
            action="append",
            default=[],
            metavar="KEY",
            help="trust only this key, or the key in this file; repeatable (default: this machine's keys)",
        )
        parser.add_argument(
            "--checkpoints", type=Path, metavar="FOLDER", help="compare with these copies of the checkpoints"
        )
        parser.add_argument("--json", action="store_true", help="print each problem as a JSON line")

    def run(self, args: argparse.Namespace) -> int:
        if args.checkpoints and not newest_copy(args.checkpoints):
            raise InvalidInput("--checkpoints", f"{args.checkpoints} holds no copies of checkpoints")
        keys = [read_public_key(key, "--public-key") for key in args.public_key]
        verifier, count = Verifier(keys=keys, copies=args.checkpoints), 0
        done = verifier.progress
        with console.progress("Verifying cases") as report:
            while not done.is_done:
                for problem in verifier.step():
                    count += 1
                    if args.json:
                        console.print_json(asdict(problem))
                    else:
                        print(console.printable(problem))
                report(done.cases, max(done.last_case, done.cases))
        checked = f"cases: {done.cases:,}, events: {done.events:,}, checkpoints: {done.last_checkpoint:,}"
        if count:
            console.note(f"The ledger does not verify (problems: {count:,}, {checked}).")
            return 1
        (console.note if args.json else print)(f"The ledger verifies ({checked}).")
        if done.unsealed_cases:
            console.note(f"Cases with events that beat has yet to seal: {done.unsealed_cases:,}.")
        return 0
