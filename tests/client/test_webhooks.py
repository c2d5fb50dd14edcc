import base64
import hmac
import json
import time

import pytest

from gate.client import InvalidWebhook, verify_webhook

KEY = b"0123456789abcdef0123456789abcdef"
SECRET = f"whsec_{base64.b64encode(KEY).decode()}"
EVENT = {"type": "case.left_hold", "timestamp": "2027-03-25T10:00:00Z", "data": {"request_id": "hr-1"}}
BODY = json.dumps(EVENT).encode()


def signed(body=BODY, key=KEY, age=0):
    stamp = int(time.time()) - age
    signature = base64.b64encode(hmac.digest(key, f"msg_1.{stamp}.".encode() + body, "sha256")).decode()
    return {"Webhook-Id": "msg_1", "Webhook-Timestamp": str(stamp), "Webhook-Signature": f"v1,{signature}"}


def test_a_signed_delivery_gives_its_event():
    event = verify_webhook(BODY, signed(), SECRET)
    assert (event.id, event.type, event.request_id, event.timestamp.year) == (
        "msg_1",
        "case.left_hold",
        "hr-1",
        2027,
    )


@pytest.mark.parametrize(
    ("body", "signing"),
    [
        (BODY.replace(b"hr-1", b"hr-2"), {}),
        (BODY, {"key": b"another"}),
        (BODY, {"age": 600}),
        (b"[]", {"body": b"[]"}),
    ],
    ids=["altered", "wrong secret", "old", "not an event"],
)
def test_a_delivery_that_does_not_verify_is_refused(body, signing):
    with pytest.raises(InvalidWebhook):
        verify_webhook(body, signed(**signing), SECRET)


def test_an_unsigned_delivery_is_refused():
    with pytest.raises(InvalidWebhook, match="headers"):
        verify_webhook(BODY, {}, SECRET)
