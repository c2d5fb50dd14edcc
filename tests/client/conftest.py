"""One real server for these tests, and a relay in front of it that can lose replies."""

import asyncio
import json
import socket
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from gate.client import AsyncClient, Client
from tests.support.server import Site


@pytest.fixture(scope="package")
def running(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("home"), PRIVATE_ADDRESSES="127.0.0.1") as site:
        site.use_policy(judge="lexical")
        site.serve()
        yield site


@pytest.fixture(scope="package")
def server_key(running):
    return running.key()


@pytest.fixture(scope="package")
def client(running, server_key):
    with Client(running.url, server_key) as client:
        yield client


@pytest.fixture(scope="package")
def operator_api(running):
    running.run("user", "add", "olive", "--role", "operator")
    with running.api(running.key("desk", "--user", "olive")) as api:
        yield api


@pytest.fixture(scope="class")
def checked_answers(running):
    running.use_policy("[answer]\nproof_packet = true", judge="lexical")
    yield
    running.use_policy(judge="lexical")


class Awaited:
    """`AsyncClient`, called the way `Client` is."""

    def __init__(self, *settings, **options):
        self.settings, self.options = settings, options

    def __getattr__(self, name):
        async def call(*arguments, **keywords):
            async with AsyncClient(*self.settings, **self.options) as gate:
                return await getattr(gate, name)(*arguments, **keywords)

        return lambda *arguments, **keywords: asyncio.run(call(*arguments, **keywords))


@pytest.fixture(params=[Client, Awaited], ids=["sync", "async"])
def either(request, running, server_key):
    tls = httpx.create_ssl_context(verify=True, trust_env=False)
    return lambda url=running.url, **options: request.param(url, server_key, tls=tls, **options)


@pytest.fixture
def dead_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


class Relay(BaseHTTPRequestHandler):
    """A route's next fault is a status or a body to give instead, or "lose": pass it on, drop the reply."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = "/" + self.path.rpartition("/")[2]
        self.server.bodies[route].append(json.loads(body or "{}"))
        self.server.open.wait(30)
        faults = self.server.faults.get(route)
        fault = faults.pop(0) if faults else None
        if isinstance(fault, dict):
            return self.reply(200, json.dumps(fault).encode())
        if isinstance(fault, int):
            return self.reply(fault, b"<html>Not the gate</html>")
        response = self.server.onward.request(
            self.command, self.path, content=body, headers=dict(self.headers)
        )
        return None if fault == "lose" else self.reply(response.status_code, response.content)

    do_GET = do_POST

    def reply(self, status, content):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="package")
def onward(running):
    with httpx.Client(base_url=running.url, timeout=60, trust_env=False) as http:
        yield http


@pytest.fixture
def relay(onward):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.onward, server.faults, server.bodies = onward, {}, defaultdict(list)
        server.open = threading.Event()
        server.open.set()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
