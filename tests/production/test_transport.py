"""Addresses here are only labels in the test client's requests."""

import pytest
from django.test import Client

from tests.support.fixtures import PASSWORD

FORM = {"username": "operator", "password": PASSWORD}
THROUGH_PROXY = {"Host": "gate.example.com", "X-Forwarded-For": "192.0.2.7"}


@pytest.fixture(autouse=True)
def _named(settings):
    settings.ALLOWED_HOSTS = ["gate.example.com", "localhost"]


@pytest.mark.parametrize("peer", ["127.0.0.1", "::1", "192.0.2.1"])  # the last is a container's bridge
def test_plain_http_works_on_loopback(operator, peer):
    reply = Client(REMOTE_ADDR=peer).post("/sign-in/", FORM, headers={"Host": "localhost:8000"})
    assert reply["Location"] == "/"
    assert not reply.cookies["stopfirst_session"]["secure"]
    assert "Strict-Transport-Security" not in reply
    assert not reply.wsgi_request.is_secure()


def test_behind_a_tls_proxy_cookies_are_secure(operator):
    reply = Client().post("/sign-in/", FORM, headers=THROUGH_PROXY | {"X-Forwarded-Proto": "https"})
    assert reply["Location"] == "/"
    assert reply.cookies["stopfirst_session"]["secure"] and reply.cookies["stopfirst_csrf"]["secure"]
    assert reply["Strict-Transport-Security"].startswith("max-age=31536000")


@pytest.mark.parametrize(
    ("peer", "headers"),
    [
        ("127.0.0.1", THROUGH_PROXY | {"X-Forwarded-Proto": "http"}),
        ("192.0.2.7", {"Host": "gate.example.com"}),
    ],
)
def test_plain_http_from_elsewhere_is_sent_to_https_but_for_probes(peer, headers):
    client = Client(REMOTE_ADDR=peer, headers=headers)
    assert client.get("/sign-in/")["Location"] == "https://gate.example.com/sign-in/"
    assert client.get("/healthz").status_code == 200


def test_a_site_that_chose_plain_http_serves_it_to_anyone(operator, settings):
    settings.SERVES_PLAIN_HTTP = True
    reply = Client(REMOTE_ADDR="192.0.2.7").post("/sign-in/", FORM, headers={"Host": "gate.example.com"})
    assert reply["Location"] == "/"
    assert not reply.cookies["stopfirst_session"]["secure"]
