"""Real processes: gunicorn with PostgreSQL and Redis, and the embedded server where the same is promised."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import httpx
import psycopg
import pytest

from tests.support.judge import ANSWERS, UNSURE
from tests.support.programs import Redis, family_of, is_listening, wait_until
from tests.support.samples import request_body
from tests.support.server import Site

pytestmark = pytest.mark.server

TOKEN = "a-token-for-the-scraper"


def open_wait(site, key, request_id):
    waiter = HTTPConnection("127.0.0.1", site.port, timeout=70)
    waiter.request(
        "GET", f"/api/v1/requests/{request_id}?wait=60", headers={"Authorization": f"Bearer {key}"}
    )
    return waiter


def state_from(waiter):
    try:
        return json.load(waiter.getresponse())["state"]
    finally:
        waiter.close()


@pytest.fixture(scope="module")
def scaled(postgres, tmp_path_factory):
    """Two gunicorn processes, with no worker and no beat. Redis is down throughout."""
    settings = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": Redis().url, "WEB_PROCESSES": 2}
    with Site(tmp_path_factory.mktemp("home"), METRICS_TOKEN=TOKEN, **settings) as site:
        site.use_policy()
        site.api_key, site.server = site.key(), site.serve()
        yield site


@pytest.fixture
def embedded(site):
    site.use_policy()
    site.api_key, site.server = site.key(), site.serve()
    return site


def test_latency_and_rate_limits_add_up_across_processes(scaled):
    wait_until(lambda: len(family_of(scaled.server.pid)) == 3, "two gunicorn processes")
    key = scaled.key("limited")
    with psycopg.connect(scaled.env["STOPFIRST_DATABASE_URL"]) as database:
        database.execute("UPDATE reviews_apikey SET requests_per_minute = 25 WHERE name = 'limited'")

    def call(_):
        with scaled.api(key) as api:
            return api.get("/requests/none/trace").status_code

    def timed():
        text = httpx.get(
            f"{scaled.url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False
        ).text
        return re.findall(r'duration_seconds_count\{.*/trace"\} (\d+)', text)

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(call, range(40))) == [404] * 25 + [429] * 15
    wait_until(lambda: timed() == ["40"], "every process to store its counts")


def test_gunicorn_reads_a_chunked_body_and_refuses_a_huge_one(scaled):
    api, body = scaled.api(scaled.api_key), json.dumps(request_body(ANSWERS)).encode()
    reply = api.post("/requests", content=iter([body[:20], body[20:]]))
    assert (reply.status_code, reply.headers["Server"]) == (201, "gunicorn")
    assert api.post("/requests", content=b" " * 3_000_000).status_code == 413


def test_a_restart_of_the_database_between_requests_goes_unnoticed(scaled, postgres):
    api = scaled.api(scaled.api_key)
    postgres.stop("fast")
    refused = api.post("/requests", json=request_body())
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
    assert httpx.get(f"{scaled.url}/healthz", trust_env=False).status_code == 200
    assert httpx.get(f"{scaled.url}/readyz", trust_env=False).json()["checks"]["database"] is False
    postgres.start()
    wait_until(lambda: api.post("/requests", json=request_body()).status_code == 201, "the pool to reconnect")
    postgres.stop("fast")
    postgres.start()
    assert api.post("/requests", json=request_body()).status_code == 201


@pytest.mark.parametrize("set_up", ["embedded", "scaled"])
def test_hundreds_of_waiters_starve_nobody_and_none_gives_up_early(request, set_up):
    site = request.getfixturevalue(set_up)
    api = site.api(site.api_key)
    for request_id in ("first", "second", "stays"):
        api.post("/requests", json=request_body(UNSURE, request_id=request_id))
    waiters = {
        name: [open_wait(site, site.api_key, name) for _ in range(125)] for name in ("first", "second")
    }
    last = open_wait(site, site.api_key, "stays")
    assert {api.post("/requests", json=request_body(ANSWERS)).status_code for _ in range(10)} == {201}

    api.post("/requests/first/withdraw")
    assert {state_from(waiter) for waiter in waiters["first"]} == {"CLOSED"}
    api.post("/requests/second/observations", json={"cycle": 1, "evidence": [ANSWERS]})
    assert {state_from(waiter) for waiter in waiters["second"]} == {"ALLOWED"}

    site.server.terminate()
    assert state_from(last) == "HELD"
    assert site.server.wait(30) == 0


def test_a_workspace_moves_to_postgres_and_carries_on(site, postgres, redis):
    site.use_policy()
    api, server = site.api(), site.serve()
    held = api.post("/requests", json=request_body(UNSURE, request_id="held", user_query="Tab\t, \\N and é?"))
    api.post("/requests", json=request_body(ANSWERS, request_id="spent"))
    api.post("/requests/spent/consume", json={"action": "other"})
    wait_until(lambda: any(site.home.glob("checkpoints/*")), "a checkpoint")
    trace, embedded_env = api.get("/requests/held/trace").json(), dict(site.env)

    site.env["STOPFIRST_DATABASE_URL"] = postgres.new_database()
    assert "Stop it first" in site.run("move-to-postgres", expect=2).stderr
    server.terminate()
    server.wait()
    assert "Moved 2 cases" in site.run("move-to-postgres").stdout

    server = site.run_everything(redis)
    assert api.get("/requests/held").json() == held.json()
    assert api.get("/requests/held/trace").json() == trace
    assert api.post("/requests/spent/consume", json={"action": "other"}).status_code == 409
    assert api.post("/requests", json=request_body()).status_code == 201
    assert "cases: 3" in site.run("verify").stdout
    with (
        psycopg.connect(site.env["STOPFIRST_DATABASE_URL"]) as database,
        pytest.raises(psycopg.IntegrityError),
    ):
        database.execute("DELETE FROM reviews_event")

    server.kill()
    wait_until(lambda: not is_listening(site.port), "orphaned gunicorn processes to free the port")
    marker = site.home / "moved-to-postgres"
    site.env, moved_env = embedded_env, site.env
    assert "has moved to PostgreSQL" in site.run("verify", expect=2).stderr
    marker.unlink()
    site.env = moved_env
    assert "already holds a workspace" in site.run("move-to-postgres", expect=2).stderr
