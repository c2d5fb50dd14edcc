"""People, applications and cases in the test database, judged by the scripted judge."""

import json

import pytest
from django.core.management.commands import flush
from django.db import connection
from django.test import Client, override_settings

from gate.request import parse_request
from reviews.accounts.keys import create_key, ensure_application
from reviews.db import schema
from reviews.lifecycle.submit import submit_request
from reviews.models import Person
from reviews.policies.versions import activate_version, store_version
from tests.support.samples import policy_text, request_body

ACTOR = "system:tests"
PASSWORD = "correct-horse-battery"


@pytest.fixture(scope="session", autouse=True)
def _test_environment():
    """The flush between tests has to get past the triggers. Its post_migrate signal reinstalls them."""
    original = flush.Command.handle

    def handle(self, **options):
        schema.drop_triggers(connection)
        original(self, **options)
        schema.install_triggers(connection)

    quick_hashing = override_settings(PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"])
    with pytest.MonkeyPatch.context() as patch, quick_hashing:
        patch.setattr(flush.Command, "handle", handle)
        yield


def use_policy(tables="", **options):
    version = store_version(text=policy_text(tables, **options), actor=ACTOR)
    activate_version(version=version, actor=ACTOR)
    return version


def make_person(name, role, applications=None):
    person = Person.objects.create_user(
        name, password=PASSWORD, role=role, is_limited=applications is not None
    )
    person.applications.set(applications or [])
    return person


def make_application(name):
    return ensure_application(name=name, actor=ACTOR)


def signed_in(person):
    client = Client()
    client.force_login(person)
    return client


class Api:
    """The JSON API as the holder of a new key calls it. Paths leave out /api/v1."""

    def __init__(self, holder):
        self.key = create_key(name="tests", holder=holder, actor=ACTOR)
        self.client = Client(headers={"Authorization": f"Bearer {self.key}"})

    def get(self, path):
        return self.client.get(f"/api/v1{path}")

    def post(self, path, body=None, **headers):
        raw = body if isinstance(body, bytes) else json.dumps({} if body is None else body)
        return self.client.post(f"/api/v1{path}", raw, content_type="application/json", headers=headers)

    def submit(self, *evidence, **fields):
        response = self.post("/requests", request_body(*evidence, **fields))
        assert response.status_code == 201, response.content
        return response.json()


@pytest.fixture
def application(db):
    use_policy()
    return make_application("helpdesk")


@pytest.fixture
def api(application):
    return Api(application)


@pytest.fixture
def submit(application):
    """submit(*passages, app=None, **fields) gives the new Case."""

    def submit(*evidence, app=None, **fields):
        request = parse_request(request_body(*evidence, **fields))
        return submit_request(application=app or application, request=request).case

    return submit


@pytest.fixture
def operator(db):
    return make_person("operator", "operator")


@pytest.fixture
def analyst(db):
    return make_person("analyst", "analyst")


@pytest.fixture
def admin(db):
    return make_person("admin", "admin")
