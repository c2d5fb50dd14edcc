"""Serve a sample workspace, kept in the folder `demo` under STOPFIRST_HOME. A new run keeps its data."""

import argparse

from django.conf import settings
from django.db import connection

from gate.errors import InvalidInput, JudgeError
from gate.policy import parse_policy
from reviews.management.base import WorkspaceCommand
from reviews.management.console import note
from reviews.states import State
from stopfirst_site.embedded import run_embedded
from stopfirst_site.sample.workspace import (
    Credentials,
    build_workspace,
    hold_one_briefly,
    sample_policy,
    saved_credentials,
)
from stopfirst_site.serving import add_bind_argument, load_active_models, load_models, parse_bind


def _build(judge: str) -> Credentials:
    policy = parse_policy(sample_policy(judge))
    try:
        load_models(policy)
    except JudgeError as error:
        raise JudgeError(f"{error}\nFor the demo, that is: stopfirst demo --judge lexical") from None
    note("Building a sample workspace: two weeks of an invented company's HR, returns and IT questions.")
    return build_workspace(judge)


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_bind_argument(parser)
        parser.add_argument(
            "--judge",
            choices=("reader", "lexical"),
            default="reader",
            help="the judge of a new sample workspace; lexical needs no download (default: %(default)s)",
        )

    def start(self, args: argparse.Namespace) -> int:
        # Settings are read before Django finds a command, so only the `stopfirst` script can switch folders.
        if settings.HOME.name != "demo" or connection.vendor != "sqlite":
            raise InvalidInput("", "sample data needs a workspace of its own. Run `stopfirst demo`")
        return super().start(args)

    def run(self, args: argparse.Namespace) -> int:
        parse_bind(args.bind)
        credentials = saved_credentials() or _build(args.judge)

        def announce(address: str) -> None:
            load_active_models()  # on a busy machine this outlasts a request's wait for the judge
            watched = hold_one_briefly()
            print(f"\nThe Stop-First demo, with sample data, is at {address}\n")
            for name, password in credentials.passwords.items():
                print(f"  username: {name:<9} password: {password}")
            print(f"\n  export KEY={credentials.api_key}\n")
            if watched.state == State.HELD:
                print("The case at the top of the queue expires in a minute, unless you settle it.")
            print("Press Ctrl+C to stop.", flush=True)

        return run_embedded(args.bind, announce)
