"""A running site with its services, its callers and its webhook receiver."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from benchmarks.drills.traffic import Callers, Observed, Receiver, Reply
from benchmarks.harness import workspace
from reviews.access import COMMAND_LINE
from reviews.lifecycle.expire import last_sweep
from reviews.models import Application
from reviews.webhooks.endpoints import add_endpoint
from tests.support.programs import Postgres, Redis, wait_until
from tests.support.server import Site

SET_UPS = ("embedded", "scaled")


@dataclass
class Rig:
    site: Site
    observed: Observed
    callers: Callers
    receiver: Receiver
    postgres: Postgres
    redis: Redis
    outage_seconds: float
    running: dict[str, subprocess.Popen[bytes]] = field(default_factory=dict)

    def start(self, command: str) -> None:
        self.running[command] = self.site.serve() if command == "serve" else self.site.start(command)

    def wait_out_outage(self) -> list[Reply]:
        """Let the outage last, and give the replies to what was asked during it."""
        start = time.monotonic()

        def replies() -> list[Reply]:
            return [reply for reply in self.observed.replies if reply.sent > start]

        time.sleep(self.outage_seconds)
        wait_until(lambda: len(replies()) >= 8, "replies during the outage")
        return replies()

    def wait_until_working(self) -> None:
        """Requests are judged, and deadlines are swept."""
        judged = len(self.observed.acknowledged)
        wait_until(lambda: len(self.observed.acknowledged) >= judged + 12, "requests to be judged")
        swept = last_sweep()
        wait_until(lambda: last_sweep() != swept, "a sweep")


@contextmanager
def running_rig(set_up: str, outage_seconds: float) -> Iterator[Rig]:
    postgres, redis, observed = Postgres(durable=True), Redis(), Observed()
    with ExitStack() as stack:
        where = {"PRIVATE_ADDRESSES": "127.0.0.1"}
        if set_up == "scaled":
            where |= {"DATABASE_URL": stack.enter_context(postgres).url(), "WEB_PROCESSES": "2"}
            where |= {"REDIS_URL": stack.enter_context(redis).url}
        site = stack.enter_context(workspace("postgresql" if set_up == "scaled" else "sqlite", None, **where))
        site.use_policy(hold="2s")
        rig = Rig(
            site, observed, Callers(site, observed), Receiver(observed), postgres, redis, outage_seconds
        )
        url = f"http://127.0.0.1:{rig.receiver.port}/"
        endpoint = add_endpoint(application=Application.objects.get(), url=url, actor=COMMAND_LINE)
        rig.receiver.secret = endpoint.secret
        rig.receiver.start()
        stack.callback(rig.receiver.stop)
        for command in ("worker", "beat", "serve") if set_up == "scaled" else ("serve",):
            rig.start(command)
        try:
            yield rig
        except Exception:
            print("The end of the site's log:", *site.log().splitlines()[-8:], sep="\n")
            raise
