"""A receiver on loopback, which is the only thing that these tests can connect to."""

import socket
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reviews.webhooks import addresses


@dataclass
class Call:
    path: str
    headers: dict
    body: bytes


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append(Call(self.path, dict(self.headers), body))
        if self.path == "/drip":
            return self.drip()
        if self.path == "/slow":
            self.server.released.wait(20)
        self.send_response(self.server.status)
        for name, value in {"Location": "/elsewhere", **self.server.reply_headers}.items():
            self.send_header(name, value)
        return self.end_headers()

    do_GET = do_POST

    def drip(self):
        try:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while not self.server.released.wait(0.05):
                self.wfile.write(b"x")
        except OSError:
            pass

    def log_message(self, *args):
        pass


class Receiver(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls, self.status, self.released = [], 204, threading.Event()
        self.is_down, self.reply_headers = False, {}
        self.looked_up, self.connections = [], 0

    def url(self, path="/hook", host="receiver.test", scheme="http"):
        return f"{scheme}://{host}:{self.server_port}{path}"


@pytest.fixture(autouse=True)
def receiver(monkeypatch, settings):
    """Every name resolves to the receiver, and a connection to anything else is never opened."""
    strays, connect = [], socket.socket.connect

    def resolve(host):
        server.looked_up.append(host)
        if host == "unknown.test":
            raise socket.gaierror
        return ["127.0.0.1"]

    def create_connection(address, timeout=None, source_address=None):
        stream = socket.socket()
        try:
            stream.connect(address)
        except OSError:
            stream.close()
            raise
        return stream

    def connect_to_receiver_only(stream, address):
        if address != server.server_address:
            strays.append(address)
            raise ConnectionRefusedError(111, "Not the receiver")
        server.connections += 1
        if server.is_down:
            raise ConnectionRefusedError(111, "Connection refused")
        connect(stream, address)

    with Receiver() as server:
        monkeypatch.setattr(addresses, "resolve", resolve)
        monkeypatch.setattr(socket, "create_connection", create_connection)
        monkeypatch.setattr(socket.socket, "connect", connect_to_receiver_only)
        settings.PRIVATE_ADDRESSES = ["127.0.0.1"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()
    assert strays == []


@pytest.fixture
def endpoint(application, receiver):
    from reviews.webhooks.endpoints import add_endpoint  # this file can be loaded before Django is set up

    return add_endpoint(application=application, url=receiver.url(), actor="system:tests")


@pytest.fixture
def deliver():
    from reviews.webhooks.courier import Courier

    courier = Courier()
    return lambda seconds=30: courier.work(seconds)


@pytest.fixture(autouse=True)
def _every_recipient_in_one_run(monkeypatch):
    monkeypatch.setattr("reviews.notices.sending._SLICE_SECONDS", 600)
