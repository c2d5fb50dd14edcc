import pytest
from playwright.sync_api import expect

from reviews.models.webhooks import Endpoint
from reviews.webhooks.deliveries import claim, record
from reviews.webhooks.transport import SendResult
from tests.support.browser import accessibility_violations

pytestmark = pytest.mark.browser


def test_the_result_of_a_test_webhook_appears_without_a_reload(open_page, admin, application):
    endpoint = Endpoint.objects.create(application=application, url="https://app.test/hook", secret="whsec_")
    page = open_page(admin, f"/admin/webhooks/{endpoint.pk}/")
    page.get_by_role("button", name="Send a test").click()
    expect(page.locator("#delivery-list")).to_contain_text("Not tried yet")
    page.get_by_label("Request ID").fill("half typed")
    record(claim(endpoint, 1), [SendResult(False, "HTTP 500")])
    expect(page.locator("#delivery-list")).to_contain_text("HTTP 500")
    expect(page.locator("#health")).to_contain_text("Failing")
    expect(page.get_by_label("Request ID")).to_have_value("half typed")


def test_the_admins_pages_are_accessible(open_page, admin, api):
    page = open_page(admin)
    for path in ("/notices/", "/admin/log/", "/admin/applications/", f"/admin/people/{admin.pk}/"):
        page.goto(path)
        assert accessibility_violations(page) == [], path
