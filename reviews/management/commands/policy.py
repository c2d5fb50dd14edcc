"""Activate a policy, or replay past cases under it."""

import argparse
from typing import Any

from gate.errors import InvalidInput
from gate.fields import read_count
from gate.policy import parse_policy
from gate.policy.durations import read_duration
from gate.text.phrases import count_of
from reviews import clock
from reviews.access import COMMAND_LINE
from reviews.management import console
from reviews.management.base import WorkspaceCommand
from reviews.policies.history import same_judge
from reviews.policies.judges import loading_failure
from reviews.policies.replay import without_precedents
from reviews.policies.replay_report import replay_now
from reviews.policies.versions import activate_version, active_version, store_version

_FILE_HELP = "a TOML policy; - for standard input"
_LISTED = 50


def _activate(args: argparse.Namespace) -> int:
    version = store_version(
        text=console.open_policy(args.file, args.encoding).text, actor=COMMAND_LINE, note=args.note
    )
    # Only a warning: the server may have a plug-in or a model that this shell can't reach.
    has_new_judge = not same_judge(version.policy.judge, active_version().policy.judge)
    if has_new_judge and (failure := loading_failure(version.policy)):
        console.note(f"Warning: its judge can't be loaded here, and cases are held while it fails. {failure}")
    ended = activate_version(version=version, actor=COMMAND_LINE)
    print(f"Policy {version.label} is active.")
    if ended:
        console.note(f"The {ended.stage} of {ended.version.label} has ended.")
    return 0


def _print_rows(title: str, rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    print()
    keys = ("request_id", "application", "from_reason_code", "to_reason_code")
    listed = ([row[key] for key in keys] for row in rows[:_LISTED])
    console.print_table(("Request", "Application", "Was", "Would be"), listed, title=title)
    if len(rows) > _LISTED:
        print(f"and {len(rows) - _LISTED:,} more. --json lists them all.")


def _print_result(noun: str, result: dict[str, Any]) -> None:
    replayed = result["total"] - result["not_replayable"] - result["needs_signals"]
    print(f"{result['changed']:,} of {count_of(replayed, f'replayed {noun}')} would change.")
    if result["not_replayable"]:
        print(f"Not replayable, because erased: {result['not_replayable']:,}.")
    if result["needs_signals"]:
        causes = ", ".join(f"{gap.replace('_', ' ')}: {n:,}" for gap, n in result["missing_signals"].items())
        print(f"Lacking signals that were never recorded: {result['needs_signals']:,} ({causes}).")
        if not result["sample"]:
            print("To run the policy's judge on some of them, add --sample 100.")
    if replayed:
        load, table = result["review_load"], result["judgments"]
        print(
            f"Held on arrival: {load['held_before']:,} before, {load['held_after']:,} after "
            f"({load['per_day_before']:,} and {load['per_day_after']:,} a day).\n"
        )
        headings = ("Was", *(f"Would be {judgment}" for judgment in table["ALLOW"]))
        console.print_table(headings, ([before, *row.values()] for before, row in table.items()))
    _print_rows(f"Changed {noun}s", result["cases"])
    _print_rows("The sample, judged again", result["sample"])


def _replay(args: argparse.Namespace) -> int:
    if not args.file and not args.no_precedents:
        raise InvalidInput("FILE", "is required, unless --no-precedents is given")
    policy = console.open_policy(args.file, args.encoding) if args.file else active_version().policy
    if args.no_precedents:
        policy = parse_policy(without_precedents(policy.text))
    since = clock.now() - read_duration(args.last, "--last") if args.last else None
    sample = read_count(args.sample, "--sample", 0, 10**6)
    with console.progress("Replaying") as report:
        result = replay_now(policy, since=since, sample=sample, report=report)
    if args.json:
        console.print_json(result)
        return 0
    _print_result("case", result)
    if result["previews"]["total"]:
        print()
        _print_result("preview", result["previews"])
    for caveat in result["notes"]:
        console.note(caveat)
    return 0


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        activate = actions.add_parser(
            "activate", help="store a policy version and activate it, in running servers too"
        )
        activate.add_argument("file", metavar="FILE", help=_FILE_HELP)
        activate.add_argument("--note", default="", help="why, for the list of versions")
        console.add_encoding_option(activate)
        activate.set_defaults(action=_activate)

        replay = actions.add_parser("replay", help="show what a policy would have changed; stores nothing")
        replay.add_argument("file", metavar="FILE", nargs="?", help=_FILE_HELP)
        replay.add_argument(
            "--no-precedents",
            action="store_true",
            help="switch precedents off in FILE, or in the active policy",
        )
        replay.add_argument(
            "--json", action="store_true", help="print one JSON object, with every changed case"
        )
        replay.add_argument("--last", metavar="DURATION", help="only requests this recent, such as 30d")
        replay.add_argument(
            "--sample",
            type=int,
            default=0,
            metavar="N",
            help="run the policy's judge on N random requests that lack the signals it needs",
        )
        console.add_encoding_option(replay)
        replay.set_defaults(action=_replay)

    def run(self, args: argparse.Namespace) -> int:
        return int(args.action(args))
