"""What every route does first: find the caller by key, and read the body within its limit."""

from typing import Any

from django.http import HttpRequest
from ninja.security import HttpBearer

from gate.errors import InvalidInput
from gate.fields import load_json
from gate.request import MAX_BODY_BYTES
from reviews.access import case_of_application
from reviews.accounts.keys import authenticate_key
from reviews.accounts.throttles import count_api_call
from reviews.api.problems import UnreadableBody
from reviews.errors import Forbidden
from reviews.models import ApiKey, Application, Case, Person


class BearerKey(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiKey | None:
        if key := authenticate_key(token):
            count_api_call(key)
        return key


def _key(request: HttpRequest) -> ApiKey:
    key: ApiKey = request.auth  # type: ignore[attr-defined]
    return key


def calling_application(request: HttpRequest) -> Application:
    if application := _key(request).application:
        return application
    raise Forbidden("wrong_key", "This route needs an application's key, and this is a person's.")


def calling_person(request: HttpRequest) -> Person:
    if person := _key(request).person:
        return person
    raise Forbidden("wrong_key", "This route needs a person's key, and this is an application's.")


def own_case(request: HttpRequest, request_id: str) -> Case:
    return case_of_application(calling_application(request), request_id)


def raw_body(request: HttpRequest) -> bytes:
    declared = request.headers.get("Content-Length", "")
    too_large = declared.isdecimal() and int(declared) > MAX_BODY_BYTES
    # Django reads nothing from a chunked body, which gunicorn passes on with no length.
    is_chunked = not declared and request.META.get("wsgi.input_terminated")
    stream = request.META["wsgi.input"] if is_chunked else request
    body: bytes = b"" if too_large else stream.read(MAX_BODY_BYTES + 1)
    if too_large or len(body) > MAX_BODY_BYTES:
        raise UnreadableBody(413, "body", f"is larger than the limit of {MAX_BODY_BYTES // 1024**2} MB")
    return body


def json_body(request: HttpRequest, *, optional: bool = False) -> Any:
    body = raw_body(request)
    if optional and not body.strip():
        return {}
    try:
        return load_json(body)
    except InvalidInput as error:
        raise UnreadableBody(400, error.field, error.problem) from None
