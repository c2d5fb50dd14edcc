"""A real server, signing people in through a provider of the tests' own."""

import sqlite3
from contextlib import closing

import httpx
import pytest

from tests.production.oidc_provider import CLIENT_ID, CLIENT_SECRET, Provider
from tests.support.server import Site

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def site(provider, tmp_path_factory):
    settings = {
        "ISSUER": provider.url,
        "CLIENT_ID": CLIENT_ID,
        "CLIENT_SECRET": CLIENT_SECRET,
        "NAME": "Acme",
    }
    settings |= {"ADMIN_GROUPS": "gate-admins", "OPERATOR_GROUPS": "hr, legal", "ANALYST_GROUPS": "data"}
    with Site(
        tmp_path_factory.mktemp("home"), LOG_LEVEL="info", **{f"OIDC_{k}": v for k, v in settings.items()}
    ) as site:
        site.use_policy()
        site.run("user", "add", "root", "--role", "admin")
        site.serve()
        yield site
        assert CLIENT_SECRET not in site.log() and "the-access-token" not in site.log()


@pytest.fixture
def sign_in(site, provider):
    """Gives the browser, and the reply to its return from the provider."""

    def sign_in(subject, groups, *, name=None, next_path="/metrics", flaw=None, **claims):
        provider.claims = {"sub": subject, "preferred_username": name or subject, "groups": groups, **claims}
        if groups is None:
            del provider.claims["groups"]
        provider.flaw = flaw or {}
        browser = httpx.Client(base_url=site.url, trust_env=False, timeout=60)
        assert "Continue with Acme" in browser.get("/sign-in/").text
        form = {"csrfmiddlewaretoken": browser.cookies["stopfirst_csrf"], "next": next_path}
        reply = browser.post("/sign-in/oidc/", data=form)
        for _ in ("the provider", "the callback"):
            reply = browser.get(reply.headers["Location"]) if reply.is_redirect else reply
        return browser, reply

    return sign_in


def people(site, column="role"):
    with closing(sqlite3.connect(site.home / "stopfirst.sqlite3")) as database:
        return dict(database.execute(f"SELECT username, {column} FROM reviews_person"))


def is_signed_in(browser):
    return "sign-in" not in browser.get("/").headers["Location"]


def test_groups_decide_the_role_at_every_sign_in(site, sign_in):
    browser, reply = sign_in("ada", ["data", "staff"])
    assert (reply.headers["Location"], browser.get("/metrics").status_code) == ("/metrics", 200)
    assert people(site)["ada"] == "analyst"
    sign_in("ada", "legal", name="renamed")
    assert (people(site)["ada"], browser.get("/metrics").status_code) == ("operator", 403)
    sign_in("ada", ["hr", "gate-admins"])
    assert people(site)["ada"] == "admin" and "renamed" not in people(site)


def test_leaving_every_group_ends_sessions_and_keys(site, sign_in):
    browser, _ = sign_in("bob", ["hr"])
    api = site.api(site.key("laptop", "--user", "bob"))
    assert is_signed_in(browser) and api.post("/queue/next").status_code == 204
    _, reply = sign_in("bob", ["staff"])
    assert reply.status_code == 403 and "None of your groups" in reply.text
    assert not is_signed_in(browser) and api.post("/queue/next").status_code == 401
    assert is_signed_in(sign_in("bob", ["hr"])[0])


def test_a_stranger_gets_no_account(site, sign_in):
    assert sign_in("eve", [])[1].status_code == 403
    assert "eve" not in people(site)


def test_a_name_that_is_taken_opens_a_separate_account(site, sign_in):
    sign_in("someone", ["hr"], name="root")
    assert sorted(role for name, role in people(site).items() if name.startswith("root")) == [
        "admin",
        "operator",
    ]
    assert people(site)["root"] == "admin"


@pytest.mark.parametrize(
    "flaw", [{"aud": "another"}, {"iss": "https://other.example"}, {"exp": 1}, {"sub": "x"}]
)
def test_a_token_that_is_not_for_this_sign_in_is_refused(sign_in, flaw):
    browser, reply = sign_in("cy", ["hr"], flaw=flaw)
    assert reply.status_code == 403 and not is_signed_in(browser)


def test_a_callback_works_once_and_leads_only_to_this_site(sign_in):
    browser, reply = sign_in("di", ["hr"], next_path="https://other.example/")
    assert reply.headers["Location"] == "/"
    assert browser.get(reply.url).status_code == 403


def test_an_outage_at_the_provider_is_explained(provider, sign_in, monkeypatch):
    monkeypatch.setattr(provider, "is_down", True)
    _, reply = sign_in("di", ["hr"])
    assert reply.status_code == 503 and "provider" in reply.text


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"_claim_names": {"groups": "src1"}}, "more groups than the provider will list"),
        ({"hasgroups": True}, "more groups than the provider will list"),
        ({}, "did not send your groups"),
    ],
)
def test_a_missing_claim_refuses_the_sign_in_and_revokes_nothing(site, sign_in, claims, cause):
    browser, _ = sign_in("fay", ["hr"])
    api = site.api(site.key("laptop", "--user", "fay"))
    _, reply = sign_in("fay", None, **claims)
    assert reply.status_code == 403 and cause in reply.text
    assert is_signed_in(browser) and api.post("/queue/next").status_code == 204


def test_only_a_verified_address_is_stored_and_it_is_refreshed(site, sign_in):
    for email, verified, stored in [
        ("first@example.com", False, ""),
        ("first@example.com", None, ""),
        ("first@example.com", True, "first@example.com"),
        ("other@example.com", "false", "first@example.com"),
        ("second@example.com", "true", "second@example.com"),
        ("second@example.com", False, ""),
    ]:
        sign_in("gus", ["hr"], email=email, email_verified=verified)
        assert people(site, "email")["gus"] == stored
