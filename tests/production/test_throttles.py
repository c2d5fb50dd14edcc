from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client

from reviews import clock
from reviews.accounts.throttles import Throttled, count_api_call, forget_ended_throttles
from reviews.models import ApiKey, Case
from reviews.models.throttles import Throttle
from tests.support.fixtures import PASSWORD, Api, make_application
from tests.support.samples import request_body


def sign_in(name, password, address="192.0.2.1", **headers):
    """The address is only a label in the test client's request."""
    form = {"username": name, "password": password}
    return Client(REMOTE_ADDR=address).post(
        "/sign-in/", form, headers={"X-Forwarded-Proto": "https", **headers}
    )


def test_a_key_has_no_limit_until_one_is_set(api):
    assert {api.get("/requests/none").status_code for _ in range(30)} == {404}
    assert not Throttle.objects.exists()


def test_a_key_over_its_limit_is_told_when_to_return_and_nothing_is_stored(api, application):
    ApiKey.objects.update(requests_per_minute=2)
    other, start = Api(application), clock.now()
    with clock.fixed_at(start):
        api.submit(), api.submit()
    with clock.fixed_at(start + timedelta(seconds=20.5)):
        refused = api.post("/requests", request_body())
        other.submit()
    assert (refused.status_code, refused["Retry-After"], refused.json()["code"]) == (
        429,
        "40",
        "rate_limited",
    )
    assert refused["Content-Type"] == "application/problem+json"
    assert Case.objects.count() == 3
    with clock.fixed_at(start + timedelta(seconds=60.5)):
        assert [api.post("/requests", request_body()).status_code for _ in range(3)] == [201, 201, 429]


def test_callers_who_arrive_together_share_one_limit(transactional_db):
    Api(make_application("helpdesk"))
    ApiKey.objects.update(requests_per_minute=7)
    key = ApiKey.objects.get()

    def is_let_in(_):
        try:
            return count_api_call(key) is None
        except Throttled:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(is_let_in, range(40))) == 7


def test_five_wrong_passwords_pause_that_name_at_that_address(operator):
    assert [sign_in(name, "guess").status_code for name in ["operator"] * 3 + [" OPERATOR"] * 2] == [200] * 5
    refused = sign_in("operator", PASSWORD)
    assert (refused.status_code, refused["Retry-After"]) in [(429, str(s)) for s in range(240, 301)]
    assert "Too many failed sign-ins" in refused.text
    assert "stopfirst_session" not in refused.cookies
    assert sign_in("operator", PASSWORD, "192.0.2.2").status_code == 302
    with clock.fixed_at(clock.now() + timedelta(minutes=5)):
        assert sign_in("operator", PASSWORD).status_code == 302


def test_right_passwords_are_never_throttled(operator):
    assert {sign_in("operator", PASSWORD).status_code for _ in range(35)} == {302}


def test_failures_for_one_name_add_up_across_addresses(operator):
    statuses = [sign_in("operator", "guess", f"192.0.2.{n}").status_code for n in range(31)]
    assert statuses == [200] * 30 + [429]


@pytest.mark.parametrize(("proxies", "sixth"), [(0, 429), (1, 200)])
def test_forwarded_addresses_count_only_behind_a_proxy(operator, settings, proxies, sixth):
    settings.PROXY_COUNT = proxies
    replies = [sign_in("operator", "x", **{"X-Forwarded-For": f"192.0.2.9, 192.0.2.{n}"}) for n in range(6)]
    assert replies[-1].status_code == sixth


def test_what_was_typed_is_not_stored_and_ended_windows_go(db):
    assert sign_in("my-secret-password\0", "").status_code == 200
    assert "secret" not in str(list(Throttle.objects.values()))
    forget_ended_throttles()
    assert Throttle.objects.count() == 3
    with clock.fixed_at(clock.now() + timedelta(minutes=16)):
        forget_ended_throttles()
    assert not Throttle.objects.exists()
