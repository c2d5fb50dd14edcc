"""The site on gunicorn: several processes, each with threads and a pool of PostgreSQL connections."""

import os
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connection
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.gthread import ThreadWorker

from reviews.api.waiting import MOST_WAITERS, waiting_room
from reviews.monitoring.traffic import store_traffic
from stopfirst_site.preparation import prepare_to_run
from stopfirst_site.serving import CONNECTIONS, THREADS, listen, start_side_work
from stopfirst_site.wsgi import application


class _SiteLogger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        """Leaves gunicorn's lines to the site's own handler, which keeps users' words out."""
        self.error_log.propagate = True


class _Worker(ThreadWorker):  # type: ignore[misc]
    def run(self) -> None:
        start_side_work()
        super().run()
        store_traffic()

    def handle_exit(self, sig: int, frame: object) -> None:
        super().handle_exit(sig, frame)
        waiting_room.close()

    def is_parent_alive(self) -> bool:
        if not super().is_parent_alive():
            os._exit(1)  # an orphan that lingered would keep the port from the next server
        return True


class _Site(BaseApplication):  # type: ignore[misc]
    def __init__(self, **options: object) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> object:
        return application


def run_scaled(bind: str, announce: Callable[[str], None]) -> int:
    prepare_to_run()
    listener, address = listen(bind)
    announce(address)
    # A pool's threads and sockets don't survive a fork.
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]
    _Site(
        bind=f"fd://{listener.detach()}",
        workers=settings.WEB_PROCESSES,
        worker_class=_Worker,
        # Started only as they are needed. The connections beyond this number may be kept alive.
        threads=THREADS + MOST_WAITERS,
        worker_connections=CONNECTIONS,
        backlog=CONNECTIONS,
        keepalive=75,  # longer than most proxies keep an idle connection
        timeout=120,
        graceful_timeout=10,
        limit_request_line=8190,
        forwarded_allow_ips="",  # Django decides which proxy headers to believe
        logger_class=_SiteLogger,
        control_socket_disable=True,
    ).run()
    return 0
