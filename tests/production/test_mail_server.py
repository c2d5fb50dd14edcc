"""Reminders through a real mail server on loopback, set up from STOPFIRST_SMTP_URL."""

import runpy
import ssl
from contextlib import ExitStack
from email import message_from_bytes

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from reviews.notices.sending import send_test_reminder
from reviews.notices.subscriptions import add_reminder
from stopfirst_site import delivery_settings
from tests.support.fixtures import ACTOR
from tests.support.programs import free_port

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


class Inbox:
    def __init__(self):
        self.mails, self.logins = [], []

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(tuple(login))
        return AuthResult(success=login.password == b"p@ss/word", handled=False)

    async def handle_DATA(self, server, session, envelope):
        is_encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content)["Subject"], is_encrypted))
        return "250 OK"


@pytest.fixture
def inbox():
    return Inbox()


@pytest.fixture
def remind(inbox, operator, settings, monkeypatch, tmp_path):
    authority, servers = trustme.CA(), ExitStack()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    operator.email = "operator@example.com"

    def remind(scheme, *, offered=None, certified="127.0.0.1", password="p%40ss%2Fword"):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(certified).configure_cert(context)
        tls = {"smtp": {"tls_context": context}, "smtps": {"ssl_context": context}, "smtp+plain": {}}
        sign_in = {"authenticator": inbox.authenticate, "auth_require_tls": False}
        server = Controller(inbox, "127.0.0.1", free_port(), **sign_in, **tls[offered or scheme])
        server.start()
        servers.callback(server.stop)
        monkeypatch.setenv("STOPFIRST_SMTP_URL", f"{scheme}://gate:{password}@127.0.0.1:{server.port}")
        for name, value in runpy.run_path(delivery_settings.__file__).items():
            if name.startswith("EMAIL_"):
                setattr(settings, name, value)
        return send_test_reminder(add_reminder(person=operator, actor=ACTOR))

    with servers:
        yield remind


@pytest.mark.parametrize(("scheme", "is_encrypted"), [("smtp", True), ("smtps", True), ("smtp+plain", False)])
def test_mail_arrives_by_each_scheme(remind, inbox, scheme, is_encrypted):
    assert remind(scheme) == ""
    assert inbox.logins == [(b"gate", b"p@ss/word")]
    assert inbox.mails == [(["operator@example.com"], "Stop-First: a test reminder", is_encrypted)]


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_server_with_another_hosts_certificate_never_gets_the_password(remind, inbox, scheme):
    assert "CERTIFICATE_VERIFY_FAILED" in remind(scheme, certified="other.example.com")
    assert (inbox.logins, inbox.mails) == ([], [])


def test_a_server_without_starttls_never_gets_the_password(remind, inbox):
    assert "STARTTLS" in remind("smtp", offered="smtp+plain")
    assert (inbox.logins, inbox.mails) == ([], [])


def test_a_wrong_password_is_reported_and_not_quoted(remind, inbox):
    problem = remind("smtp", password="mistaken")
    assert "535" in problem and "mistaken" not in problem
    assert inbox.mails == []
