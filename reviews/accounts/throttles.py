"""Limits on attempts. They are counted in the database, so they hold across machines and without Redis."""

import math
from dataclasses import dataclass

from django.db import connection
from django.db.models import F
from django.utils.crypto import salted_hmac

from gate.inference.turns import current_caller
from reviews import clock
from reviews.db import write_transaction
from reviews.errors import Refused
from reviews.models import ApiKey
from reviews.models.throttles import Throttle
from reviews.search import fold

# One statement, so that concurrent callers can't both take the last attempt. A refusal writes nothing.
_COUNT_ATTEMPT = """
INSERT INTO reviews_throttle AS t (subject, attempts, ends_at) VALUES (%(subject)s, 1, %(end)s)
ON CONFLICT (subject) DO UPDATE SET
    attempts = CASE WHEN t.ends_at <= %(now)s THEN 1 ELSE t.attempts + 1 END,
    ends_at = CASE WHEN t.ends_at <= %(now)s THEN %(end)s ELSE t.ends_at END
WHERE t.ends_at <= %(now)s OR t.attempts < %(most)s
"""


class Throttled(Refused):
    status = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__("rate_limited", message)
        self.retry_after = retry_after


@dataclass(frozen=True)
class _Limit:
    subject: str
    most: int
    seconds: int


def _count(limits: list[_Limit], refusal: str) -> None:
    """Count an attempt against every limit, or against none."""
    now = clock.now().timestamp()
    with write_transaction(), connection.cursor() as cursor:
        for limit in limits:
            values = {"subject": limit.subject, "most": limit.most, "now": now, "end": now + limit.seconds}
            cursor.execute(_COUNT_ATTEMPT, values)  # type: ignore[arg-type]
            if not cursor.rowcount:
                left = Throttle.objects.get(subject=limit.subject).ends_at - now
                raise Throttled(refusal, min(max(math.ceil(left), 1), limit.seconds))


def count_api_call(key: ApiKey) -> None:
    """Count the call against the key's rate limit, and against its holder's share of the judge."""
    current_caller.set(
        f"application:{key.application_id}" if key.application_id else f"person:{key.person_id}"
    )
    if most := key.requests_per_minute:
        _count([_Limit(f"key:{key.pk}", most, 60)], f"This key is over its limit of {most} a minute.")


def _sign_in_limits(name: str, address: str) -> list[_Limit]:
    """The tightest limit is on the pair, so that one stranger's guesses don't lock the owner out."""

    def subject(*parts: str) -> str:
        # Hashed, because people type passwords into the name field.
        return "sign-in:" + salted_hmac("sign-in", repr(parts), algorithm="sha256").hexdigest()

    name = fold(name).strip()
    return [
        _Limit(subject("pair", name, address), 5, 300),
        _Limit(subject("name", name), 30, 900),
        _Limit(subject("address", address), 100, 900),
    ]


def count_sign_in(*, name: str, address: str) -> None:
    """Call before checking the password, so that parallel guesses can't outrun the count."""
    _count(_sign_in_limits(name, address), "Too many failed sign-ins.")


def forgive_sign_in(*, name: str, address: str) -> None:
    """The password was right, so this attempt no longer counts against the limits."""
    pair, *wider = _sign_in_limits(name, address)
    with write_transaction():
        Throttle.objects.filter(subject=pair.subject).delete()
        for limit in wider:
            Throttle.objects.filter(subject=limit.subject).update(attempts=F("attempts") - 1)


def forget_ended_throttles() -> None:
    with write_transaction():
        Throttle.objects.filter(ends_at__lt=clock.now().timestamp()).delete()
