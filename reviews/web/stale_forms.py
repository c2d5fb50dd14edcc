"""Refuses a form that was opened before someone else changed what it shows.

The form's hidden field `opened_as` holds the value that it showed, or a fingerprint of several.
"""

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

STALE = (
    "Nothing was saved, because this was changed after you opened the form. It now shows the current values."
)


def fingerprint(*shown: object) -> str:
    return salted_hmac("form", repr(shown), algorithm="sha256").hexdigest()[:20]


def is_stale(request: HttpRequest, current: str) -> bool:
    """Call it in the transaction that saves, with the row locked."""
    return request.POST.get("opened_as", current) != current
