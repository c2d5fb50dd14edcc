"""Which addresses Stop-First may call. An admin's form must not be a way into the private network."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import quote, urlsplit

from django.conf import settings

from gate.errors import InvalidInput

MAX_URL_CHARS = 2000
_PORTS = {"http": 80, "https": 443}
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")


class Unreachable(Exception):
    """No connection was made. The message is shown to admins."""


@dataclass(frozen=True)
class Target:
    is_https: bool
    host: str
    port: int
    path: str


def parse_target(url: str) -> Target:
    problem = InvalidInput("url", "must be a full http:// or https:// address")
    if len(url) > MAX_URL_CHARS:
        raise InvalidInput("url", f"must have at most {MAX_URL_CHARS} characters")
    if not url.isprintable() or " " in url or "\\" in url:
        raise problem
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise problem from None
    if parts.scheme not in _PORTS or not host or port == 0:
        raise problem
    if "@" in parts.netloc:
        raise InvalidInput("url", "must not hold a user name or password")
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return Target(
        parts.scheme == "https", host, port or _PORTS[parts.scheme], quote(path, "%/?=&:;,@+$!*'()[]")
    )


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address can be another way to write an IPv4 one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_permitted(text: str, listed: Iterable[str]) -> bool:
    address = _unwrapped(ip_address(text))
    if (
        address.is_global
        and not address.is_multicast
        and (address.version == 4 or address in _GLOBAL_UNICAST)
    ):
        return True
    for entry in listed:
        with suppress(ValueError):  # a host name
            if address in ip_network(entry, strict=False):
                return True
    return False


def resolve(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def checked_addresses(target: Target) -> list[str]:
    """Connect to one of these, and never to the name, which could resolve differently the next time."""
    try:
        addresses = resolve(target.host)
    except (OSError, UnicodeError):
        raise Unreachable(f"The name {target.host} was not found.") from None
    listed = [entry.lower() for entry in settings.PRIVATE_ADDRESSES]
    if target.host not in listed:
        for address in addresses:
            if not is_permitted(address, listed):
                raise Unreachable(
                    f"{address} is a private address. To allow it, list it in STOPFIRST_PRIVATE_ADDRESSES."
                )
    return addresses


def read_url(url: str) -> str:
    """Check an address as it is entered, to say so at once. Each call checks it again."""
    try:
        checked_addresses(parse_target(url.strip()))
    except Unreachable as error:
        raise InvalidInput("url", str(error)) from None
    return url.strip()
