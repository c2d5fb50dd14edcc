"""Finds the line of a passage that answers best, reading the promising windows first."""

from collections import defaultdict
from dataclasses import dataclass

from gate.inference.catalog import ENGLISH_CROSS_ENCODER, Model
from gate.inference.cross_encoder import Match
from gate.judges.reader.budget import Budget, OutOfBudget
from gate.judges.windows import WINDOW_WORDS, Outline, Window

HOPELESS = -3.0
"""A window whose early estimate is lower is not read through the remaining layers."""

_WORTH_A_SECOND_LOOK = -2.5
_CONVINCING = 2.0
_SECOND_LOOK_WORDS = 80
_MOST_WINDOWS = 8
_FEW_WORDS = 30
_FEW_LINES = 12
# Shares of the question's words.
_PROMISING_LINE = 0.5
_MOST_WORDS = 0.75


@dataclass(frozen=True, slots=True)
class Candidate:
    match: Match
    window: Window
    place: int  # the line that answers best
    words: str  # the answering words in it
    other_places: tuple[int, ...] = ()  # other lines that have answering words, the likeliest first


def _candidate(match: Match, window: Window, outline: Outline) -> Candidate:
    shares: dict[int, float] = defaultdict(float)
    for _, end, share in match.words:
        shares[window.place_at(end - 1)] += share
    if not shares:
        return Candidate(match, window, outline.next_statement(outline.ranked(window.places)[0]), "")
    place, *others = sorted(shares, key=shares.__getitem__, reverse=True)
    in_line = [word for word in match.words if window.place_at(word[1] - 1) == place]
    likely = [word for word in in_line if word[2] >= max(share for *_, share in in_line) / 2]
    # Another row of a table is about another thing.
    rest = [other for other in others if outline.lines[other].role not in ("row", "field")]
    words = window.text[likely[0][0] : likely[-1][1]].strip()
    return Candidate(match, window, outline.next_statement(place), words, tuple(rest[:2]))


def _windows(outline: Outline) -> list[Window]:
    """One good line is undervalued among lines on other things, so it is read by itself as well."""
    windows = outline.stretches(WINDOW_WORDS)[:_MOST_WINDOWS]
    if len(outline.lines) > _FEW_LINES and outline.coverage(best := outline.ranked()[:1]) >= _MOST_WORDS:
        windows.insert(1, outline.with_parents(outline.next_statement(best[0])))
    return windows


def find_candidate(model: Model, asked: str, outline: Outline, budget: Budget) -> Candidate | None:
    """None if the passage counts as unread: nothing convincing was found, and promising lines are left."""
    best: Candidate | None = None
    unseen = set(range(len(outline.lines)))
    for window in _windows(outline):
        try:
            match = budget.match(model, asked, window.text, HOPELESS)
        except OutOfBudget:
            break
        unseen.difference_update(window.places)
        if not best or match.score > best.match.score:
            best = _candidate(match, window, outline)
        if match.score >= _CONVINCING:
            return best
    return None if any(outline.coverage([place]) > _PROMISING_LINE for place in unseen) else best


def look_again(asked: str, outline: Outline, found: Candidate, budget: Budget) -> Candidate:
    """The slower and better English model reads the lines that the first reading picked out, if any."""
    is_cheap = found.window.size <= _FEW_WORDS and outline.share_found >= _PROMISING_LINE
    if found.match.score < _WORTH_A_SECOND_LOOK and not is_cheap:
        return found
    marked = sorted(found.match.words, key=lambda word: -word[2])
    also = [found.window.place_at(end - 1) for _, end, _ in marked]
    window = outline.around(found.place, _SECOND_LOOK_WORDS, also)
    return _candidate(budget.match(ENGLISH_CROSS_ENCODER, asked, window.text), window, outline)
