"""Check one case's bundle offline, with no database and no settings. Exits 1 if it was altered."""

import argparse
import sys
from pathlib import Path

from gate.errors import InvalidInput
from reviews.ledger.bundle_format import check_bundle
from reviews.ledger.signing import read_public_key
from reviews.management.console import note, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a bundle from a case's page; - for standard input")
    parser.add_argument(
        "--public-key",
        action="append",
        required=True,
        metavar="KEY",
        help="the workspace's public key, or a file that holds it; may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    keys = [read_public_key(key, "--public-key") for key in args.public_key]
    try:
        checked = check_bundle(
            sys.stdin.buffer.read() if args.file == "-" else Path(args.file).read_bytes(), keys
        )
    except OSError as error:
        raise InvalidInput(args.file, f"can't be read: {error.strerror}") from None
    except InvalidInput as error:
        raise InvalidInput(args.file, str(error)) from None
    case = checked.case
    name = f"case {case.get('request_id')} of {case.get('application')}"
    for fault in checked.faults:
        print(printable(f"{name}: {fault}"))
    if checked.faults:
        note("The bundle does not verify.")
        return 1
    standing = f"{case['state']}, {case['reason_code']}, under policy {case['policy_version']}"
    print(printable(f"The bundle verifies: {name} was {standing}, when sealed at {checked.sealed_at}."))
    if case["erased_at"]:
        print(f"Its text was erased at {case['erased_at']}.")
    return 0
