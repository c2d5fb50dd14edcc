"""Which parts of a passage to read, and in what order."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from gate.decision.readings import Span
from gate.judges.question import Question
from gate.text.layout import read_lines
from gate.text.values import find_whole

WINDOW_WORDS = 200
STANDS_ALONE = 5
"""A line of fewer words needs its lead-in."""


@dataclass(frozen=True, slots=True)
class Window:
    """Some of a passage's lines, joined in their order."""

    places: tuple[int, ...]
    text: str
    starts: tuple[int, ...]  # where each line begins in `text`
    size: int  # in words

    def place_at(self, offset: int) -> int:
        return self.places[max(sum(start <= offset for start in self.starts) - 1, 0)]


class Outline:
    """A passage's lines, each scored for how much of the question it covers."""

    def __init__(self, question: Question, text: str) -> None:
        self.text = text
        self.lines = read_lines(text)
        self.asked = frozenset(question.terms)
        shared = [line.terms & self.asked for line in self.lines]
        counts = Counter(term for terms in shared for term in terms)
        self.found = frozenset(counts)
        self.share_found = len(self.found) / max(len(self.asked), 1)
        # A word that is in every line does little to find the right one.
        weight = {term: 1 / (1 + math.log(count) / 2) for term, count in counts.items()}
        self.scores: list[float] = []
        for place, line in enumerate(self.lines):
            if not (shared[place] or line.parents or shared[place - 1]):
                self.scores.append(0)
                continue
            nearby = frozenset().union(*(shared[other] for other in self.context(place))) - shared[place]
            score = math.fsum(weight[t] for t in shared[place]) + math.fsum(weight[t] for t in nearby) / 2
            if score and question.expects and any(map(str.isdigit, line.text)):
                score += 0.4
            self.scores.append(score * (0.4 if line.role in ("heading", "question") else 1))

    def context(self, place: int) -> tuple[int, ...]:
        """The lines that this one may lean on: its heading, its lead-in and the sentence before."""
        line = self.lines[place]
        follows = place > 0 and line.role == "sentence" and place - 1 not in line.parents
        return (*line.parents, place - 1) if follows else line.parents

    def ranked(self, among: Sequence[int] | None = None) -> list[int]:
        return sorted(among or range(len(self.lines)), key=lambda place: -self.scores[place])

    def next_statement(self, place: int) -> int:
        """This line, or if it is a heading or a question, the one that follows it."""
        following = range(place, min(place + 3, len(self.lines)))
        return next((p for p in following if self.lines[p].role not in ("heading", "question")), place)

    def with_parents(self, place: int) -> Window:
        return self.window([place, *self.lines[place].parents])

    def statement(self, place: int) -> str:
        """What a line says, for comparing it: with its heading and lead-in, or the list under it."""
        end = self.quote(place)[1]
        quoted = (p for p in range(place, min(place + 8, len(self.lines))) if self.lines[p].span[0] < end)
        return self.window([*self.lines[place].parents, *quoted]).text

    def around(self, place: int, size: int, also: Sequence[int] = ()) -> Window:
        """A line with its context, the lines `also`, and its neighbours, up to about `size` words."""
        chosen = {place, *self.context(place)}
        used = sum(self.lines[other].size for other in chosen)
        near = range(max(place - 8, 0), min(place + 9, len(self.lines)))
        for other in (*also, *sorted(near, key=lambda other: abs(other - place))):
            if other not in chosen and (used := used + self.lines[other].size) <= size:
                chosen.add(other)
        return self.window(chosen)

    def surroundings(self, place: int) -> Window:
        return self.window([place, *self.context(place)])

    def coverage(self, places: Iterable[int]) -> float:
        found = frozenset().union(*(self.lines[place].terms & self.asked for place in places))
        return len(found) / max(len(self.asked), 1)

    def window(self, places: Iterable[int]) -> Window:
        chosen = tuple(sorted(set(places)))
        text, starts = "", []
        for line in (self.lines[place] for place in chosen):
            starts.append(len(text))
            text += line.text + (" " if line.text[-1] in ".?!:;,\"'”。？！：" else ". ")
        return Window(chosen, text.rstrip(), tuple(starts), sum(self.lines[place].size for place in chosen))

    def digest(self, size: int, among: Sequence[int] | None = None) -> Window:
        """The most promising lines, up to about `size` words, each under its heading and lead-in."""
        chosen: set[int] = set()
        used = 0
        for place in self.ranked(among)[:60]:
            wanted = {place, *self.lines[place].parents} - chosen
            cost = sum(self.lines[other].size for other in wanted)
            if not chosen or used + cost <= size:
                chosen |= wanted
                used += cost
        return self.window(chosen)

    def stretches(self, size: int) -> list[Window]:
        """The whole passage in overlapping runs of about `size` words, the most promising first."""
        runs: list[list[int]] = [[]]
        used = 0
        for place, line in enumerate(self.lines):
            if runs[-1] and used + line.size > size:
                runs.append([other for other in self.context(place) if self.lines[other].size < size // 4])
                used = sum(self.lines[other].size for other in runs[-1])
            runs[-1].append(place)
            used += line.size
        runs.sort(key=lambda run: -max((self.scores[place] for place in run), default=0))
        return [self.window(run) for run in runs if run]

    def quote(self, place: int) -> Span:
        """A line, with the list that it introduces or belongs to."""
        first = last = place
        lines = self.lines
        if lines[place].role == "item":
            first = next((p for p in lines[place].parents if lines[p].text.endswith(":")), place)
            first = first if lines[place].span[1] - lines[first].span[0] < 600 else place
        if lines[first].text.endswith(":") or lines[first].role in ("heading", "item"):
            while last + 1 < len(lines) and lines[last + 1].span[1] - lines[first].span[0] < 600:
                if lines[last + 1].role != "item" and not (last == first and lines[first].role != "item"):
                    break
                last += 1
        return lines[first].span[0], lines[last].span[1]

    def locate(self, words: str, places: Sequence[int]) -> Span | None:
        """Where words that were read in a window stand in the passage itself."""
        start, end = self.lines[places[0]].span[0], self.lines[places[-1]].span[1]
        kept = [at for at in range(start, end) if not self.text[at].isspace()]
        wanted = "".join(words.split())
        found = find_whole("".join(self.text[at] for at in kept).replace("’", "'"), wanted)
        return (kept[found], kept[found + len(wanted) - 1] + 1) if wanted and found >= 0 else None
