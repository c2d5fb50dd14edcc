"""Writes the folder `workspace` with the code of release 4f8b7e1, and records what that release said of it.

    git worktree add ../release 4f8b7e1
    python tests/release/make_workspace.py ../release

Its imports are the release's, so it does not run on today's code. The keys open only this sample workspace.
"""

import gzip
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import django
from signing_key import write_signing_key

RELEASE = Path(sys.argv[1]).resolve()
OUT = Path(__file__).parent / "workspace"
HOME = Path(tempfile.mkdtemp())

sys.path.insert(0, str(RELEASE))
os.environ.update(
    STOPFIRST_HOME=str(HOME),
    STOPFIRST_ALLOWED_HOSTS="testserver",
    DJANGO_SETTINGS_MODULE="stopfirst_site.settings",
)
write_signing_key(HOME)
django.setup()

from django.test import Client  # noqa: E402

from reviews import clock  # noqa: E402
from reviews.ledger.seal import seal_pending  # noqa: E402
from reviews.lifecycle.erase import erase_case, place_legal_hold  # noqa: E402
from reviews.lifecycle.expire import sweep_deadlines  # noqa: E402
from reviews.models import Case, Person  # noqa: E402

# Open cases must stay open for as long as these tests run, so their deadlines are the longest there are.
POLICY = """\
[judge]
kind = "lexical"
[hold]
timeout = "manual"
by_route = { experiment_only = "1h" }
[allow]
timeout = "3650d"
[thresholds]
accept = 0.9
[review]
spot_check_share = 1
reviewers = 1
[answer]
proof_packet = true
[[rules]]
code = "REVIEW.BOARD_QUESTION"
explanation = "A person reads every question from the board."
when = [{ field = "context_stub.channel", equals = "board", optional = true }]
"""
QUESTION = "How many days of parental leave do employees get?"
ANSWERS = {"text": "Employees get 90 days of paid parental leave.", "source": "handbook.pdf"}
UNSURE = {"text": "Employees get 90 days of leave after a birth – Grüße, 休暇.", "source": "wiki/leave"}
RIVAL = {"text": "Employees get 60 days of paid parental leave.", "source": "old-handbook.pdf"}
OFF_TOPIC = "The car park closes at ten."
ACCEPT = {"cycle": 1, "verdicts": {"E1": "ACCEPT"}, "note": "It says so."}
KEYS = {}


def run(*arguments, stdin=None):
    command = [sys.executable, RELEASE / "manage.py", *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def call(who, path, body=None):
    client = Client(headers={"Authorization": f"Bearer {KEYS[who]}"})
    url = f"/api/v1{path}"
    reply = client.get(url) if body is None else client.post(url, body, content_type="application/json")
    assert reply.status_code < 300, reply.content
    return reply.json()


def request(request_id, *evidence, **fields):
    return {
        "request_id": request_id,
        "route_reason": "uncertainty_high",
        "permission_to_answer": True,
        "user_query": QUESTION,
        "requester": {"id": "u-7", "role": "staff"},
        "evidence": list(evidence),
    } | fields


def submit(*arguments, **fields):
    """Returns the path of the case's routes for reviewers."""
    return f"/queue/{call('helpdesk', '/requests', request(*arguments, **fields))['trace_id']}"


def set_up_accounts():
    KEYS["helpdesk"] = run("key", "create", "helpdesk").strip()
    for name, role in (("first", "operator"), ("second", "operator"), ("admin", "admin")):
        run("user", "add", name, "--role", role, "--password-stdin", stdin="correct-horse-battery")
        KEYS[name] = run("key", "create", name, "--user", name).strip()


def write_cases():
    run("policy", "activate", "-", stdin=POLICY)
    with clock.fixed_at(clock.now() - timedelta(hours=2)):
        submit("expired", UNSURE, route_reason="experiment_only")
    sweep_deadlines()
    submit("held", UNSURE, OFF_TOPIC, intent_hint="leave")
    submit("held-by-rule", ANSWERS, context_stub={"channel": "board"})
    submit("allowed", ANSWERS, OFF_TOPIC)
    submit("stopped", OFF_TOPIC)
    submit("conflict", ANSWERS, RIVAL)
    submit("forbidden", ANSWERS, permission_to_answer=False)
    for name in ("consumed", "answering", "answer-rejected"):
        submit(name, ANSWERS)
        action = "other" if name == "consumed" else "generate_answer"
        call("helpdesk", f"/requests/{name}/consume", {"action": action})
    call("helpdesk", "/requests/consumed/receipt", {"text": "You get 90 days.", "model": "sample"})
    call("helpdesk", "/requests/answer-rejected/answer", {"fail_reason": "TIMEOUT"})
    submit("added-to", UNSURE)
    call("helpdesk", "/requests/added-to/observations", {"cycle": 1, "evidence": [ANSWERS]})
    submit("withdrawn", UNSURE)
    call("helpdesk", "/requests/withdrawn/withdraw", {})
    call("first", f"{submit('reviewed', UNSURE)}/observations", ACCEPT)
    call("first", f"{submit('declined', UNSURE)}/decline", {"note": "Ask the People team."})
    call("admin", f"{submit('closed', ANSWERS)}/close", {"note": "Sent by mistake."})
    submit("erased", OFF_TOPIC, user_query="What is the salary of employee 4711?")
    admin = Person.objects.get(username="admin")
    erase_case(case=Case.objects.get(request_id="erased"), person=admin)
    place_legal_hold(case=Case.objects.get(request_id="declined"), person=admin, note="Under inquiry.")
    call("helpdesk", "/previews", request("previewed", UNSURE))
    seal_pending()
    run("policy", "activate", "-", stdin=POLICY.replace("reviewers = 1", "reviewers = 2"))
    call("first", f"{submit('second-reading', UNSURE)}/observations", ACCEPT)
    seal_pending()
    submit("unsealed", ANSWERS)


def record():
    names = list(Case.objects.order_by("pk").values_list("request_id", flat=True))
    stricter = POLICY + "[evidence]\nmin_accepted = 2\n"
    return {
        "keys": KEYS,
        "request": request("allowed", ANSWERS, OFF_TOPIC),
        "cases": {name: call("helpdesk", f"/requests/{name}") for name in names},
        "traces": {name: call("helpdesk", f"/requests/{name}/trace") for name in names},
        "exports": {name: run("export", "--format", name) for name in ("csv", "jsonl", "trace", "ajt")},
        "replays": [
            {"policy": text, "result": json.loads(run("policy", "replay", "-", "--json", stdin=text))}
            for text in (POLICY, stricter)
        ],
    }


def main():
    set_up_accounts()
    write_cases()
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    (OUT / "bundle.json").write_text(run("bundle", "reviewed", "--app", "helpdesk"))
    recorded = record()
    (OUT / "recorded.json.gz").write_bytes(gzip.compress(json.dumps(recorded, indent=1).encode()))
    with closing(sqlite3.connect(HOME / "stopfirst.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(HOME / "copy")])
    (OUT / "stopfirst.sqlite3.gz").write_bytes(gzip.compress((HOME / "copy").read_bytes()))
    shutil.copytree(HOME / "checkpoints", OUT / "checkpoints")
    print(run("verify"))
    for name, case in recorded["cases"].items():
        print(name, case["state"], case["reason_code"])
    shutil.rmtree(HOME)


if __name__ == "__main__":
    main()
