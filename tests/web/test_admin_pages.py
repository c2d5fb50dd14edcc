import re
from datetime import timedelta

from django.test import Client

from reviews import clock
from reviews.models import AdminAction, ApiKey, Application, Case, Person
from reviews.web.admin.log import ACTIONS
from tests.support.fixtures import PASSWORD, make_application, make_person, signed_in, use_policy
from tests.support.judge import UNSURE
from tests.support.server import ROOT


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
    assert "Revoked a key of" in pages.get("/admin/log/").content.decode()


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


def hidden(response, name):
    return re.search(rf'name="{name}" value="([^"]*)"', response.text)[1]


def test_reactivation_revives_no_session_or_key_and_no_old_form_does_it(admin, operator):
    pages, path = signed_in(admin), f"/admin/people/{operator.pk}/"
    theirs, key = signed_in(operator), shown_key(pages.post(path, {"action": "key"}))
    form = {"action": "save", "role": "operator", "opened_as": hidden(pages.get(path), "opened_as")}
    pages.post(path, form)
    assert "Nothing was saved" in pages.post(path, form | {"is_active": "on"}, follow=True).text
    assert not Person.objects.get(pk=operator.pk).is_active
    pages.post(path, form | {"is_active": "on", "opened_as": hidden(pages.get(path), "opened_as")})
    operator.refresh_from_db()
    assert (theirs.get("/cases/").status_code, call_with(key)) == (302, 401)
    assert signed_in(operator).get("/cases/").status_code == 200


def test_a_keys_limit_is_not_saved_from_an_old_form(admin, api):
    path = f"/admin/keys/{ApiKey.objects.get().pk}/"
    for typed in ("60", ""):
        signed_in(admin).post(path, {"requests_per_minute": typed, "opened_as": ""})
    assert ApiKey.objects.get().requests_per_minute == 60


def test_sending_the_key_form_again_makes_no_second_key(admin):
    pages, path = signed_in(admin), "/admin/applications/"
    form = {"name": "billing", "form_token": hidden(pages.get(path), "form_token")}
    with clock.fixed_at(clock.now()):
        first = pages.post(path, form)
        assert shown_key(pages.post(path, form)) == shown_key(first)  # a double click
    with clock.fixed_at(clock.now() + timedelta(minutes=1)):
        reloaded = pages.post(path, form).text
    assert "already created the key" in reloaded and shown_key(first) not in reloaded
    assert ApiKey.objects.count() == 1
    pages.post(path, {"name": "Billing", "form_token": hidden(first, "form_token")})
    assert [key.application.name for key in ApiKey.objects.all()] == ["billing", "billing"]


def test_an_application_is_renamed_or_removed_until_it_has_a_case(admin, submit, application):
    submit(UNSURE)
    pages, typo = signed_in(admin), make_application("biling")
    pages.post("/admin/applications/", {"name": "biling"})
    path = f"/admin/applications/{typo.pk}/"
    assert "helpdesk already exists" in pages.post(path, {"name": "HelpDesk"}, follow=True).text
    pages.post(path, {"name": "billing"})
    assert ApiKey.objects.get().application.name == "billing"
    pages.post(path, {"action": "remove"})
    refused = pages.post(f"/admin/applications/{application.pk}/", {"action": "remove"}, follow=True)
    assert "has cases" in refused.text
    assert (Application.objects.get(), ApiKey.objects.count()) == (application, 0)


def test_queues_are_joined_on_the_persons_page(admin, operator):
    use_policy(
        '[[queues]]\nname = "people"\nprivate = true\nwhen = [{ field = "intent_hint", contains = "hr" }]'
    )
    pages, path = signed_in(admin), f"/admin/people/{operator.pk}/"
    assert "people (private)" in pages.get(path).text
    form = {"action": "save", "role": "operator", "is_active": "on"}
    assert pages.post(path, form | {"queues": ["typo"]}).status_code == 422
    assert "<bdi>people</bdi>" in pages.post(path, form | {"queues": ["people"]}, follow=True).text


def test_the_log_is_in_words_with_links_and_filters(admin, submit):
    case, pages = submit(UNSURE, request_id="hr-7"), signed_in(admin)
    pages.post("/admin/holds/", {"case": case.trace_id, "note": "By phone"})
    closed = f'Closed case <a href="/cases/{case.trace_id}/"><bdi>hr-7</bdi></a>'
    for query, is_listed in {
        "": 1,
        "topic=cases": 1,
        "q=closed+HR-7": 1,
        "who=person:admin": 1,
        "topic=policy": 0,
        "q=%00": 0,
    }.items():
        assert pages.get(f"/admin/log/?{query}").text.count(closed) == is_listed
    assert 'Activated policy <a href="/policy/v' in pages.get("/admin/log/?topic=policy").text


def test_every_action_in_the_code_has_words():
    areas = "|".join({action.partition(".")[0] for action in ACTIONS})
    logging = [
        text for path in (ROOT / "reviews").rglob("*.py") if "log_admin_action(" in (text := path.read_text())
    ]
    named = re.findall(rf'action="(\w+\.\w+)"|"((?:{areas})\.[a-z_]+)"', "".join(logging))
    assert {either or other for either, other in named} <= set(ACTIONS)
