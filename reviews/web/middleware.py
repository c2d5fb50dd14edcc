"""What every request passes through: the viewer's time zone, the headers of every reply, and counting."""

import logging
import time
from functools import cache
from urllib.parse import unquote
from zoneinfo import available_timezones

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.cache import patch_vary_headers

from reviews.monitoring.traffic import count_reply
from reviews.tasks.activity import note_activity
from reviews.web.errors import error_page
from reviews.web.transport import Handler

logger = logging.getLogger("reviews.requests")

# Styles may be inline because the chart library sets them. Scripts may not.
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_zones = cache(available_timezones)
_METHODS = ("GET", "HEAD", "POST")
_PROBES = ("/healthz", "/readyz", "/metrics")


def measure_replies(get_response: Handler) -> Handler:
    """Records the route's pattern, since a path or a query may hold users' words."""

    def handle(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        if request.path_info in _PROBES:
            return response
        note_activity()
        seconds, status = time.perf_counter() - started, response.status_code
        route = f"/{request.resolver_match.route}" if request.resolver_match else "unknown"
        method = request.method if request.method in _METHODS else "other"
        waited = "wait=" in request.META.get("QUERY_STRING", "")
        count_reply(route=route, method=method, status=status, seconds=None if waited else seconds)
        facts = {"route": route, "method": method, "status": status, "duration_ms": round(seconds * 1000, 1)}
        facts["key"] = getattr(getattr(request, "auth", None), "prefix", None)
        logger.info("%s %s %s", method, route, status, extra={"facts": facts})
        return response

    return handle


def page_environment(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        zone = unquote(request.COOKIES.get("stopfirst_tz", ""))
        with timezone.override(zone if zone and zone in _zones() else None):
            response = get_response(request)
        if response.status_code == 405 and request.path_info.startswith("/api/"):
            allowed = response["Allow"]
            response = error_page(request, 405, f"This route takes {allowed}.")
            response["Allow"] = allowed
        response.setdefault("Content-Security-Policy", _CONTENT_SECURITY_POLICY)
        response.setdefault("Cache-Control", "no-store")
        patch_vary_headers(response, ["HX-Request"])
        return response

    return handle
