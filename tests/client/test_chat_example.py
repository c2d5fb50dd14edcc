"""The chat application of the manual, from a held question to the asker's feedback, over real webhooks."""

import re
import runpy
import threading

import httpx
import pytest

from gate.client import Client
from tests.client.samples import MEALS, MEALS_TEXT
from tests.support.programs import wait_until
from tests.support.server import ROOT

pytestmark = pytest.mark.server

ADD_ENDPOINT = """
from reviews.models import Application
from reviews.webhooks.endpoints import add_endpoint
chat = Application.objects.get(name="chat")
print(add_endpoint(application=chat, url={url!r}, actor="system:tests").secret)
"""


@pytest.fixture(scope="module")
def chat(running):
    example = runpy.run_path(str(ROOT / "docs" / "examples" / "chat_app.py"))
    with Client(running.url, running.key("chat")) as gate, example["make_server"](gate, "", port=0) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        added = running.run("shell", "-v", "0", "-c", ADD_ENDPOINT.format(url=f"{url}/webhook"))
        server.secret = added.stdout.strip()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with httpx.Client(base_url=url, follow_redirects=True, trust_env=False, timeout=60) as browser:
            yield browser, server.chat
        server.shutdown()


def ask_and_be_held(chat):
    browser, application = chat
    page = browser.post("/ask", data={"question": MEALS}).text
    case = application.gate.get(list(application.exchanges)[-1])
    assert case.state == "HELD" and case.user_message.split("'")[0] in page
    return case


def test_a_reviewers_reply_reaches_the_asker_as_text(chat, operator_api):
    case = ask_and_be_held(chat)
    declined = {"note": "Not ours.", "reply": "Please ask <Finance>."}
    operator_api.post(f"/queue/{case.trace_id}/decline", json=declined).raise_for_status()
    wait_until(lambda: "Please ask &lt;Finance&gt;." in chat[0].get("/").text, "the reply")


def test_a_late_answer_is_delivered_and_a_thumbs_down_goes_back(chat, operator_api):
    (browser, application), case = chat, ask_and_be_held(chat)
    added = {"cycle": case.cycle, "evidence": [MEALS_TEXT], "remember": False}
    operator_api.post(f"/queue/{case.trace_id}/observations", json=added).raise_for_status()
    wait_until(lambda: MEALS_TEXT in browser.get("/").text, "the late answer")
    request_id = re.findall(r"name=request_id value=([\w-]+)", browser.get("/").text)[-1]
    assert "Thank you" in browser.post("/rate", data={"request_id": request_id}).text
    assert application.gate.trace(case.request_id)[-1]["data"]["rating"] == "bad"


def test_an_unsigned_webhook_is_refused(chat):
    assert chat[0].post("/webhook", json={"type": "case.left_hold"}).status_code == 400
