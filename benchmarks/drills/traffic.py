"""The applications' side of a drill: callers that note every reply, and a webhook receiver."""

import itertools
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx
from standardwebhooks.webhooks import Webhook

from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE
from tests.support.programs import free_port
from tests.support.samples import request_body
from tests.support.server import Site

_CALLERS = 4
_PAUSE_SECONDS = 0.05


@dataclass(frozen=True)
class Reply:
    status: int  # 0 if none came
    sent: float
    seconds: float


@dataclass
class Observed:
    """Every reply and webhook that the applications got, to compare with the database."""

    replies: list[Reply] = field(default_factory=list)
    acknowledged: dict[str, tuple[str, str]] = field(default_factory=dict)  # trace id and reason code
    spent: list[str] = field(default_factory=list)
    webhooks: Counter[str] = field(default_factory=Counter)


class Callers:
    """Each submits requests, and races the others to consume every ALLOW."""

    def __init__(self, site: Site, observed: Observed) -> None:
        self.site, self.observed, self.key = site, observed, site.key()
        self._passages = itertools.cycle((ANSWERS, UNSURE, OFF_TOPIC))
        self._to_consume: deque[str] = deque()

    def _post(self, api: httpx.Client, path: str, body: object) -> httpx.Response:
        sent = time.monotonic()
        try:
            response = api.post(path, json=body)
        except httpx.TransportError:
            response = httpx.Response(0)
        self.observed.replies.append(Reply(response.status_code, sent, time.monotonic() - sent))
        return response

    def _submit(self, api: httpx.Client) -> None:
        response = self._post(api, "/requests", request_body(next(self._passages)))
        if response.status_code == 201:
            case = response.json()
            self.observed.acknowledged[case["request_id"]] = (case["trace_id"], case["reason_code"])
            if case["judgment"] == "ALLOW":
                self._to_consume.extend([case["request_id"]] * 3)

    def _consume(self, api: httpx.Client) -> None:
        try:
            request_id = self._to_consume.popleft()
        except IndexError:
            return
        status = self._post(api, f"/requests/{request_id}/consume", {"action": "other"}).status_code
        if status == 200:
            self.observed.spent.append(request_id)
        elif status != 409:
            self._to_consume.append(request_id)

    def _call(self, stop: threading.Event) -> None:
        with self.site.api(self.key) as api:
            while not stop.wait(_PAUSE_SECONDS):
                self._submit(api)
                self._consume(api)

    @contextmanager
    def calling(self) -> Iterator[None]:
        stop = threading.Event()
        threads = [threading.Thread(target=self._call, args=[stop]) for _ in range(_CALLERS)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()


class Receiver:
    """Counts only the messages whose signature holds."""

    def __init__(self, observed: Observed) -> None:
        self.observed, self.port, self.secret = observed, free_port(), ""

    def start(self) -> None:
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                message = Webhook(receiver.secret).verify(body, dict(self.headers))
                receiver.observed.webhooks[message["data"]["request_id"]] += 1
                self.send_response(204)
                self.end_headers()

            def log_message(self, *arguments: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()
