import json

import pytest
from django.test import Client

from gate import JudgeBusy
from reviews import clock
from reviews.models import ApiKey, Case, Event
from tests.support.fixtures import Api, use_policy
from tests.support.judge import ScriptedJudge
from tests.support.samples import request_body


def nested(depth):
    return {"a": nested(depth - 1)} if depth > 1 else {}


BAD_FIELDS = [
    ({"request_id": None}, "request_id"),
    ({"request_id": "-a"}, "request_id"),
    ({"request_id": "a\n"}, "request_id"),
    ({"request_id": "a" * 201}, "request_id"),
    ({"user_query": " \u200b\n"}, "user_query"),
    ({"user_query": "q" * 8001}, "user_query"),
    ({"route_reason": ["boundary_risk"]}, "route_reason"),
    ({"permission_to_answer": "true"}, "permission_to_answer"),
    ({"permission_to_answer": 1}, "permission_to_answer"),
    ({"judgment": "ALLOW"}, "judgment"),
    ({"on_hold": "allow"}, "on_hold"),
    ({"requester": {"roles": ["hr"]}}, "requester.roles"),
    ({"context_stub": nested(9)}, "context_stub"),
    ({"context_stub": {"a": "x" * 17_000}}, "context_stub"),
    ({"context_stub": {"a": float("nan")}}, "context_stub"),
    ({"evidence": "text"}, "evidence"),
    ({"evidence": ["x"] * 101}, "evidence"),
    ({"evidence": [7]}, "evidence[0]"),
    ({"evidence": ["x" * 50_001]}, "evidence[0].text"),
    ({"evidence": [{"source": "a.pdf"}]}, "evidence[0].text"),
    ({"evidence": [{"text": "x", "allow_answer": False}]}, "evidence[0].allow_answer"),
    ({"evidence": [{"text": "x", "page_content": "y"}]}, "evidence[0].page_content"),
    ({"evidence": [{"text": "x", "confidence": float("inf")}]}, "evidence[0].confidence"),
    ({"evidence": [{"text": "x", "confidence": 10**400}]}, "evidence[0].confidence"),
    (
        {"evidence": [{"text": "x", "permission_expires": "0001-01-01T00:00+14:00"}]},
        "evidence[0].permission_expires",
    ),
    (
        {"evidence": [{"text": "x", "chunk_id": "a"}, {"text": "y", "evidence_id": "a"}]},
        "evidence[1].evidence_id",
    ),
]


@pytest.mark.parametrize(("change", "field"), BAD_FIELDS, ids=[field for _, field in BAD_FIELDS])
def test_a_bad_field_is_named_and_nothing_is_stored(api, change, field):
    response = api.post("/requests", request_body() | change)
    assert (response.status_code, response["Content-Type"]) == (422, "application/problem+json")
    assert response.json()["field"] == field
    assert not Case.objects.exists()
    assert not Event.objects.exists()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"{", 400),
        (b"\xff\xfe\xfd", 400),
        (b"[" * 100_000, 400),
        (b'{"a": ' + b"9" * 5000 + b"}", 400),
        (b'{"permission_to_answer": false, "permission_to_answer": true}', 400),
        (b"[]", 422),
        (b"{" * (2 * 1024 * 1024 + 1), 413),
    ],
    ids=range(8),
)
def test_an_unreadable_body(api, body, status):
    response = api.post("/requests", body)
    assert (response.status_code, response.json()["status"]) == (status, status)


def test_nul_and_lone_surrogates_become_replacement_characters(api):
    dirty = "a\x00b\ud800"
    passage = {"text": f"{dirty} [answers]", "source": dirty, "metadata": {dirty: [dirty]}}
    api.submit(passage, request_id="a", user_query=dirty, intent_hint=dirty, context_stub=nested(8))
    stored = api.post("/requests/a/consume", {"action": "other"}).json()["evidence"][0]
    assert stored["metadata"] == {"a\ufffdb\ufffd": ["a\ufffdb\ufffd"]}


def test_the_policy_may_list_the_context_keys(api):
    use_policy('[context]\nallowed_keys = ["tenant"]')
    response = api.post("/requests", request_body(context_stub={"tenant": "a", "history": "b"}))
    assert (response.status_code, response.json()["field"]) == (422, "context_stub.history")


def test_wrong_routes_methods_and_parameters_are_problems_too(api):
    api.submit(request_id="a")
    paths = {"/nothing": 404, "/requests": 405, "/requests/%00": 404, "/requests/a?wait=nan": 422}
    for path, status in paths.items():
        response = api.get(path)
        assert (response.status_code, response["Content-Type"]) == (status, "application/problem+json"), path


def test_keys_are_stored_hashed_and_checked(api, operator):
    assert api.key not in json.dumps(list(ApiKey.objects.values()), default=str)
    for header in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Basic {api.key}"}):
        response = Client(headers=header).get("/api/v1/requests/a")
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert Api(operator).post("/requests", request_body()).status_code == 403
    ApiKey.objects.update(revoked_at=clock.now())
    assert api.get("/requests/a").status_code == 401


def test_overload_is_a_503_that_stores_nothing(api, monkeypatch):
    def busy(*arguments):
        raise JudgeBusy

    monkeypatch.setattr(ScriptedJudge, "read", busy)
    response = api.post("/requests", request_body())
    assert (response.status_code, response["Retry-After"]) == (503, "2")
    assert not Case.objects.exists()


def test_the_api_docs_need_no_other_host(client):
    page = client.get("/api/v1/docs").content.decode()
    assert "swagger-ui-bundle.js" in page
    assert "https://" not in page
    assert "/api/v1/requests/{request_id}/consume" in client.get("/api/v1/openapi.json").json()["paths"]
