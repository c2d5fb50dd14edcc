"""HTTPS is required, except where the traffic never leaves the machine. Browsers make the same exception.

`plain_on_loopback` and `real_scheme` go on either side of Django's SecurityMiddleware, which has no exception
but by path.
"""

import ipaddress
from collections.abc import Callable
from functools import lru_cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port

Handler = Callable[[HttpRequest], HttpResponse]

_SCHEME, _WAS_PLAIN = "HTTP_X_FORWARDED_PROTO", "stopfirst.plain_http"


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def client_address(request: HttpRequest) -> str:
    """Each proxy appends to X-Forwarded-For, so only that many entries from its end can be believed."""
    hops = [hop.strip() for hop in request.META.get("HTTP_X_FORWARDED_FOR", "").split(",") if hop.strip()]
    hops.append(request.META.get("REMOTE_ADDR", ""))
    return str(hops[max(len(hops) - 1 - settings.PROXY_COUNT, 0)])


def _may_be_plain(request: HttpRequest) -> bool:
    meta = request.META
    if settings.SERVES_PLAIN_HTTP:
        return True
    if "HTTP_X_FORWARDED_FOR" in meta or _SCHEME in meta:
        return False
    host, _ = split_domain_port(meta.get("HTTP_HOST", ""))
    return is_loopback(meta.get("REMOTE_ADDR", "")) or is_loopback(host)


def plain_on_loopback(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        if request.is_secure() or not _may_be_plain(request):
            return get_response(request)
        request.META |= {_SCHEME: "https", _WAS_PLAIN: True}
        response = get_response(request)
        for cookie in response.cookies.values():
            cookie["secure"] = False
        return response

    return handle


def real_scheme(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        if request.META.pop(_WAS_PLAIN, False):
            del request.META[_SCHEME]
        return get_response(request)

    return handle
