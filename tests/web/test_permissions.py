"""Every route, for every role and for no sign-in. A new route fails here until it is in the table."""

import re
import uuid

import pytest
from django.test import Client
from django.urls import get_resolver

from tests.support.fixtures import Api, make_application, make_person, signed_in
from tests.support.judge import UNSURE

ANYBODY = {"nobody", "operator", "analyst", "admin", "limited admin"}
SIGNED_IN = ANYBODY - {"nobody"}
REVIEWERS = {"operator", "admin", "limited admin"}
ANALYSTS = {"analyst", "admin", "limited admin"}
ADMINS = {"admin", "limited admin"}
FULL_ADMIN = {"admin"}
CASE = "<uuid:trace_id>"
REVIEW_ACTIONS = (
    *("submit", "ask", "decline", "comment", "skip", "release", "hand", "move", "redraw", "add"),
    *("remove/<int:number>", "quote/<int:number>", "unquote/<int:number>"),
)

PAGES = [
    (ANYBODY, "GET", "healthz readyz sign-in/"),
    (ANYBODY, "POST", "sign-out/"),
    ({"analyst", "admin"}, "GET", "metrics"),
    (SIGNED_IN, "GET", f"/ account/ team/ cases/ cases/count/ cases/{CASE}/ cases/{CASE}/events/"),
    (SIGNED_IN, "GET", f"cases/{CASE}/events/<int:seq>/"),
    (REVIEWERS, "GET POST", f"submit/ queue/{CASE}/ imports/ imports/<uuid:upload_id>/"),
    (REVIEWERS, "GET POST", "spot-checks/ spot-checks/<uuid:check_id>/"),
    (REVIEWERS, "GET", "queue/ imports/<uuid:upload_id>/bad-rows.csv"),
    (REVIEWERS, "POST", f"queue/next/ queue/bulk/ queue/{CASE}/preview/ queue/{CASE}/lease/"),
    (REVIEWERS, "POST", " ".join(f"queue/{CASE}/{action}/" for action in REVIEW_ACTIONS)),
    (ANALYSTS, "GET", "analytics/ analytics/<slug:key>.csv cases/export/<slug:name>/"),
    (ANALYSTS, "GET", "error-rates/ error-rates/labels.jsonl"),
    (ANALYSTS, "GET POST", "compare/"),
    (ADMINS, "GET POST", "admin/applications/ admin/holds/ admin/webhooks/ admin/webhooks/<int:pk>/"),
    (ADMINS, "GET", f"cases/{CASE}/bundle.json"),
    (ADMINS, "POST", f"queue/{CASE}/close/"),
    (
        ADMINS,
        "POST",
        f"cases/{CASE}/close/ cases/{CASE}/erase/ cases/{CASE}/legal-hold/ admin/keys/<int:pk>/",
    ),
    (ADMINS, "POST", "admin/webhooks/<int:pk>/act/ admin/webhooks/<int:pk>/resend/<int:delivery_id>/"),
    (FULL_ADMIN, "GET POST", "admin/people/ admin/people/<int:pk>/"),
    (ADMINS, "GET POST", "admin/webhooks/reminders/"),
    (FULL_ADMIN, "GET POST", "admin/compliance/verify/ admin/compliance/retention/ policy/v<int:pk>/edit/"),
    (FULL_ADMIN, "GET", "admin/log/ admin/compliance/"),
    (ADMINS, "GET", "admin/compliance/public-key.txt"),
    (
        FULL_ADMIN,
        "GET",
        "admin/compliance/checkpoint.json policy/ policy/v<int:pk>/ policy/replays/<int:pk>/",
    ),
    (FULL_ADMIN, "GET", "policy/rollout/ policy/calibration/"),
    (FULL_ADMIN, "POST", "admin/compliance/triggers/"),
    (ADMINS, "POST", "admin/webhooks/reminders/<int:pk>/"),
    (FULL_ADMIN, "POST", "policy/v<int:pk>/activate/ policy/v<int:pk>/replay/ policy/v<int:pk>/shadow/"),
    (FULL_ADMIN, "POST", "policy/v<int:pk>/calibrate/ policy/replays/<int:pk>/cancel/"),
    (FULL_ADMIN, "POST", "policy/replays/<int:pk>/sample/ policy/rollout/<int:pk>/canary/"),
    (FULL_ADMIN, "POST", "policy/rollout/<int:pk>/promote/ policy/rollout/<int:pk>/end/"),
]
API = [
    (ANYBODY | {"application"}, "GET", "/ openapi.json docs schemas/<name>.json"),
    ({"application"}, "GET", "requests/<request_id> requests/<request_id>/trace"),
    (
        {"application"},
        "POST",
        "requests previews requests/<request_id>/observations requests/<request_id>/consume",
    ),
    ({"application"}, "POST", "requests/<request_id>/answer requests/<request_id>/receipt"),
    ({"application"}, "POST", "requests/<request_id>/withdraw"),
    (
        REVIEWERS,
        "POST",
        "queue/next queue/<trace_id>/observations queue/<trace_id>/decline queue/<trace_id>/release",
    ),
    (REVIEWERS, "POST", "queue/<trace_id>/move queue/<trace_id>/findings"),
    (ADMINS, "POST", "queue/<trace_id>/close"),
]


def rows(table, prefix=""):
    return [
        (prefix + route.removeprefix("/"), method, allowed)
        for allowed, methods, routes in table
        for route in routes.split()
        for method in methods.split()
    ]


ROWS = rows(PAGES) + rows(API, "api/v1/")


def all_routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from all_routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]


def call(client, method, route, case):
    values = {
        "trace_id": case.trace_id,
        "request_id": case.request_id,
        "name": "csv",
        "key": "judgments",
        "seq": 1,
    }
    values |= {"upload_id": uuid.uuid4(), "check_id": uuid.uuid4()}
    path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(values.get(name[1], 999_999)), route)
    if method == "POST" and route.startswith("api/"):
        return client.post(
            path, {"note": "Why."} if "queue/<" in route else {}, content_type="application/json"
        )
    return client.generic(method, path)


def test_the_table_has_every_route():
    assert set(all_routes(get_resolver().url_patterns)) == {route for route, _, _ in ROWS}


@pytest.mark.parametrize("who", sorted(ANYBODY | {"application"}))
def test_who_gets_in(who, application, submit):
    person = None
    if who in SIGNED_IN:
        person = make_person("someone", who.split()[-1], [application] if who == "limited admin" else None)
    holder = application if who == "application" else person
    with_key = Api(holder).client if holder else Client()
    wrong = []
    for route, method, allowed in ROWS:
        # A key opens no page, and a sign-in opens no API route.
        uses_key = route.startswith("api/") or who == "application"
        client = with_key if uses_key else signed_in(person) if person else Client()
        response = call(client, method, route, submit(UNSURE))
        refused = response.status_code in (401, 403) or "sign-in/?next" in response.get("Location", "")
        if refused == (who in allowed or "nobody" in allowed) or response.status_code in (405, 500):
            wrong.append((method, route, response.status_code))
    assert wrong == []


def test_a_limited_person_finds_no_other_applications_case_anywhere(submit):
    case = submit(UNSURE, user_query="Hidden question?", request_id="hidden-id")
    person = make_person("limited", "admin", [make_application("shop")])
    with_key = Api(person).client
    for route, method, allowed in ROWS:
        if "limited admin" in allowed:
            response = call(with_key if route.startswith("api/") else signed_in(person), method, route, case)
            assert "trace_id>" not in route or response.status_code == 404, route
            assert not re.search(rb"Hidden question|hidden-id|helpdesk", response.getvalue()), route


def test_an_expired_sign_in_sends_htmx_to_the_whole_sign_in_page(client, db):
    response = client.get(
        "/queue/", headers={"HX-Request": "true", "HX-Current-URL": "http://testserver/queue/?q=a"}
    )
    assert response["HX-Redirect"] == "/sign-in/?next=%2Fqueue%2F%3Fq%3Da"
