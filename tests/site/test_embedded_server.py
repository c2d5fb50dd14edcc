"""One real process: waitress, with Celery's workers and beat as threads."""

import stat
import time
from datetime import datetime

import httpx
import pytest

from tests.support.judge import ANSWERS, UNSURE
from tests.support.programs import wait_until
from tests.support.samples import request_body

pytestmark = pytest.mark.server


def test_beat_expires_holds_while_running_and_after_a_restart(site):
    site.use_policy(hold="2s")
    api, server = site.api(), site.serve()
    held = api.post("/requests", json=request_body(UNSURE, request_id="watched")).json()
    expired = api.get("/requests/watched?wait=30").json()
    assert (expired["state"], expired["terminal_reason"]) == ("HOLD_EXPIRED", "timeout")
    assert expired["closed_at"] == held["expires_at"]
    assert [e["data"]["actor"] for e in api.get("/requests/watched/trace").json()["events"]][
        -2
    ] == "system:beat"

    held = api.post("/requests", json=request_body(UNSURE, request_id="asleep")).json()
    server.kill()
    server.wait()
    time.sleep(max(datetime.fromisoformat(held["expires_at"]).timestamp() - time.time(), 0))
    site.serve()
    assert api.get("/requests/asleep").json()["state"] == "HOLD_EXPIRED"


def test_a_running_server_is_ready_follows_the_policy_and_stops_cleanly(site):
    site.env |= {"DJANGO_SETTINGS_MODULE": "guarded.settings", "CELERY_BROKER_URL": "unknown://"}
    site.use_policy()
    api, server = site.api(), site.serve()
    with httpx.Client(base_url=site.url, trust_env=False) as web:
        assert web.get("/healthz").status_code == 200
        wait_until(lambda: web.get("/readyz").status_code == 200, "readiness")
        assert web.get("/static/css/tokens.css").status_code == 200
        assert "Traceback" not in web.get("/nothing-here").text

    assert api.post("/requests", json=request_body(ANSWERS)).json()["judgment"] == "ALLOW"
    site.use_policy("[evidence]\nmin_accepted = 2")
    assert (
        api.post("/requests", json=request_body(ANSWERS)).json()["reason_code"]
        == "HOLD.INSUFFICIENT_EVIDENCE"
    )

    assert stat.S_IMODE((site.home / "secret_key").stat().st_mode) == 0o600
    assert "can't listen" in site.run("serve", "--bind", f"127.0.0.1:{site.port}", expect=2).stderr
    server.terminate()
    assert server.wait(30) == 0
