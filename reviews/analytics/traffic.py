"""Reads cases, or previews, from the database into frames."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet

from reviews.analytics.dimensions import CASE_EXPRESSIONS, PREVIEW_EXPRESSIONS
from reviews.analytics.frames import Column, Frame
from reviews.analytics.periods import minute_of
from reviews.models import Case
from reviews.models.policies import Preview
from reviews.models.precedents import PrecedentUse
from reviews.states import State

STILL_HELD = 2**31 - 1  # the minute at which a hold that has not ended ends
SHARE_STEPS = 10_000
_QUERIED_TOGETHER = 2000


@dataclass(frozen=True)
class Rows:
    """`frame` has a row for each case, and `uses` one for each precedent that a case used."""

    frame: Frame
    uses: Frame


def _read(rows: QuerySet[Any], expressions: Mapping[str, Any], *columns: str) -> dict[str, Sequence[Any]]:
    names = ("id", "created_at", *columns)
    found = list(rows.values_list(*names, *expressions.values()))
    by_column = zip(*found, strict=True) if found else [()] * (len(names) + len(expressions))
    return dict(zip((*names, *expressions), by_column, strict=True))


def _frame(read: Mapping[str, Sequence[Any]], expressions: Mapping[str, Any]) -> dict[str, Column]:
    frame = {name: Column.of_labels(read[name]) for name in expressions}
    return frame | {
        "id": Column.of_numbers(read["id"]),
        "minute": Column.of_numbers(map(minute_of, read["created_at"])),
    }


def _uses(case_ids: Sequence[int]) -> Frame:
    found: list[tuple[int, int]] = []
    for start in range(0, len(case_ids), _QUERIED_TOGETHER):
        uses = PrecedentUse.objects.filter(case__in=case_ids[start : start + _QUERIED_TOGETHER])
        found += uses.values_list("case_id", "precedent_id")
    return {
        "id": Column.of_numbers(case_id for case_id, _ in found),
        "precedent": Column.of_numbers(precedent_id for _, precedent_id in found),
    }


def _hold_end(state: str, left: datetime | None) -> int:
    return STILL_HELD if state == State.HELD else minute_of(left) if left else 0


def _seconds_held(arrived: datetime, left: datetime | None) -> int:
    return max(int((left - arrived).total_seconds()), 0) if left else 0


def _read_cases(cases: QuerySet[Case]) -> Rows:
    shares = {"support_steps": F("support_ratio"), "utilization_steps": F("utilization")}
    read = _read(cases, CASE_EXPRESSIONS | shares, "left_hold_at")
    frame = _frame(read, CASE_EXPRESSIONS)
    frame["hold_end"] = Column.of_numbers(map(_hold_end, read["state"], read["left_hold_at"]))
    frame["seconds_held"] = Column.of_numbers(map(_seconds_held, read["created_at"], read["left_hold_at"]))
    for name in shares:
        frame[name] = Column.of_numbers(round((share or 0) * SHARE_STEPS) for share in read[name])
    return Rows(frame, _uses(read["id"]))


def _read_previews(previews: QuerySet[Preview]) -> Rows:
    return Rows(_frame(_read(previews, PREVIEW_EXPRESSIONS), PREVIEW_EXPRESSIONS), _uses([]))


@dataclass(frozen=True)
class Traffic:
    name: str
    model: type[Case] | type[Preview]
    read: Callable[[QuerySet[Any]], Rows]

    @property
    def rows(self) -> QuerySet[Any]:
        return self.model.objects.all()


CASES = Traffic("cases", Case, _read_cases)
PREVIEWS = Traffic("previews", Preview, _read_previews)
