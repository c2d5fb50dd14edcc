"""Export and verify, at one size and at ten times that: time should be in proportion, and memory flat."""

import argparse
import subprocess
import time

from django.db import connection

from benchmarks.harness import DATABASES, report, workspace
from benchmarks.seeding import seed
from reviews.ledger.seal import seal_pending
from tests.support.server import Site

_COMMANDS = ("export --format csv", "export --format trace", "verify")
_MOST_TIME, _MOST_MEMORY = 12, 1.25
# A child's peak starts from its parent's size, so a small process of its own starts each command.
_PEAK_OF = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def _cost(site: Site, command: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    started, line = time.monotonic(), site.command(*command.split())
    done = subprocess.run([line[0], "-c", _PEAK_OF, *line], env=site.env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"`{command}` failed: {done.stderr}")
    return time.monotonic() - started, int(done.stdout) / 1024**2


def _stored_bytes() -> int:
    queries = {
        "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
        "postgresql": "SELECT pg_database_size(current_database())",
    }
    with connection.cursor() as cursor:
        cursor.execute(queries[connection.vendor])
        return int(cursor.fetchone()[0])


def _costs(database: str, cases: int) -> list[tuple[float, float]]:
    with workspace(database) as site:
        seed(cases, events=True)
        seal_pending()
        print(f"{cases:,} cases take {_stored_bytes() / cases / 1024:.1f} KB each, with events and indexes.")
        start_up, _ = _cost(site, "export --format csv --to 2000-01-01")
        costs = [_cost(site, command) for command in _COMMANDS]
        return [(seconds - start_up, megabytes) for seconds, megabytes in costs]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=DATABASES, default="postgresql")
    parser.add_argument("--cases", type=int, default=10_000, help="the smaller size (default: %(default)s)")
    args = parser.parse_args()
    sizes = (args.cases, 10 * args.cases)
    small, large = (_costs(args.database, cases) for cases in sizes)
    rows = [
        [command, s, big_s, big_s / s, mb, big_mb, big_s <= _MOST_TIME * s and big_mb <= _MOST_MEMORY * mb]
        for command, (s, mb), (big_s, big_mb) in zip(_COMMANDS, small, large, strict=True)
    ]
    target = f"Time ≤ {_MOST_TIME}×, memory ≤ {_MOST_MEMORY}×"
    headings = ["Command", *(f"s at {n:,}" for n in sizes), "Ratio", *(f"MB at {n:,}" for n in sizes), target]
    return report(f"Export and verify on {args.database}, less start-up time", headings, rows)


if __name__ == "__main__":
    raise SystemExit(main())
