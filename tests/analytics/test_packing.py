"""Packing only makes the charts quick: whenever and however it runs, the counts stay the same."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.analytics import packing
from reviews.analytics.counts import ChartCounts
from reviews.analytics.frames import Column, PackedFrame, pack_frame
from reviews.analytics.packing import pack_everything, pack_for
from reviews.analytics.periods import Period, midnight
from reviews.analytics.selection import read_selection
from reviews.analytics.traffic import CASES
from reviews.lifecycle.close import decline_case
from reviews.models import Case
from reviews.models.analytics import ChangedCase, PackedBlock
from tests.support.judge import UNSURE


def judgments():
    return ChartCounts(read_selection({}, None)).by("judgment")


def test_packing_clears_its_marks_and_lets_a_few_changes_gather(submit, small_blocks):
    for _ in range(20):
        submit()
    pack_for(5, at_least=21)
    assert not PackedBlock.objects.exists()
    pack_for(5, at_least=20)
    pack_everything()
    assert PackedBlock.objects.count() >= 2
    assert not ChangedCase.objects.exists()
    assert judgments() == {"ALLOW": 20}


def test_a_case_that_commits_after_a_later_id_is_counted(submit):
    late, _ = submit(UNSURE), submit()
    late_marks = list(ChangedCase.objects.filter(case=late))
    ChangedCase.objects.filter(case=late).delete()
    unseen = replace(CASES, read=lambda cases: CASES.read(cases.exclude(pk=late.pk)))
    packing._pack_block(unseen, late.pk // packing.BLOCK_IDS, late.pk + 1)
    assert judgments()["HOLD"] == 0
    ChangedCase.objects.bulk_create(late_marks)
    assert judgments() == {"ALLOW": 1, "HOLD": 1}
    pack_everything()
    assert judgments() == {"ALLOW": 1, "HOLD": 1}


@pytest.mark.parametrize("block_exists", [False, True])
@pytest.mark.parametrize("rival_packs", [False, True])
def test_a_change_during_packing_is_not_lost(submit, operator, monkeypatch, block_exists, rival_packs):
    submit()
    if block_exists:
        pack_everything()
    held, store = submit(UNSURE), packing._store

    def change_then_store(*arguments):
        monkeypatch.setattr(packing, "_store", store)
        decline_case(case=held, person=operator, note="No.")
        if rival_packs:
            pack_everything()
        store(*arguments)

    monkeypatch.setattr(packing, "_store", change_then_store)
    pack_for(0)
    assert judgments() == {"ALLOW": 1, "STOP": 1}


def test_packing_while_a_page_reads_counts_nothing_twice(submit, small_blocks, operator):
    held = submit(UNSURE)
    for _ in range(20):
        submit()
    pack_everything()
    decline_case(case=held, person=operator, note="No.")
    submit()
    today = timezone.localdate()
    reading = packing.current_rows(
        CASES, Period(midnight(today - timedelta(1)), midnight(today + timedelta(2)))
    )
    parts = [next(reading)]
    pack_everything()
    ids = [pk for rows, mask in [*parts, *reading] for pk in rows.frame["id"].values[mask]]
    assert sorted(ids) == sorted(Case.objects.values_list("pk", flat=True))


def test_blocks_of_an_older_format_are_ignored_and_replaced(submit):
    submit()
    pack_everything()
    PackedBlock.objects.update(format_version=0, rows=b"unreadable")
    assert judgments() == {"ALLOW": 1}
    pack_everything()
    assert PackedBlock.objects.get().format_version == packing.BLOCK_FORMAT


@settings(max_examples=40, deadline=None)
@given(st.lists(st.integers(0, 2**63 - 1)), st.lists(st.text(max_size=3)), st.integers(0, 300))
def test_a_frame_survives_packing(numbers, labels, more):
    joined = Column.of_labels(labels).followed_by(Column.of_labels(range(more)))
    frame = PackedFrame(pack_frame({"id": Column.of_numbers(numbers), "labels": joined}))
    assert frame["id"].values.tolist() == numbers
    assert [frame["labels"].labels[code] for code in frame["labels"].values] == [*labels, *range(more)]


@pytest.mark.parametrize(
    ("zone", "day", "days", "unit", "buckets"),
    [
        ("America/New_York", date(2026, 3, 8), 1, "hour", 23),
        ("Asia/Kathmandu", date(2026, 3, 8), 1, "hour", 24),
        ("America/Santiago", date(2026, 9, 3), 7, "day", 7),  # a day with no midnight
        ("Asia/Shanghai", date(2026, 1, 1), 365, "week", 53),
        ("Europe/Berlin", date(2025, 1, 1), 730, "month", 24),
    ],
)
def test_buckets_suit_the_range_and_tile_it(zone, day, days, unit, buckets):
    with timezone.override(zone):
        period = Period(midnight(day), midnight(day + timedelta(days)))
        found = period.buckets()
        assert (period.unit, len(found), len(set(period.bucket_labels()))) == (unit, buckets, buckets)
        assert all(timezone.localtime(bucket.start).minute == 0 for bucket in found)
    assert (found[0].start, found[-1].end) == (period.start, period.end)
    assert all(before.end == after.start for before, after in pairwise(found))
