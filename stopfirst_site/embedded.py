"""The whole product in one process: waitress, with Celery's workers and beat beside it."""

import threading
from collections.abc import Callable

from django.conf import settings
from django.db import close_old_connections
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher

from reviews.api.waiting import waiting_room
from reviews.ledger.seal import seal_pending
from reviews.monitoring.traffic import store_traffic
from reviews.tasks.schedule import QUEUES
from reviews.web.admission import admission_line
from stopfirst_site.background import beat_thread, worker_threads
from stopfirst_site.preparation import prepare_to_run
from stopfirst_site.serving import CONNECTIONS, THREADS, listen, start_side_work
from stopfirst_site.threads import supervise, thread
from stopfirst_site.wsgi import application

_LARGEST_UPLOAD = 128 * 1024 * 1024


class _SpareThreads:
    """Adds a thread for each request that is asleep, so that the others are still answered at once."""

    def __init__(self, dispatcher: ThreadedTaskDispatcher) -> None:
        self._dispatcher = dispatcher
        self._lock = threading.Lock()
        self._is_stopping = False

    def adjust(self) -> None:
        with self._lock:
            if not self._is_stopping:
                self._dispatcher.set_thread_count(THREADS + waiting_room.waiting + admission_line.waiting)

    def shut_down(self) -> None:
        """Requests in hand get a few seconds to finish."""
        with self._lock:
            self._is_stopping = True
        self._dispatcher.shutdown()


def run_embedded(bind: str, announce: Callable[[str], None]) -> int:
    """Serve until stopped. `announce` gets the site's address once the port is open."""
    prepare_to_run()
    listener, address = listen(bind)
    server = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        backlog=CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=_LARGEST_UPLOAD,
        clear_untrusted_proxy_headers=False,  # Django decides which to believe
        ident="Stop-First",
    )
    spare_threads = _SpareThreads(server.task_dispatcher)
    waiting_room.on_change = admission_line.on_change = spare_threads.adjust
    start_side_work()
    threads = [thread("web server", server.run)]
    if not settings.REDIS_URL:
        threads += [*worker_threads(QUEUES), beat_thread()]
    announce(address)
    close_old_connections()
    status = supervise(threads)
    waiting_room.close()
    spare_threads.shut_down()
    store_traffic()
    seal_pending(seconds=2)
    return status
