import re

from reviews.lifecycle.close import withdraw_case
from reviews.models import AdminAction
from reviews.models.notices import Reminder
from reviews.models.webhooks import Delivery, Endpoint
from reviews.notices.subscriptions import add_reminder
from reviews.webhooks.endpoints import send_test
from tests.support.fixtures import ACTOR, make_application, make_person, signed_in
from tests.support.judge import UNSURE


def test_an_admin_adds_an_endpoint_sees_a_delivery_and_resends_it(
    admin, application, submit, receiver, deliver
):
    client = signed_in(admin)
    form = {"application": application.pk, "url": receiver.url("/token-in-path")}
    added = client.post("/admin/webhooks/", form, follow=True)
    endpoint = Endpoint.objects.get()
    assert endpoint.secret in added.text
    assert "already has an endpoint" in client.post("/admin/webhooks/", form).text
    withdraw_case(case=submit(UNSURE, request_id="told"), application=application)
    deliver()
    assert "HTTP 204" in client.get("/admin/webhooks/?state=delivered&request_id=told").text
    assert "No delivery matches" in client.get("/admin/webhooks/?state=failed").text
    assert client.get("/admin/webhooks/?request_id=%00&page=x").status_code == 200
    client.post(f"/admin/webhooks/{endpoint.pk}/resend/{Delivery.objects.get().pk}/")
    deliver()
    assert len(receiver.calls) == 2

    client.post(f"/admin/webhooks/{endpoint.pk}/", {"url": receiver.url("/moved")})
    for action in ("pause", "resume", "rotate", "test"):
        assert client.post(f"/admin/webhooks/{endpoint.pk}/act/", {"action": action}).status_code == 302
    deliver()
    assert receiver.calls[-1].path == "/moved"
    client.post(f"/admin/webhooks/{endpoint.pk}/act/", {"action": "remove"})
    assert not Endpoint.objects.exists()
    logged = AdminAction.objects.filter(action__startswith="webhook.")
    assert logged.count() == 8 and not logged.filter(detail__contains="token").exists()


def test_a_refused_address_keeps_what_was_typed(admin, application, receiver, settings):
    settings.PRIVATE_ADDRESSES = []
    response = signed_in(admin).post(
        "/admin/webhooks/", {"application": application.pk, "url": receiver.url()}
    )
    assert response.status_code == 422
    assert "is a private address" in response.text and receiver.url() in response.text


def test_an_admin_adds_tests_and_removes_a_reminder(admin, receiver):
    client = signed_in(admin)
    form = {"url": receiver.url("/secret-token"), "minutes_before": 30, "minutes_between": 5}
    listed = client.post("/admin/webhooks/reminders/", form, follow=True).text
    assert "30 min before" in listed and "secret-token" not in listed
    path = f"/admin/webhooks/reminders/{Reminder.objects.get().pk}/"
    assert "A test was sent" in client.post(path, {"action": "test"}, follow=True).text
    assert len(receiver.calls) == 1
    client.post(path, {"action": "remove"})
    assert not Reminder.objects.exists()


def test_only_an_admin_of_the_application_reaches_its_endpoints(endpoint, receiver, operator, analyst):
    send_test(endpoint=endpoint, actor=ACTOR)
    reminder = add_reminder(url=receiver.url(), actor=ACTOR)
    base = f"/admin/webhooks/{endpoint.pk}/"
    paths = [base, f"{base}act/", f"{base}resend/{Delivery.objects.get().pk}/"]
    paths.append(f"/admin/webhooks/reminders/{reminder.pk}/")
    limited = signed_in(make_person("limited", "admin", [make_application("other")]))
    for client, status in ((signed_in(operator), 403), (signed_in(analyst), 403), (limited, 404)):
        assert {client.post(path, {"action": "remove"}).status_code for path in paths} == {status}
    for path in ("/admin/webhooks/", "/admin/webhooks/reminders/"):
        assert signed_in(operator).get(path).status_code == 403
        assert not any(text in limited.get(path).text for text in ("helpdesk", "receiver.test"))
        for application in (endpoint.application_id, ""):
            form = {
                "application": application,
                "url": receiver.url("/x"),
                "minutes_before": 1,
                "minutes_between": 1,
            }
            assert limited.post(path, form).status_code == 422


def test_one_address_is_not_saved_twice_however_it_is_written(admin, endpoint, receiver):
    client, form = signed_in(admin), {"application": endpoint.application_id}
    for url in (receiver.url("/hook/"), receiver.url(host="RECEIVER.test")):
        assert "already has an endpoint" in client.post("/admin/webhooks/", form | {"url": url}).text
    second = client.post("/admin/webhooks/", form | {"url": receiver.url("/other")}).url
    assert "already has an endpoint" in client.post(second, {"url": endpoint.url}).text
    assert client.post(second, {"url": receiver.url("/other")}).status_code == 302


def test_an_endpoint_is_green_only_while_it_works(admin, endpoint, receiver, deliver):
    def shown():
        return re.search(r'<span class="tag ?(\w*)">([^<]+)', client.get("/admin/webhooks/").text).groups()

    client = signed_in(admin)
    assert shown() == ("", "Not tried yet")
    for status, expected in (
        (500, ("error", "Failing")),
        (204, ("success", "Working")),
        (410, ("error", "Paused")),
    ):
        receiver.status = status
        send_test(endpoint=endpoint, actor=ACTOR)
        deliver()
        assert shown() == expected


def test_a_form_that_was_opened_earlier_neither_moves_nor_rotates(admin, endpoint, receiver):
    client, path = signed_in(admin), f"/admin/webhooks/{endpoint.pk}/"
    address, secret = re.findall(r'name="opened_as" value="(\w+)"', client.get(path).text)
    for name in ("/first", "/second"):
        client.post(path, {"url": receiver.url(name), "opened_as": address})
        client.post(f"{path}act/", {"action": "rotate", "opened_as": secret})
    assert Endpoint.objects.values_list("url", "old_secret").get() == (
        receiver.url("/first"),
        endpoint.secret,
    )
