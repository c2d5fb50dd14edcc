"""A message that asks two or three things is read as that many questions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from gate.decision.readings import PassageReading, Reading
from gate.judges.question import parts_of
from gate.judges.scope import DOUBT

_ANSWERED = 0.6

ReadPart = Callable[[str, Sequence[str], int], Reading]
"""Reads the passages for one part, given the parts before it and the number of parts."""


def read_in_parts(question: str, read_part: ReadPart) -> Reading:
    """Each passage stands as the answer to its best part. While a part has no answer, scope is in doubt."""
    parts = parts_of(question)
    by_part = [read_part(part, parts[:number], len(parts)) for number, part in enumerate(parts)]
    if len(parts) == 1:
        return by_part[0]
    rows = zip(*(reading.passages for reading in by_part), strict=True)
    best = [
        max(row, key=lambda item: (item.signals.answer_confidence is None, _support(item))) for row in rows
    ]
    for part, reading in zip(parts, by_part, strict=True):
        if all(_support(item) < _ANSWERED for item in reading.passages):
            best = [_in_doubt(item, f'does not answer "{part}"') for item in best]
    return Reading(tuple(best), tuple(pair for reading in by_part for pair in reading.disagreements))


def _support(item: PassageReading) -> float:
    confidence = item.signals.answer_confidence or 0.0
    return confidence if (item.signals.scope or 0) > DOUBT else confidence / 2


def _in_doubt(item: PassageReading, note: str) -> PassageReading:
    if (item.signals.scope or 0) <= DOUBT:
        return item
    return replace(item, signals=replace(item.signals, scope=DOUBT), scope_note=note)
