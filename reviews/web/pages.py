"""What every page shares: who may open it, and how a refusal is shown."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from gate.errors import InvalidInput, JudgeBusy
from gate.files import csv_lines
from reviews.access import require_role
from reviews.errors import Refused
from reviews.models import Person
from reviews.web.errors import error_page

View = Callable[..., HttpResponseBase]


class PageRequest(HttpRequest):
    """A request that got past `page`."""

    user: Person
    htmx: HtmxDetails


def wants_fragment(request: PageRequest) -> bool:
    """A history restore comes from htmx too, but needs the whole page."""
    return bool(request.htmx) and not request.htmx.history_restore_request


def go_to(request: PageRequest, url: str) -> HttpResponseBase:
    """A full navigation, whether or not htmx made the request."""
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)


def csv_download(name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"stopfirst-{name}.csv")}
    return HttpResponse(b"".join(csv_lines(header, rows)), "text/csv; charset=utf-8", headers=headers)


def sign_in_first(request: PageRequest) -> HttpResponseBase:
    back = request.htmx.current_url_abs_path or (
        request.get_full_path() if request.method == "GET" else reverse("home")
    )
    return go_to(request, f"{reverse('sign-in')}?{urlencode({'next': back})}")


def page(roles: Collection[str], *methods: str) -> Callable[[View], View]:
    """Limit a view to signed-in people with one of `roles`, and to `methods` (GET if none is named)."""
    allowed = methods or ("GET",)

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: PageRequest, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return sign_in_first(request)
            try:
                require_role(request.user, roles)
                if ("GET" if request.method == "HEAD" else request.method) not in allowed:
                    return HttpResponseNotAllowed(allowed)
                return view(request, **kwargs)
            except Refused as refusal:
                return error_page(request, refusal.status, str(refusal))
            except InvalidInput as error:
                return error_page(request, 422, str(error))
            except JudgeBusy:
                return error_page(
                    request, 503, "The judge is busy. Nothing was stored; try again in a moment."
                )

        return guarded

    return guard
