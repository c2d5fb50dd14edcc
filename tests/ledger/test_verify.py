import json
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from django.apps import apps
from django.db import DatabaseError, connection, transaction

from reviews import clock
from reviews.ledger import verify
from reviews.ledger.bundle_format import check_bundle
from reviews.ledger.chain import hash_event
from reviews.ledger.seal import seal_pending
from reviews.ledger.signing import load_key, public_key_of
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.observe import review_case
from reviews.models import Case, Event, PendingSeal
from tests.support.fixtures import use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE

EDITS = {
    "event": ("UPDATE reviews_event SET actor = 'x' WHERE case_id = {id} AND seq = 3", "event 3 .* edited"),
    "event's data": (
        "UPDATE reviews_event SET data = 'x' WHERE case_id = {id} AND seq = 1",
        "event 1 .* edited",
    ),
    "middle event": ("DELETE FROM reviews_event WHERE case_id = {id} AND seq = 2", "event 2 was removed"),
    "last event": (
        "DELETE FROM reviews_event WHERE case_id = {id} AND seq = 6",
        "after event 5 were removed",
    ),
    "all events": ("DELETE FROM reviews_event WHERE case_id = {id}", "all its events"),
    "order": (
        "UPDATE reviews_event SET seq = 105 - seq WHERE case_id = {id} AND seq IN (2, 3);"
        "UPDATE reviews_event SET seq = seq - 100 WHERE case_id = {id} AND seq > 100",
        "reordered",
    ),
    "passage": (
        "UPDATE reviews_eventtext SET words = replace(words, 'ten', 'six') WHERE case_id = {id}",
        r"text of event 2 \(RETRIEVE\) was edited",
    ),
    "deleted text": ("DELETE FROM reviews_eventtext WHERE case_id = {id}", "removed without an erasure"),
    "pretended erasure": (
        "DELETE FROM reviews_eventtext WHERE case_id = {id};"
        "UPDATE reviews_case SET erased_at = created_at WHERE id = {id}",
        "removed without an erasure",
    ),
    "listed question": (
        "UPDATE reviews_casetext SET user_query = 'x' WHERE case_id = {id}",
        "question.* edited",
    ),
    "searched text": (
        "UPDATE reviews_casetext SET search_text = '' WHERE case_id = {id}",
        "question.* edited",
    ),
    "listing": ("DELETE FROM reviews_casetext WHERE case_id = {id}", "question.* removed"),
    "judgment": (
        "UPDATE reviews_case SET state = 'CLOSED', judgment = 'ALLOW' WHERE id = {id}",
        "judgment = ALLOW, but its events say STOP",
    ),
    "request_id": (
        "UPDATE reviews_case SET request_id = 'disguised' WHERE id = {id}",
        "request_id = disguised",
    ),
    "route": ("UPDATE reviews_case SET route_reason = 'operator_force' WHERE id = {id}", "route_reason"),
    "legal hold": ("UPDATE reviews_case SET legal_hold = true WHERE id = {id}", "legal_hold"),
    "intent": ("UPDATE reviews_case SET intent_hint = 'x' WHERE id = {id}", "intent_hint"),
}


@pytest.fixture
def case(submit):
    submit(request_id="before")
    case = submit(OFF_TOPIC, request_id="target")
    submit(UNSURE, request_id="after")
    return case


def removal(case, spared=()):
    tables = [m._meta.db_table for m in apps.get_models() if "case_id" in {f.column for f in m._meta.fields}]
    rows = [f"DELETE FROM {table} WHERE case_id = {case.pk}" for table in tables if table not in spared]
    return [*rows, f"DELETE FROM reviews_case WHERE id = {case.pk}"]


def assert_names_only_the_target(found, pattern):
    assert found and all(problem.startswith("case target of helpdesk: ") for problem in found)
    pytest.LineMatcher(found).re_match_lines([f".*{pattern}"])


def test_a_ledger_of_every_kind_of_case_verifies(submit, api, admin, problems, monkeypatch):
    monkeypatch.setattr(verify, "WINDOW", 2)
    assert problems() == []
    submit(request_id="spent", intent_hint="leave", standalone_query="Straße 育児休暇 😀?")
    api.post("/requests/spent/consume", {"action": "other"})
    api.post("/requests/spent/receipt", {"text": "Ninety days."})
    submit("[crash]")
    submit(permission_to_answer=False)
    seal_pending()
    review_case(case=submit(UNSURE), person=admin, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    decline_case(case=submit(UNSURE), person=admin, note="No.")
    close_case(case=submit(UNSURE), person=admin, note="Stale.")
    use_policy("[answer]\nproof_packet = true")
    submit(ANSWERS, request_id="failed")
    api.post("/requests/failed/consume", {"action": "generate_answer"})
    assert api.post("/requests/failed/answer", {"fail_reason": "TIMEOUT"}).json()["judgment"] == "STOP"
    with clock.fixed_at(clock.now() + timedelta(days=2)):
        assert sweep_deadlines() == 2
    assert problems() == []
    seal_pending()
    verifier = verify.Verifier()
    assert list(verifier.problems()) == []
    assert (verifier.progress.cases, verifier.progress.events) == (7, Event.objects.count())


@pytest.mark.parametrize("is_sealed", [True, False])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_found_and_its_case_named(case, tamper, problems, edit, is_sealed):
    if is_sealed:
        seal_pending()
    statements, pattern = EDITS[edit]
    tamper(*statements.format(id=case.pk).split(";"))
    assert_names_only_the_target(problems(), pattern)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE reviews_case SET trace_id = 'x' WHERE id = {}",
        "UPDATE reviews_event SET at = '2026-13-45 00:00:00' WHERE case_id = {}",
        "UPDATE reviews_event SET data = x'ff' WHERE case_id = {}",
        "UPDATE reviews_eventtext SET words = x'ff' WHERE case_id = {}",
    ],
)
def test_a_value_of_the_wrong_type_is_a_problem_and_no_crash(case, tamper, problems, statement):
    seal_pending()
    if connection.vendor == "postgresql":
        with pytest.raises(DatabaseError), transaction.atomic():
            tamper(statement.format(case.pk).replace("x'ff'", "NULL"))
        return
    tamper(statement.format(case.pk))
    assert {problem.split()[1].strip(":") for problem in problems() if problem.startswith("case")} == {
        "target"
    }


def test_a_case_removed_from_every_table_is_named(case, tamper, problems):
    seal_pending()
    tamper(*removal(case))
    assert_names_only_the_target(problems(), "it was removed, though checkpoint 1 sealed it")


@pytest.mark.parametrize("spared", ["reviews_pendingseal", "reviews_event"])
def test_a_case_removed_before_its_seal_is_named_by_what_is_left(case, tamper, sql, problems, spared):
    if connection.vendor == "postgresql":
        sql("SET LOCAL session_replication_role = replica")  # switches foreign keys off
    tamper(*removal(case, [spared]))
    assert [problem.split()[1].strip(":") for problem in problems()] == ["target"]
    seal_pending()
    assert [problem.split()[1].strip(":") for problem in problems()] == ["target"]
    tamper(*removal(case))


def rewrite(case, tamper):
    """Change who acted, and hash the chain again so that it agrees with itself."""
    previous = ""
    for event in Event.objects.filter(case=case).order_by("seq"):
        parts = {name: getattr(event, name) for name in ("seq", "name", "at", "data", "words_digest")}
        previous = hash_event(previous=previous, trace_id=str(case.trace_id), actor="forged", **parts)
        tamper(f"UPDATE reviews_event SET actor = 'forged', hash = '{previous}' WHERE id = {event.pk}")
    Case.objects.filter(pk=case.pk).update(head_hash=previous)


def test_a_chain_hashed_again_is_found_by_its_checkpoint(case, tamper, problems):
    seal_pending()
    rewrite(case, tamper)
    assert_names_only_the_target(problems(), "not those that checkpoint 1 sealed")


def test_a_case_kept_out_of_every_checkpoint_is_found(case, sql, problems):
    PendingSeal.objects.filter(case=case).delete()
    seal_pending()
    assert_names_only_the_target(problems(), "neither sealed nor waiting")
    sql(f"INSERT INTO reviews_sealedcase (case_id, seq, checkpoint) VALUES ({case.pk}, 6, 1)")
    assert_names_only_the_target(problems(), "checkpoint 1 should seal it")


def test_an_edited_policy_is_found_whether_or_not_a_case_used_it(case, tamper, problems):
    edit = "UPDATE reviews_policyversion SET text = text || '#' WHERE id = {}"
    unused = use_policy(hold="1h")
    tamper(edit.format(case.policy_version_id))
    assert len(found := problems()) == 3 and all("not the one that it was judged under" in p for p in found)
    seal_pending()
    tamper(edit.format(unused.pk))
    assert f"policy {unused.label}: it was edited after checkpoint 1 sealed it" in problems()


@pytest.fixture
def last_of_three(submit):
    for name in ("first", "second", "target"):
        case = submit(request_id=name)
        seal_pending()
    return case


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("DELETE FROM reviews_checkpoint WHERE number = 2", "checkpoint 2: it was removed"),
        ("DELETE FROM reviews_checkpoint WHERE number = 3", "checkpoint 3: it was removed"),
        ("UPDATE reviews_checkpoint SET leaves = '' WHERE number = 2", "checkpoint 2: it was edited"),
        ("UPDATE reviews_checkpoint SET statement = '[]' WHERE number = 2", "checkpoint 2: it was edited"),
        ("UPDATE reviews_checkpoint SET signature = 'zz' WHERE number = 2", "checkpoint 2: it was edited"),
        (
            "UPDATE reviews_checkpoint SET number = 9000000000 WHERE number = 3",
            "checkpoint 3: it was removed",
        ),
    ],
)
def test_an_altered_checkpoint_is_found_with_no_copies(
    last_of_three, tamper, problems, settings, statement, expected
):
    shutil.rmtree(settings.CHECKPOINT_FOLDER)
    tamper(statement)
    assert problems()[0].startswith(expected)


def test_copies_name_a_case_that_was_removed_with_its_checkpoint(last_of_three, submit, tamper, problems):
    tamper(*removal(last_of_three), "DELETE FROM reviews_checkpoint WHERE number = 3")
    named = "case target of helpdesk: it was removed, though checkpoint 3 sealed it"
    assert problems() == ["checkpoint 3: it has a copy, but is gone from the database", named]
    submit()
    seal_pending()
    assert problems() == ["checkpoint 3: it differs from its copy", named]


@pytest.mark.server
def test_the_commands_on_a_real_workspace(site, tmp_path):
    site.use_policy()
    assert "never been served" in site.run("doctor").stdout
    rows = json.dumps({"request_id": "hr-0042", "user_query": "How long is leave?", "evidence": [ANSWERS]})
    site.run("import", "-", "--app", "helpdesk", "--permit", stdin=rows)
    assert "The ledger verifies (cases: 1," in site.run("verify").stdout
    assert "holds no copies" in site.run("verify", "--checkpoints", tmp_path, expect=2).stderr
    bundle = site.run("bundle", "hr-0042", "--app", "helpdesk").stdout
    key = public_key_of(load_key(site.home / "signing_key.pem"))
    assert check_bundle(bundle.encode(), [key]).faults == []
    with closing(sqlite3.connect(site.home / "stopfirst.sqlite3")) as database:
        database.executescript("DROP TRIGGER guard_reviews_event_update; UPDATE reviews_event SET at = 'x'")
    assert "case hr-0042 of helpdesk: event 1" in site.run("verify", expect=1).stdout
    report = json.loads(site.run("doctor", "--json", expect=1).stdout)
    assert [check["name"] for check in report["checks"] if check["status"] == "fail"] == [
        "triggers",
        "ledger",
    ]
