import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gate.errors import InvalidInput
from reviews.models.webhooks import Delivery
from reviews.webhooks import transport
from reviews.webhooks.addresses import is_permitted, parse_target, read_url
from reviews.webhooks.endpoints import send_test
from reviews.webhooks.transport import post_json
from tests.support.fixtures import ACTOR

NOT_PUBLIC = [
    *(
        "127.0.0.1",
        "0.0.0.0",
        "10.1.2.3",
        "172.16.0.9",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.9",
    ),
    *("::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff0e::1", "::ffff:127.0.0.1", "::127.0.0.1"),
    *("64:ff9b::127.0.0.1", "2002:7f00:1::"),
]


def test_addresses_are_classified_without_calling_any(receiver):
    assert [address for address in NOT_PUBLIC if is_permitted(address, [])] == []
    assert all(is_permitted(address, []) for address in ("11.0.0.1", "::ffff:11.0.0.1", "2400::1"))
    assert is_permitted("10.1.2.3", ["hooks.internal", "10.1.0.0/16"])
    assert not is_permitted("10.2.2.3", ["hooks.internal", "10.1.0.0/16"])
    assert receiver.connections == 0


def test_a_private_address_is_refused_when_entered_and_again_when_called(
    endpoint, receiver, deliver, settings
):
    settings.PRIVATE_ADDRESSES = []
    with pytest.raises(InvalidInput, match="STOPFIRST_PRIVATE_ADDRESSES"):
        read_url(receiver.url())
    send_test(endpoint=endpoint, actor=ACTOR)
    deliver()
    assert "private address" in Delivery.objects.get().last_result
    assert receiver.connections == 0


@pytest.mark.parametrize("listed", ["127.0.0.1", "127.0.0.0/8", "Receiver.test"])
def test_a_listed_address_is_called_at_the_address_that_was_checked(receiver, settings, listed):
    settings.PRIVATE_ADDRESSES = [listed]
    assert post_json(receiver.url("/ü?a=1#part"), "{}", {}).succeeded
    assert receiver.looked_up == ["receiver.test"]
    [call] = receiver.calls
    assert (call.path, call.headers["Host"]) == ("/%C3%BC?a=1", f"receiver.test:{receiver.server_port}")


def test_a_redirect_is_not_followed(receiver):
    receiver.status = 307
    outcome = post_json(receiver.url(), "{}", {})
    assert (outcome.succeeded, outcome.summary) == (False, "HTTP 307: redirects are not followed")
    assert [call.path for call in receiver.calls] == ["/hook"]


def test_a_reply_that_drips_is_cut_off(receiver, monkeypatch):
    monkeypatch.setattr(transport, "REPLY_SECONDS", 0.3)
    assert post_json(receiver.url("/drip"), "{}", {}).summary == "No reply within 0.3 seconds."


def test_an_unknown_name_is_refused(receiver):
    with pytest.raises(InvalidInput, match="was not found"):
        read_url(receiver.url(host="unknown.test"))


@pytest.mark.parametrize(
    "url",
    [
        *("", "receiver.test", "ftp://receiver.test/", "http://", "http://receiver.test:x/", "http://[/"),
        *("http://a:b@receiver.test/", "http://receiver.test/\r\nX: y", "http://a..test/", "http://a\x00/"),
        "http://receiver.test/" + "a" * 2000,
    ],
)
def test_a_malformed_address_is_refused(url):
    with pytest.raises(InvalidInput, match="url"):
        parse_target(url)


def _certificate(folder, host):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "server.pem").write_bytes(signed.public_bytes(pem) + private)
    return folder / "server.pem"


def test_the_certificate_is_checked_against_the_name(receiver, monkeypatch, tmp_path):
    certificate = _certificate(tmp_path, "receiver.test")
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(certificate)
    accept = receiver.socket.accept
    receiver.get_request = lambda: (server.wrap_socket(accept()[0], server_side=True), ("127.0.0.1", 0))
    assert "certificate was refused" in post_json(receiver.url(scheme="https"), "{}", {}).summary
    monkeypatch.setattr(transport, "_tls", lambda: ssl.create_default_context(cafile=certificate))
    assert "mismatch" in post_json(receiver.url(scheme="https", host="other.test"), "{}", {}).summary
    assert receiver.calls == []
    assert post_json(receiver.url(scheme="https"), "{}", {}).succeeded
