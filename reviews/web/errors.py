"""Error responses: a problem document under the API, a sentence for htmx, and otherwise a page."""

import sys
from http import HTTPStatus

from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from reviews.api.problems import problem
from reviews.db import DATABASE_DOWN

_HEADINGS = {403: "Not allowed", 404: "Not found", 409: "The case has moved on", 422: "That can't be used"}


def error_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return problem(status, HTTPStatus(status).name.lower(), message)
    if "HX-Request" in request.headers:
        # The page's script shows plain text as a notice, and leaves what was typed in place.
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    context = {"heading": _HEADINGS.get(status, HTTPStatus(status).phrase), "message": message}
    return HttpResponse(render_to_string("error.html", context), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return error_page(request, 400, "This host name is not among STOPFIRST_ALLOWED_HOSTS.")
    if isinstance(exception, RequestDataTooBig):
        return error_page(request, 413, "That is more text than a request may have (2 MB).")
    return error_page(request, 400, "The request could not be read.")


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, "You don't have access to this.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 404, "There is nothing at this address.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_page(
        request, 403, "This page is out of date, perhaps after a new sign-in. Reload it and try again."
    )


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), DATABASE_DOWN):
        return error_page(request, 503, "The database is unavailable. Try again in a moment.")
    return error_page(request, 500, "Something failed on the server, and its log has the details.")
