"""Making and reading precedents in tests."""

from reviews.ledger.record import load_record
from reviews.ledger.views import case_reply
from reviews.models.precedents import Precedent
from tests.support.fixtures import use_policy
from tests.support.queue import fresh, review


def reuse_policy(tables="", *, reuse="same", keys="", **options):
    return use_policy(f'[precedents]\nreuse = "{reuse}"\n{keys}\n{tables}', **options)


def accept(case, person, **fields):
    """Accept the first passage of a held case, and give the newest precedent."""
    review(case, person, verdicts={"E1": "ACCEPT"}, **fields)
    return Precedent.objects.order_by("pk").last()


def used_by(case):
    return case_reply(load_record(fresh(case)))["precedents"]
