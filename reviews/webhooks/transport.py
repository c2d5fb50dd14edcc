"""One POST to a checked address. It uses no proxy, follows no redirect and reads no reply's body."""

import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from http.client import HTTPConnection, HTTPException

from gate import __version__
from reviews.webhooks.addresses import Target, Unreachable, checked_addresses, parse_target

CONNECT_SECONDS = 3.0
REPLY_SECONDS = 10.0
_ADDRESSES_TRIED = 3


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    summary: str
    connected: bool = True


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _connect(target: Target) -> socket.socket:
    cause = "it has no address"
    addresses = checked_addresses(target)
    # Both families get a turn, since a machine may have no route for one of them.
    for address in dict.fromkeys([*addresses[: _ADDRESSES_TRIED - 1], *addresses[-1:]]):
        try:
            return socket.create_connection((address, target.port), CONNECT_SECONDS)
        except OSError as error:
            cause = error.strerror or "timed out"
    raise Unreachable(f"No connection: {cause}.")


@contextmanager
def _cut_off(stream: socket.socket, seconds: float) -> Iterator[None]:
    """A socket's own timeout starts again with each byte, so a reply that drips would never meet it."""
    with stream.dup() as handle:

        def cut() -> None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _exchange(stream: socket.socket, target: Target, body: bytes, headers: Mapping[str, str]) -> int:
    stream.settimeout(REPLY_SECONDS)
    connection = HTTPConnection(target.host, target.port)
    connection.auto_open = 0  # it must never connect by name
    connection.default_port = 443 if target.is_https else 80
    connection.sock = _tls().wrap_socket(stream, server_hostname=target.host) if target.is_https else stream
    usual = {
        "Content-Type": "application/json",
        "User-Agent": f"Stop-First/{__version__}",
        "Connection": "close",
    }
    try:
        connection.request("POST", target.path, body, usual | dict(headers))
        with connection.getresponse() as response:
            return response.status
    finally:
        connection.close()


def post_json(url: str, body: str, headers: Mapping[str, str]) -> Outcome:
    target = parse_target(url)
    try:
        stream = _connect(target)
    except Unreachable as error:
        return Outcome(False, str(error), connected=False)
    late_at = time.monotonic() + REPLY_SECONDS
    try:
        with stream, _cut_off(stream, REPLY_SECONDS):
            status = _exchange(stream, target, body.encode(), headers)
    except ssl.SSLCertVerificationError as error:
        return Outcome(False, f"Its certificate was refused: {error.verify_message}", connected=False)
    except (OSError, HTTPException):
        status = None
    if time.monotonic() >= late_at:
        return Outcome(False, f"No reply within {REPLY_SECONDS:g} seconds.")
    if status is None:
        return Outcome(False, "The connection ended without a valid reply.")
    remark = ": redirects are not followed" if 300 <= status < 400 else ""
    return Outcome(200 <= status < 300, f"HTTP {status}{remark}")
