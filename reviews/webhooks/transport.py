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

from django.utils.http import parse_http_date

from gate import __version__
from reviews.webhooks.addresses import Target, Unreachable, checked_addresses, parse_target

CONNECT_SECONDS = 3.0
REPLY_SECONDS = 10.0
_ADDRESSES_TRIED = 3
_LONGEST_RETRY_AFTER = 24 * 3600


@dataclass(frozen=True)
class SendResult:
    succeeded: bool
    summary: str
    connected: bool = True
    is_gone: bool = False  # a 410: the receiver wants no more
    retry_after: float = 0  # seconds that it asked us to wait

    @property
    def stops_batch(self) -> bool:
        return self.is_gone or self.retry_after > 0


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _connect(target: Target) -> socket.socket:
    cause = "it has no address"
    addresses = checked_addresses(target)
    # Both IPv4 and IPv6 are tried, since a machine may have no route for one of them.
    for address in dict.fromkeys([*addresses[: _ADDRESSES_TRIED - 1], *addresses[-1:]]):
        try:
            return socket.create_connection((address, target.port), CONNECT_SECONDS)
        except OSError as error:
            cause = error.strerror or "timed out"
    raise Unreachable(f"No connection: {cause}.")


@contextmanager
def _cut_off(stream: socket.socket, seconds: float) -> Iterator[None]:
    """A socket's own timeout restarts with each byte, so a very slow reply would never time out."""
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


def _exchange(
    stream: socket.socket, target: Target, body: bytes, headers: Mapping[str, str]
) -> tuple[int, str]:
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
            return response.status, response.getheader("Retry-After", "")
    finally:
        connection.close()


def _seconds_in(retry_after: str) -> float:
    """The header holds seconds or a date. Anything else is ignored."""
    try:
        seconds = (
            float(retry_after)
            if retry_after.strip().isdigit()
            else parse_http_date(retry_after) - time.time()
        )
    except ValueError:
        return 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)


def post_json(url: str, body: str, headers: Mapping[str, str]) -> SendResult:
    target = parse_target(url)
    try:
        stream = _connect(target)
    except Unreachable as error:
        return SendResult(False, str(error), connected=False)
    late_at = time.monotonic() + REPLY_SECONDS
    try:
        with stream, _cut_off(stream, REPLY_SECONDS):
            status, retry_after = _exchange(stream, target, body.encode(), headers)
    except ssl.SSLCertVerificationError as error:
        return SendResult(False, f"Its certificate was refused: {error.verify_message}", connected=False)
    except (OSError, HTTPException):
        status, retry_after = None, ""
    if time.monotonic() >= late_at:
        return SendResult(False, f"No reply within {REPLY_SECONDS:g} seconds.")
    if status is None:
        return SendResult(False, "The connection ended without a valid reply.")
    if 200 <= status < 300:
        return SendResult(True, f"HTTP {status}")
    remark = ": redirects are not followed" if 300 <= status < 400 else ""
    return SendResult(
        False, f"HTTP {status}{remark}", is_gone=status == 410, retry_after=_seconds_in(retry_after)
    )
