import json
import logging

import pytest

from reviews.api import requests
from stopfirst_site.logs import JsonFormatter, TextFormatter
from tests.support.fixtures import signed_in
from tests.support.samples import request_body

PRIVATE = "Is my zebrafinch allergy covered?"


@pytest.fixture
def lines(caplog):
    """The lines so far, as dictionaries. Neither format may hold the question."""
    caplog.set_level("INFO", "reviews")

    def read():
        for formatter in (JsonFormatter(), TextFormatter()):
            assert "zebrafinch" not in "".join(map(formatter.format, caplog.records))
        return [json.loads(JsonFormatter().format(record)) for record in caplog.records]

    return read


def test_a_crash_is_logged_by_type_and_place(api, lines, monkeypatch):
    def crash(*, application, request):
        try:
            raise KeyError(request.user_query)
        except KeyError as error:
            raise RuntimeError(request.user_query) from error

    monkeypatch.setattr(requests, "submit_request", crash)
    assert api.post("/requests", request_body(user_query=PRIVATE)).status_code == 500
    (errors,) = [line["errors"] for line in lines() if "errors" in line]
    assert [error["type"] for error in errors] == ["RuntimeError", "KeyError"]
    assert errors[0]["frames"][-1].endswith("in crash")


def test_a_request_is_logged_by_its_route_with_no_words_and_no_key(api, admin, lines):
    api.submit("A zebrafinch [crash]", user_query=PRIVATE)
    api.get("/requests/zebrafinch?wait=0&q=zebrafinch")
    signed_in(admin).get("/zebrafinch/?q=zebrafinch")
    replies = [(line["route"], line["status"]) for line in lines() if "route" in line]
    assert replies == [("/api/v1/requests", 201), ("/api/v1/requests/<request_id>", 404), ("unknown", 404)]
    assert api.key not in str(lines())


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("failed: %s", [ValueError(PRIVATE)]),
        (ValueError(PRIVATE), []),
        ("Task %(name)s raised %(exc)s", [{"name": "sweep", "exc": PRIVATE}]),
        (f"It failed:\nTraceback\nValueError: {PRIVATE}", []),
        ("Error handling request %s", ["/cases/?q=zebrafinch"]),
        ("Cannot connect to %s", ["redis://:zebra@zebrafinch@cache:6379/0"]),
        ("Invalid header: Bearer zebrafinch", []),
        ("sf_zebrafinch0123456789abcdefghij and whsec_zebrafinch", []),
    ],
)
def test_what_libraries_log_is_cleaned(lines, message, arguments):
    logging.getLogger("library").error(message, *arguments)
    assert [line["logger"] for line in lines()] == ["library"]
