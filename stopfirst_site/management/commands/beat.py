"""Tell the workers when to look for work. A second beat is harmless, and keeps deadlines met if one dies."""

import argparse

from reviews.management.base import WorkspaceCommand
from reviews.management.console import note
from stopfirst_site.background import beat_thread, require_redis
from stopfirst_site.preparation import prepare_to_run
from stopfirst_site.threads import supervise


class Command(WorkspaceCommand):
    help = __doc__

    def run(self, args: argparse.Namespace) -> int:
        require_redis()
        prepare_to_run()
        note("Beat is running.")
        return supervise([beat_thread()])
