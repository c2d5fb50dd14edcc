"""Reading, erasing and counting stored previews."""

import json
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Max, Min, Q, QuerySet

from gate.decision.facts import Facts, restore_facts
from gate.request import Request, restore_request
from reviews import clock
from reviews.db import write_transaction
from reviews.models.policies import Preview


def read_preview(preview: Preview) -> tuple[Request, Facts]:
    """The preview must not have been erased."""
    words = json.loads(preview.words)
    return restore_request(words["request"]), restore_facts(json.loads(preview.facts), words["facts"])


def erase_previews(previews: QuerySet[Preview]) -> int:
    """Removes their words, and keeps their figures."""
    with write_transaction():
        return previews.filter(erased_at=None).update(words="", erased_at=clock.now())


@dataclass(frozen=True)
class ExpectedLoad:
    total: int
    allowed: int
    held: int
    days: float  # from the first preview to the last, and at least one

    @property
    def stopped(self) -> int:
        return self.total - self.allowed - self.held

    @property
    def held_per_day(self) -> float:
        return self.held / self.days


def expected_load(previews: QuerySet[Preview]) -> ExpectedLoad | None:
    """The reviews a day that these previews would have caused as real requests."""
    found = previews.aggregate(
        total=Count("pk"),
        allowed=Count("pk", filter=Q(judgment="ALLOW")),
        held=Count("pk", filter=Q(judgment="HOLD")),
        first=Min("created_at"),
        last=Max("created_at"),
    )
    if not found["total"]:
        return None
    days = max((found["last"] - found["first"]) / timedelta(days=1), 1)
    return ExpectedLoad(found["total"], found["allowed"], found["held"], days)
