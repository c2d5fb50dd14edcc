import re
from datetime import timedelta

from django.test import Client

from reviews import clock
from reviews.models import AdminAction, ApiKey, Case, Person
from tests.support.fixtures import PASSWORD, make_application, make_person, signed_in, use_policy
from tests.support.judge import UNSURE


def shown_key(response):
    return re.search(r'value="(sf_[^"]+)"', response.content.decode())[1]


def call_with(key):
    return Client(headers={"Authorization": f"Bearer {key}"}).get("/api/v1/requests/none").status_code


def logged():
    return list(
        AdminAction.objects.filter(actor="person:admin").order_by("id").values_list("action", flat=True)
    )


def test_an_admin_adds_limits_and_deactivates_a_person(admin, application):
    pages = signed_in(admin)
    new = {"name": "night-shift", "role": "operator", "password": PASSWORD}
    assert "too short" in pages.post("/admin/people/", new | {"password": "abc"}).content.decode()
    page = pages.post("/admin/people/", new).url
    assert pages.post("/admin/people/", new | {"name": "Night-Shift"}).status_code == 422

    saved = {"action": "save", "role": "analyst", "is_active": "on", "applications": [application.pk]}
    assert "the limit is off" in pages.post(page, saved).content.decode()
    pages.post(page, saved | {"is_limited": "on"})
    person = Person.objects.get(username="night-shift")
    assert (person.role, person.is_limited, list(person.applications.all())) == (
        "analyst",
        True,
        [application],
    )

    theirs, key = signed_in(person), shown_key(pages.post(page, {"action": "key"}))
    assert call_with(key) == 403
    pages.post(page, {"action": "password", "password": "another-long-phrase"})
    assert theirs.get("/cases/").status_code == 302
    pages.post(page, {"action": "save", "role": "analyst"})
    assert call_with(key) == 401
    assert logged() == ["person.add", "person.change", "key.create", "person.password", "person.change"]


def test_the_last_admin_stays(admin):
    demotion = {"action": "save", "role": "operator", "is_active": "on"}
    assert signed_in(admin).post(f"/admin/people/{admin.pk}/", demotion).status_code == 422
    make_person("second", "admin")
    assert signed_in(admin).post(f"/admin/people/{admin.pk}/", demotion).status_code == 302


def test_a_key_is_shown_once_records_its_use_and_is_revoked(admin):
    pages = signed_in(admin)
    secret = shown_key(pages.post("/admin/applications/", {"name": "<b>shop</b>"}))
    listing = pages.get("/admin/applications/").content.decode()
    assert secret not in listing
    assert "<b>shop" not in listing
    assert call_with(secret) == 404
    key = ApiKey.objects.get()
    assert key.last_used_at

    assert pages.post(f"/admin/keys/{key.pk}/", {"requests_per_minute": "-1"}).status_code == 422
    pages.post(f"/admin/keys/{key.pk}/", {"requests_per_minute": "60"})
    assert ApiKey.objects.get().requests_per_minute == 60
    pages.post(f"/admin/keys/{key.pk}/", {"action": "revoke"})
    assert call_with(secret) == 401
    assert logged() == ["application.add", "key.create", "key.limit", "key.revoke"]
    assert "key.revoke" in pages.get("/admin/log/").content.decode()


def test_a_limited_admin_cannot_widen_their_own_reach(api):
    limited = make_person("limited", "admin", [make_application("shop")])
    pages = signed_in(limited)
    assert "helpdesk" not in pages.get("/admin/applications/").content.decode()
    assert pages.post("/admin/applications/", {"name": "helpdesk"}).status_code == 403
    assert pages.post(f"/admin/keys/{ApiKey.objects.get().pk}/", {"action": "revoke"}).status_code == 404
    assert pages.post(f"/admin/people/{limited.pk}/", {"action": "save", "role": "admin"}).status_code == 403


def test_manual_holds_are_listed_by_age_and_closed_with_a_note(admin, submit):
    submit(UNSURE, user_query="Timed?")
    use_policy(hold="manual")
    submit(UNSURE, user_query="Newer?")
    with clock.fixed_at(clock.now() - timedelta(days=3)):
        older = submit(UNSURE, user_query="Older?")
    pages = signed_in(admin)
    assert re.findall(r"(?:Timed|Newer|Older)\?", pages.get("/admin/holds/").content.decode()) == [
        "Older?",
        "Newer?",
    ]
    pages.post("/admin/holds/", {"case": older.trace_id, "note": " "})
    assert Case.objects.get(pk=older.pk).state == "HELD"
    pages.post("/admin/holds/", {"case": older.trace_id, "note": "Answered by phone"})
    assert Case.objects.get(pk=older.pk).terminal_reason == "manual_close"
    assert logged() == ["case.close"]


def test_people_change_their_own_password(operator):
    pages = signed_in(operator)
    assert pages.post("/account/", {"current": "wrong", "password": "another-long-phrase"}).status_code == 422
    assert (
        pages.post(
            "/account/", {"current": PASSWORD, "password": "another-long-phrase"}, follow=True
        ).status_code
        == 200
    )
    operator.refresh_from_db()
    assert operator.check_password("another-long-phrase")
