"""Run the site. With PostgreSQL and Redis it runs on gunicorn, and needs `worker` and `beat` beside it."""

import argparse
import sys
from importlib import import_module

from django.conf import settings
from django.db import connection

from reviews.management.base import WorkspaceCommand
from reviews.management.console import note
from reviews.models import Person
from stopfirst_site.serving import add_bind_argument


def _announce(address: str) -> None:
    print(f"Stop-First is serving at {address}", flush=True)
    if not Person.objects.exists() and not settings.USES_OIDC:
        note("Nobody can sign in yet. Add a person with: stopfirst user add NAME --role admin")
    if settings.REDIS_URL:
        note("With Redis, deadlines and webhooks need `stopfirst worker` and `stopfirst beat` running too.")


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_bind_argument(parser)

    def run(self, args: argparse.Namespace) -> int:
        # Each server loads only its own libraries, and gunicorn does not exist on Windows.
        if settings.REDIS_URL and connection.vendor == "postgresql" and sys.platform != "win32":
            return int(import_module("stopfirst_site.scaled").run_scaled(args.bind, _announce))
        return int(import_module("stopfirst_site.embedded").run_embedded(args.bind, _announce))
