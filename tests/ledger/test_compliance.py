from datetime import timedelta

import pytest
from django.db import connection

from reviews import clock
from reviews.compliance import verifications
from reviews.compliance.checks import run_checks
from reviews.compliance.retention import retention_days
from reviews.compliance.verifications import latest_report, running_report, verify_daily
from reviews.db import schema
from reviews.ledger import verify
from reviews.ledger.seal import seal_pending
from reviews.lifecycle.expire import sweep_deadlines
from reviews.models import AdminAction
from reviews.models.checkpoints import Verification
from tests.support.fixtures import make_person, signed_in, use_policy
from tests.support.judge import OFF_TOPIC, UNSURE

PAGE = "/admin/compliance/"


def checks_that(status, **options):
    found = {check.name: check for check in run_checks(latest_report(), **options) if check.status == status}
    assert status != "fail" or all(check.mend for check in found.values())
    return found


@pytest.fixture
def healthy(submit):
    case = submit(UNSURE, request_id="target")
    sweep_deadlines()
    seal_pending()
    assert len(checks_that("pass")) == 11
    return case


def test_a_workspace_that_was_never_served_does_not_fail(submit):
    submit()
    with clock.fixed_at(clock.now() + timedelta(hours=1)):
        assert checks_that("fail") == {}
        assert checks_that("waiting").keys() == {"sweep", "sealing"}
        assert checks_that("fail", is_serving=True).keys() == {"sweep", "sealing"}


def test_a_stopped_beat_fails_the_sweep_the_deadlines_and_the_seal(healthy, submit):
    submit(OFF_TOPIC)
    with clock.fixed_at(clock.now() + timedelta(days=2)):
        failed = checks_that("fail")
        assert failed.keys() == {"sweep", "overdue", "sealing"} and "target" in failed["overdue"].found
        sweep_deadlines()
        seal_pending()
        assert checks_that("fail") == {}


def test_a_foreign_table_and_a_case_without_a_route_reason_are_named(healthy, sql):
    sql("CREATE TABLE orders (id integer)", "UPDATE reviews_case SET route_reason = 'none'")
    if connection.vendor == "postgresql":
        sql("CREATE SCHEMA shop", "CREATE TABLE shop.items (id integer)")
    failed = checks_that("fail")
    assert failed.keys() == {"route_reasons", "own_database", "ledger"}
    assert "orders" in failed["own_database"].found and "target" in failed["route_reasons"].found
    assert ("shop.items" in failed["own_database"].found) == (connection.vendor == "postgresql")


def test_manual_holds_are_a_warning_and_a_policy_without_a_timeout_fails(healthy, tamper):
    version = use_policy(hold="manual")
    assert checks_that("warning").keys() == {"timeouts"}
    tamper(f"UPDATE reviews_policyversion SET text = '' WHERE id = {version.pk}")
    assert "hold.timeout" in checks_that("fail")["timeouts"].found


def test_the_page_restores_triggers_and_names_an_altered_case(healthy, admin, sql):
    client = signed_in(admin)
    assert "No check fails" in client.get(PAGE).text
    sql()
    schema.drop_triggers(connection)
    sql("UPDATE reviews_event SET actor = '<b>' WHERE seq = 2")
    assert "2 of 11 checks fail" in client.get(PAGE).text
    shown = client.post(f"{PAGE}triggers/", follow=True).text
    assert "1 of 11 checks fails" in shown and f'/cases/{healthy.trace_id}/">target</a>' in shown
    assert "guard_reviews_event_update" in AdminAction.objects.get(action="triggers.restore").detail


def test_a_damaged_key_fails_the_page_without_breaking_it(healthy, admin, settings):
    settings.SIGNING_KEY_FILE.write_text("damaged")
    assert "is not an unencrypted Ed25519" in signed_in(admin).get(PAGE).text


def test_a_large_ledger_is_verified_in_turns_daily_and_on_request(
    healthy, submit, admin, tamper, monkeypatch
):
    monkeypatch.setattr(verifications, "_CHECKED_ON_THE_SPOT", 0)
    monkeypatch.setattr(verify, "WINDOW", 1)
    submit()
    assert checks_that("waiting").keys() == {"ledger"}
    verify_daily(seconds=0)
    client = signed_in(admin)
    assert "Verifying" in client.get(f"{PAGE}verify/", headers={"HX-Request": "true"}).text
    turns = 1
    while running_report():
        verify_daily(seconds=0)
        turns += 1
    assert turns > 2 and latest_report().progress.cases == 2
    verify_daily(seconds=1)
    assert Verification.objects.count() == 1 and checks_that("fail") == {}

    tamper(f"DELETE FROM reviews_eventtext WHERE case_id = {healthy.pk}")
    client.post(f"{PAGE}verify/")
    verify_daily(seconds=60)
    assert "removed without an erasure" in client.get(PAGE).text
    with clock.fixed_at(clock.now() + timedelta(hours=25)):
        verify_daily(seconds=60)
    assert Verification.objects.count() == 3


def test_a_retention_period_is_confirmed_with_its_count_before_it_applies(submit, admin):
    with clock.fixed_at(clock.now() - timedelta(days=40)):
        submit(OFF_TOPIC)
    client, path = signed_in(admin), f"{PAGE}retention/"
    assert client.post(path, {"days": 0}).status_code == 422
    assert "<strong>1 case</strong>" in client.post(path, {"days": 30}).text
    client.post(path, {"days": 3, "confirmed": 30})
    assert retention_days() is None
    client.post(path, {"days": 30, "confirmed": 30})
    assert retention_days() == 30 and "retention" in checks_that("warning")
    client.post(path, {"days": ""})
    assert retention_days() is None


def test_only_an_admin_of_the_whole_workspace_gets_in(healthy, application, operator, analyst, admin):
    for person in (operator, analyst, make_person("limited", "admin", [application])):
        client = signed_in(person)
        assert {client.get(PAGE + path).status_code for path in ("", "retention/", "checkpoint.json")} == {
            403
        }
        assert {client.post(PAGE + path).status_code for path in ("verify/", "triggers/", "retention/")} == {
            403
        }
    assert signed_in(admin).get(f"{PAGE}checkpoint.json").json()["leaves"]
