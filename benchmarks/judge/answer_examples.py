"""What the encoder learns answering from. Each pass draws its own windows and misses."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.judge.corpora import Answers, Corpus, Item, find_words, load_samples, tuning_corpora
from benchmarks.judge.rows import tuning_rows
from gate.decision.readings import Span
from gate.judges.question import read_question, with_history
from gate.judges.windows import WINDOW_WORDS, Outline, Window
from gate.text.language import is_english
from gate.text.layout import tidy

_UNRELATED_SHARE = 0.2
_EMBEDDED_SHARE = 0.3
_LEAST_WORDS, _MOST_WORDS = 10, 60


@dataclass(frozen=True)
class Pair:
    question: str
    text: str
    answers: bool
    words: Span | None = None  # in `text`; unknown for rows that are labelled as a whole


@dataclass(frozen=True)
class _Drawing:
    rng: random.Random
    whole_share: float

    def window(self, outline: Outline, needed: Sequence[int]) -> Window:
        """The needed lines under their headings, and some lines on either side."""
        size = (
            WINDOW_WORDS
            if self.rng.random() < self.whole_share
            else self.rng.randint(_LEAST_WORDS, _MOST_WORDS)
        )
        first, last = min(needed), max(needed)
        used = sum(line.size for line in outline.lines[first : last + 1])
        while used < size and (sides := [p for p in (first - 1, last + 1) if 0 <= p < len(outline.lines)]):
            place = self.rng.choice(sides)
            first, last, used = min(first, place), max(last, place), used + outline.lines[place].size
        return outline.window([*range(first, last + 1), *outline.context(min(needed))])

    def pairs_on(self, text: str, asked: Sequence[tuple[str, Span | None]]) -> list[Pair]:
        """Several questions on one window, so that only the question tells their labels apart."""
        outline = Outline(read_question(asked[0][0]), text)
        if not outline.lines:
            return []

        def places(span: Span) -> list[int]:
            return [
                p for p, line in enumerate(outline.lines) if line.span[0] < span[1] and span[0] < line.span[1]
            ]

        needed = [place for _, span in asked if span for place in places(span)]
        window = self.window(outline, needed or outline.ranked()[:1])

        def marked(span: Span) -> Span | None:
            lines = [outline.lines[place].text for place in places(span)]
            return find_words(tidy(text[span[0] : span[1]]), window.text) or find_words(
                "".join(lines[:1]), window.text
            )

        return [
            Pair(tidy(question), window.text, bool(span), span and marked(span)) for question, span in asked
        ]

    def item_groups(self, corpus: Corpus, item: Item) -> Iterator[list[Pair]]:
        asked: list[tuple[str, Answers]] = [
            (wording, item.answers) for wording in self.rng.sample(item.wordings, 2)
        ]
        asked += item.twins
        other = self.rng.choice(corpus.items)
        if item.chat:
            asked.append((with_history(item.chat[2], item.chat[:1]), item.answers))
        if other is not item and self.rng.random() < 0.15:
            # An earlier question neither hides an answer nor stands in for the present one.
            wording, (twin, twin_answers) = self.rng.choice(item.wordings), self.rng.choice(item.twins)
            asked.append((with_history(wording, [self.rng.choice(other.wordings)]), item.answers))
            asked.append((with_history(twin, [wording]), twin_answers))
        if item.answers:
            chunk = self.rng.choice(list(item.answers))
            yield self.pairs_on(
                corpus.text(chunk), [(question, answers.get(chunk)) for question, answers in asked]
            )
        if item.agrees and item.differs and self.rng.random() < 0.4:
            sentence = self.rng.choice([item.agrees, item.differs])
            unanswered = [twin for twin, answers in item.twins if not answers]
            twins = [
                Pair(tidy(twin), sentence, False) for twin in self.rng.sample(unanswered, len(unanswered[:1]))
            ]
            yield [Pair(tidy(self.rng.choice(item.wordings)), sentence, True), *twins]
        for question, answers in asked[: 2 + len(item.twins)]:
            if answers and answers is not item.answers:
                chunk = self.rng.choice(list(answers))
                yield self.pairs_on(corpus.text(chunk), [(question, answers[chunk])])
            if self.rng.random() < 0.5:
                misses = [found for found in corpus.retrieve(question) if found["evidence_id"] not in answers]
                for found in self.rng.choices(misses, (5, 3, 2, 1, 1)[: len(misses)]) if misses else ():
                    yield self.pairs_on(found["text"], [(question, None)])

    def sample_groups(self) -> Iterator[list[Pair]]:
        samples = list(load_samples())
        for text, items, misses in samples:
            asked: list[tuple[str, Span | None]] = [(item.wordings[0], item.answers[""]) for item in items]
            asked += [(twin, None) for twin, _ in items[0].twins]
            # Sometimes the passage and its misses stand below lines on something else.
            above = f"{self.rng.choice(samples)[0]}\n\n" if self.rng.random() < _EMBEDDED_SHARE else ""
            above = above if is_english(above) == is_english(text) else ""
            moved = [(ask, span and (span[0] + len(above), span[1] + len(above))) for ask, span in asked]
            yield self.pairs_on(
                above + text, [(self.rng.choice([ask, ask, ask, ask.lower()]), span) for ask, span in moved]
            )
            restated = self.rng.choice([items[0].agrees, items[0].differs or text])
            yield [
                Pair(tidy(asked[0][0]), restated, True),
                *(pair for miss in misses for pair in self.pairs_on(above + miss, [(asked[0][0], None)])),
            ]


def _row_groups(evalsets: Path) -> Iterator[list[Pair]]:
    """A row labels no single passage, unless it has only one or none of them answers."""
    for row in tuning_rows(evalsets):
        request, answers = row.request, row.label == ("answerable",)
        for passage in request.evidence if len(request.evidence) == 1 or not answers else ():
            outline = Outline(read_question(request.question), passage.text)
            yield [Pair(tidy(request.question), outline.digest(WINDOW_WORDS).text, answers)]


def answer_groups(evalsets: Path, rng: random.Random, whole_share: float) -> list[list[Pair]]:
    """`whole_share` of the windows are whole chunks. The rest are a few lines, which teach faster."""
    drawing = _Drawing(rng, whole_share)
    desks = [
        group
        for corpus in tuning_corpora(evalsets)
        for item in corpus.items
        for group in drawing.item_groups(corpus, item)
    ]
    groups = [group for group in (*desks, *drawing.sample_groups(), *_row_groups(evalsets)) if group]
    # Without unrelated questions, any short passage looks like an answer.
    for group in groups:
        if any(pair.answers for pair in group) and rng.random() < _UNRELATED_SHARE:
            group.append(Pair(rng.choice(groups)[0].question, group[0].text, False))
    return groups
