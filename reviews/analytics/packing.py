"""Keeps packed blocks in step with the cases, and reads them back with whatever they lack.

Counting a million rows in SQL takes seconds, so the charts count arrays. They use the packed blocks, and read
from the database any case that is new or has changed since. The counts are therefore always exact, and
packing only makes them faster.
"""

import time
import uuid
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import lru_cache
from typing import Any

import numpy as np
from django.db import IntegrityError
from django.db.models import Max, Min, Q, QuerySet

from reviews import clock
from reviews.analytics.frames import Frame, Mask, Numbers, PackedFrame, pack_frame
from reviews.analytics.periods import Period, minute_of
from reviews.analytics.traffic import CASES, PREVIEWS, STILL_HELD, Rows, Traffic
from reviews.db import write_transaction
from reviews.models.analytics import ChangedCase, PackedBlock

# Raise it when a column or a dimension changes. Blocks of other versions are ignored, and packed anew.
BLOCK_FORMAT = 3
BLOCK_IDS = 32_768
_IDS_PER_QUERY = 4000
_BLOCKS_PER_ROUND = 8
_BLOCKS_CACHED = 40  # about 2 MB each
# Ids commit out of order and previews have no ChangedCase rows, so only previews this old are packed.
_PREVIEWS_SETTLE_IN = timedelta(minutes=5)


def _blocks(traffic: Traffic) -> QuerySet[PackedBlock]:
    return PackedBlock.objects.filter(traffic=traffic.name, format_version=BLOCK_FORMAT)


def _last_packed(traffic: Traffic) -> int:
    return int(_blocks(traffic).aggregate(last=Max("last_id"))["last"] or 0)


def _marks(traffic: Traffic) -> QuerySet[ChangedCase]:
    return ChangedCase.objects.all() if traffic is CASES else ChangedCase.objects.none()


def _unpacked(block: PackedBlock) -> Rows:
    return Rows(PackedFrame(block.rows), PackedFrame(block.mentions))


def _replaced(old: Frame, new: Frame, ids: Numbers) -> Frame:
    kept = ~np.isin(old["id"].values, ids)
    return {name: old[name].where(kept).followed_by(column) for name, column in new.items()}


def _columns(rows: Rows) -> dict[str, Any]:
    frame = rows.frame
    ends = [frame[name].values.max() for name in ("minute", "hold_end") if name in frame]
    return {
        "stamp": uuid.uuid4(),
        "last_id": int(frame["id"].values.max()),
        "first_minute": int(frame["minute"].values.min()),
        "last_minute": int(max(ends)),
        "rows": pack_frame(frame),
        "mentions": pack_frame(rows.uses),
    }


def _store(traffic: Traffic, number: int, old: PackedBlock | None, rows: Rows, marks: Sequence[int]) -> None:
    """If another worker has stored this block meanwhile, this does nothing."""
    columns = _columns(rows)
    identity = {"traffic": traffic.name, "format_version": BLOCK_FORMAT, "number": number}
    try:
        with write_transaction():
            if not old:
                PackedBlock.objects.create(**identity, **columns)
                PackedBlock.objects.filter(format_version__lt=BLOCK_FORMAT).delete()
            elif not _blocks(traffic).filter(pk=old.pk, stamp=old.stamp).update(**columns):
                return
            ChangedCase.objects.filter(pk__in=marks).delete()
    except IntegrityError:
        return


def _pack_block(traffic: Traffic, number: int, through_id: int) -> None:
    # The rows are read last, so they are at least as new as the block and the change marks read here.
    block = _blocks(traffic).filter(number=number).first()
    first, last = number * BLOCK_IDS, min((number + 1) * BLOCK_IDS - 1, through_id)
    in_block = _marks(traffic).filter(case__gte=first, case__lte=last).order_by("pk")
    marks = dict(in_block.values_list("pk", "case_id")[:_IDS_PER_QUERY])
    unseen = Q(pk__range=(block.last_id + 1 if block else first, last))
    rows = traffic.read(traffic.rows.filter(unseen | Q(pk__in=set(marks.values()))))
    ids = rows.frame["id"].values
    if block:
        old = _unpacked(block)
        rows = Rows(_replaced(old.frame, rows.frame, ids), _replaced(old.uses, rows.uses, ids))
    if rows.frame["id"].values.size:
        _store(traffic, number, block, rows, list(marks))


def _packable(traffic: Traffic) -> QuerySet[Any]:
    new = traffic.rows.filter(pk__gt=_last_packed(traffic))
    if traffic is CASES:
        return new
    unsettled = new.filter(created_at__gt=clock.now() - _PREVIEWS_SETTLE_IN).aggregate(first=Min("pk"))
    return new.filter(pk__lt=unsettled["first"]) if unsettled["first"] else new


def _pack_round(traffic: Traffic, at_least: int) -> bool:
    """Packs the first block that has new rows, and each that has changed ones. Returns whether any did."""
    new = _packable(traffic)
    if new[:at_least].count() < at_least and _marks(traffic)[:at_least].count() < at_least:
        return False
    span = new.aggregate(first=Min("pk"), last=Max("pk"))
    if span["first"]:
        _pack_block(traffic, span["first"] // BLOCK_IDS, span["last"])
    last_packed = _last_packed(traffic)
    changed = _marks(traffic).filter(case__lte=last_packed).order_by("pk")[:_IDS_PER_QUERY]
    numbers = list(dict.fromkeys(pk // BLOCK_IDS for pk in changed.values_list("case_id", flat=True)))
    for number in numbers[:_BLOCKS_PER_ROUND]:
        _pack_block(traffic, number, last_packed)
    return bool(span["first"] or numbers)


def pack_for(seconds: float, *, at_least: int = 1) -> None:
    """Rewriting a block for a few rows is not worth it, so `at_least` lets them gather."""
    stop_at = time.monotonic() + seconds
    for traffic in (CASES, PREVIEWS):
        while _pack_round(traffic, at_least) and time.monotonic() < stop_at:
            continue


def pack_everything() -> None:
    pack_for(float("inf"))


@lru_cache(maxsize=_BLOCKS_CACHED)
def load_block(pk: int, stamp: uuid.UUID) -> Rows:
    """The stamp changes with the block, so the cache is never stale."""
    return _unpacked(PackedBlock.objects.get(pk=pk))


def _read_afresh(traffic: Traffic, changed: Numbers, last_packed: int) -> Iterator[Rows]:
    for start in range(0, changed.size, _IDS_PER_QUERY):
        yield traffic.read(traffic.rows.filter(pk__in=changed[start : start + _IDS_PER_QUERY].tolist()))
    newest = traffic.rows.aggregate(pk=Max("pk"))["pk"] or 0
    for after in range(last_packed, newest, BLOCK_IDS):
        yield traffic.read(traffic.rows.filter(pk__range=(after + 1, after + BLOCK_IDS)))


def current_rows(traffic: Traffic, period: Period) -> Iterator[tuple[Rows, Mask]]:
    """Every row that arrived or was held in the period, and some others. The mask excludes stale rows."""
    # The blocks are read after these two values, so repacking meanwhile can only make a block newer.
    last_packed = _last_packed(traffic)
    marked = _marks(traffic).filter(case__lte=last_packed).values_list("case_id", flat=True)
    changed = np.unique(np.fromiter(marked, np.int64))
    overlaps = Q(first_minute__lt=minute_of(period.end), last_minute__gte=minute_of(period.start))
    needed = _blocks(traffic).filter(overlaps | Q(last_minute=STILL_HELD)).order_by("number")
    for pk, stamp, number in needed.values_list("pk", "stamp", "number"):
        rows = load_block(pk, stamp)
        ids, stale = rows.frame["id"].values, changed[changed // BLOCK_IDS == number]
        yield rows, (ids <= last_packed) & ~np.isin(ids, stale)
    for rows in _read_afresh(traffic, changed, last_packed):
        yield rows, np.ones(rows.frame["id"].values.size, bool)
