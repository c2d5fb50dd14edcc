"""Every route, for every role and membership. A new route fails here until it is in the table."""

import re
import uuid

import pytest
from django.test import Client
from django.urls import get_resolver

from reviews.models.policies import SpotCheck
from reviews.models.precedents import Precedent
from tests.support.fixtures import Api, make_application, make_person, signed_in, use_policy
from tests.support.judge import POINTS, UNSURE, VAGUE
from tests.support.queue import QUEUES, REUSE, make_member, review

ANYBODY = {"nobody", "operator", "analyst", "admin", "limited admin"}
SIGNED_IN = ANYBODY - {"nobody"}
REVIEWERS = {"operator", "admin", "limited admin"}
ANALYSTS = {"analyst", "admin", "limited admin"}
ADMINS = {"admin", "limited admin"}
FULL_ADMIN = {"admin"}
APPLICATION = {"application"}

CASE, CHECK, PRECEDENT, PK = "<uuid:trace_id>", "<uuid:check_id>", "<int:precedent_id>", "<int:pk>"
EDITS = "redraw/ add/ remove/<int:number>/ quote/<int:number>/ unquote/<int:number>/ same/<int:number>/"

# Who gets in, the methods, a prefix, and the routes under it. A dot is the prefix itself.
TABLE = [
    (ANYBODY, "GET", "", "healthz readyz sign-in/"),
    (ANYBODY, "POST", "", "sign-out/"),
    ({"analyst", "admin"}, "GET", "", "metrics"),
    (SIGNED_IN, "GET", "", ". account/ team/ manual/<path:name>"),
    (REVIEWERS, "GET POST", "", "submit/ notices/ imports/ imports/<uuid:upload_id>/"),
    (REVIEWERS, "GET", "", "imports/<uuid:upload_id>/bad-rows.csv"),
    (REVIEWERS, "GET", "queue/", f". {CASE}/findings/"),
    (REVIEWERS, "POST", "queue/", "next/ bulk/"),
    (REVIEWERS, "GET POST", "queue/", f"{CASE}/"),
    (REVIEWERS, "POST", f"queue/{CASE}/", f"submit/ ask/ decline/ comment/ preview/ lease/ {EDITS}"),
    (REVIEWERS, "POST", f"queue/{CASE}/", "skip/ release/ hand/ move/"),
    (ADMINS, "POST", f"queue/{CASE}/", "close/"),
    (REVIEWERS, "POST", f"queue/{CASE}/findings/", f"submit/ {EDITS}"),
    (REVIEWERS, "GET POST", "spot-checks/", f". {CHECK}/"),
    (REVIEWERS, "POST", f"spot-checks/{CHECK}/findings/", f"submit/ {EDITS}"),
    (SIGNED_IN, "GET", "precedents/", f". export.csv kept-passages.jsonl {PRECEDENT}/"),
    (REVIEWERS, "POST", f"precedents/{PRECEDENT}/", "renew/ retire/"),
    (ADMINS, "POST", f"precedents/{PRECEDENT}/", "close-allows/"),
    (SIGNED_IN, "GET", "cases/", f". count/ first/ {CASE}/ {CASE}/events/ {CASE}/events/<int:seq>/"),
    (ANALYSTS, "GET", "cases/", "export/<slug:name>/"),
    (ADMINS, "GET", f"cases/{CASE}/", "bundle.json"),
    (ADMINS, "POST", f"cases/{CASE}/", "close/ erase/ legal-hold/"),
    (ANALYSTS, "GET", "", "analytics/ analytics/<slug:key>.csv error-rates/ error-rates/labels.jsonl"),
    (ANALYSTS, "GET POST", "", "compare/"),
    (SIGNED_IN, "GET", "gaps/", f". export.csv {CASE}/"),
    (REVIEWERS, "POST", "gaps/", f"{CASE}/"),
    (SIGNED_IN, "GET", "sources/", ". export.csv one/"),
    (ADMINS, "GET POST", "sources/", "withdraw/"),
    (ADMINS, "GET", "sources/withdrawals/", f". {PK}/ {PK}/answered.csv"),
    (ADMINS, "POST", "sources/withdrawals/", f"{PK}/undo/"),
    (ADMINS, "GET POST", "admin/", "applications/ holds/"),
    (ADMINS, "POST", "admin/", f"keys/{PK}/"),
    (FULL_ADMIN, "POST", "admin/", f"applications/{PK}/"),
    (ADMINS, "GET POST", "admin/webhooks/", f". {PK}/ reminders/"),
    (ADMINS, "POST", "admin/webhooks/", f"{PK}/act/ {PK}/resend/<int:delivery_id>/ reminders/{PK}/"),
    (FULL_ADMIN, "GET POST", "admin/", f"people/ people/{PK}/ compliance/verify/ compliance/retention/"),
    (FULL_ADMIN, "GET", "admin/", "log/ compliance/ compliance/checkpoint.json"),
    (FULL_ADMIN, "POST", "admin/", "compliance/triggers/"),
    (ADMINS, "GET", "admin/", "compliance/public-key.txt"),
    (FULL_ADMIN, "GET", "policy/", f". v{PK}/ replays/{PK}/ rollout/ calibration/"),
    (FULL_ADMIN, "GET POST", f"policy/v{PK}/", "edit/ settings/"),
    (FULL_ADMIN, "POST", f"policy/v{PK}/", "activate/ replay/ shadow/ calibrate/ try-judge/"),
    (FULL_ADMIN, "POST", "policy/replays/", f"without-precedents/ {PK}/cancel/ {PK}/sample/"),
    (FULL_ADMIN, "POST", f"policy/rollout/{PK}/", "canary/ promote/ end/"),
    (ANYBODY | APPLICATION, "GET", "api/v1/", ". openapi.json docs schemas/<name>.json"),
    (APPLICATION, "POST", "api/v1/", "requests previews"),
    (APPLICATION, "GET", "api/v1/requests/", "<request_id> <request_id>/trace"),
    (APPLICATION, "POST", "api/v1/requests/<request_id>/", "observations consume answer receipt"),
    (APPLICATION, "POST", "api/v1/requests/<request_id>/", "withdraw feedback"),
    (REVIEWERS, "POST", "api/v1/queue/", "next"),
    (REVIEWERS, "POST", "api/v1/queue/<trace_id>/", "observations decline release move findings"),
    (ADMINS, "POST", "api/v1/", "queue/<trace_id>/close passages/withdraw"),
    (SIGNED_IN, "GET", "api/v1/", "precedents"),
    (REVIEWERS, "POST", "api/v1/", "precedents/<precedent_id>/retire"),
]
ROWS = [
    (prefix + route.removeprefix("."), method, allowed)
    for allowed, methods, prefix, routes in TABLE
    for route in routes.split()
    for method in methods.split()
]
NAMES_A_CASE = re.compile("trace_id>|check_id>|precedent_id>")
SECRETS = re.compile(rb"grievance", re.I)
# These show a member the private cases, which proves that the search for them would find a leak.
LISTS = {
    "operator": {"queue/", "spot-checks/"},
    "analyst": {"cases/export/<slug:name>/"},
    "both": {"cases/", "gaps/", "gaps/export.csv", "sources/", "sources/export.csv", "api/v1/precedents"}
    | {"precedents/", "precedents/export.csv", "precedents/kept-passages.jsonl"},
}


def all_routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from all_routes(pattern.url_patterns, route) if hasattr(pattern, "url_patterns") else [route]


def call(client, method, route, case, **ids):
    values = {"trace_id": case.trace_id, "request_id": case.request_id, "name": "csv", "key": "judgments"}
    values |= {"seq": 1, "number": 1, "upload_id": uuid.uuid4(), "check_id": uuid.uuid4(), **ids}
    path = "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(values.get(name[1], 999_999)), route)
    if method == "POST" and route.startswith("api/"):
        body = {"note": "Why."} if NAMES_A_CASE.search(route) else {}
        return client.post(path, body, content_type="application/json")
    return client.generic(method, path)


def test_the_table_has_every_route():
    assert set(all_routes(get_resolver().url_patterns)) == {route for route, _, _ in ROWS}


@pytest.mark.parametrize("who", sorted(ANYBODY | APPLICATION))
def test_who_gets_in(who, application, submit):
    person = None
    if who in SIGNED_IN:
        person = make_person("someone", who.split()[-1], [application] if who == "limited admin" else None)
    holder = application if who == "application" else person
    with_key = Api(holder).client if holder else Client()
    held, gap, wrong = submit(UNSURE), submit(VAGUE), []
    for route, method, allowed in ROWS:
        # A key opens no page, and a sign-in opens no API route.
        uses_key = route.startswith("api/") or who == "application"
        client = with_key if uses_key else signed_in(person) if person else Client()
        response = call(client, method, route, gap if route.startswith("gaps/") else held)
        refused = response.status_code in (401, 403) or "sign-in/?next" in response.get("Location", "")
        if refused == (who in allowed or "nobody" in allowed) or response.status_code in (405, 500):
            wrong.append((method, route, response.status_code))
    assert wrong == []


@pytest.fixture
def visit_private_cases(submit, api, admin):
    """A held case, a disputed gap and a precedent in a private queue, and a visit to every route."""
    use_policy(REUSE + QUEUES)

    def private(name, text):
        passage = {"text": f"Grievance: {text}", "source": "grievances.pdf"}
        return submit(
            passage, request_id=f"grievance-{name}", user_query=f"Grievance {name}?", intent_hint="people"
        )

    held, gap = private("held", UNSURE), private("gap", VAGUE)
    added = [{"text": f"Grievance: {UNSURE}", "source": "grievances.pdf"}]
    review(private("read", POINTS), admin, evidence=added, verdicts={"E2": "ACCEPT"}, keep_evidence=True)
    api.post(f"/requests/{gap.request_id}/feedback", {"rating": "bad", "comment": "A grievance"})
    ids = {"check_id": SpotCheck.objects.get(case=gap).pk, "precedent_id": Precedent.objects.get().pk}

    def visit(person, who):
        with_key, responses = Api(person).client, {}
        # Reading comes first, since a member's POST changes the cases.
        for route, method, allowed in sorted(ROWS, key=lambda row: row[1]):
            if who in allowed:
                client = with_key if route.startswith("api/") else signed_in(person)
                case = gap if re.search("gaps/|findings", route) else held
                response = call(client, method, route, case, **ids)
                responses[method, route] = response.status_code, response.getvalue()
        return responses

    return visit


def leaks(responses, secrets):
    return [
        (method, route, status)
        for (method, route), (status, body) in responses.items()
        if secrets.search(body) or (NAMES_A_CASE.search(route) and status != 404)
    ]


@pytest.mark.parametrize("role", ["operator", "analyst"])
def test_someone_outside_a_private_queue_finds_its_cases_nowhere(visit_private_cases, role):
    assert leaks(visit_private_cases(make_member("outsider", role, "it"), role), SECRETS) == []


def test_a_limited_person_finds_no_other_applications_case_anywhere(visit_private_cases):
    person = make_person("limited", "admin", [make_application("shop")])
    assert (
        leaks(visit_private_cases(person, "limited admin"), re.compile(rb"(?i)grievance|helpdesk(?!</code>)"))
        == []
    )


@pytest.mark.parametrize(
    ("role", "queues"), [("operator", ["people"]), ("analyst", ["people"]), ("admin", [])]
)
def test_members_and_admins_reach_a_private_queues_cases(visit_private_cases, role, queues):
    responses = visit_private_cases(make_member("insider", role, *queues), role)
    missing = {
        route for (method, route), (status, _) in responses.items() if (method, status) == ("GET", 404)
    }
    assert list(filter(NAMES_A_CASE.search, missing)) == []
    showing = {route for (_, route), (_, body) in responses.items() if SECRETS.search(body)}
    assert (LISTS["both"] | LISTS.get(role, set())) - showing == set()


def test_an_expired_sign_in_sends_htmx_to_the_whole_sign_in_page(client, db):
    response = client.get(
        "/queue/", headers={"HX-Request": "true", "HX-Current-URL": "http://testserver/queue/?q=a"}
    )
    assert response["HX-Redirect"] == "/sign-in/?next=%2Fqueue%2F%3Fq%3Da"
