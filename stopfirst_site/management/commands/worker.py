"""Run the background work: deadlines, webhooks and jobs. Start any number, on any machines."""

import argparse

from django.db import connection

from reviews.lifecycle.erase import watch_for_erasures
from reviews.management.base import WorkspaceCommand
from reviews.management.console import note
from reviews.tasks.schedule import QUEUES
from stopfirst_site.background import require_redis, worker_threads
from stopfirst_site.preparation import prepare_to_run
from stopfirst_site.threads import supervise


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--queue",
            action="append",
            choices=QUEUES,
            help="work only on this queue; may be repeated (default: all)",
        )

    def run(self, args: argparse.Namespace) -> int:
        require_redis()
        prepare_to_run()
        watch_for_erasures()
        queues = list(dict.fromkeys(args.queue or QUEUES))
        note(f"Working on {', '.join(queues)}.")
        if "deadlines" in queues and connection.vendor == "postgresql":
            queues.append(
                "deadlines"
            )  # in a backlog, one thread prepares a batch while the other's is written
        return supervise(worker_threads(queues))
