"""What the encoder learns answering from. Each pass draws its own windows and misses."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.judge.corpora import TUNING, Answers, Corpus, Item, find_words, load_corpus, load_samples
from benchmarks.judge.rows import tuning_rows
from gate.decision.readings import Span
from gate.judges.question import read_question, with_history
from gate.judges.windows import WINDOW_WORDS, Outline, Window
from gate.text.layout import tidy

_WHOLE_CHUNKS = 0.25  # the rest are cut to a few lines, which teach nearly as much in half the time
_SHORT_CHARS = 260
_LEAST_WORDS, _MOST_WORDS = 10, 55


@dataclass(frozen=True)
class Pair:
    question: str
    text: str
    answers: bool
    words: Span | None = None  # in `text`; unknown for rows that are labelled as a whole


def _window(outline: Outline, needed: Sequence[int], rng: random.Random) -> Window:
    """The needed lines under their headings, and some lines on either side."""
    size = WINDOW_WORDS if rng.random() < _WHOLE_CHUNKS else rng.randint(_LEAST_WORDS, _MOST_WORDS)
    first, last = min(needed), max(needed)
    used = sum(line.size for line in outline.lines[first : last + 1])
    while used < size and (sides := [p for p in (first - 1, last + 1) if 0 <= p < len(outline.lines)]):
        place = rng.choice(sides)
        first, last, used = min(first, place), max(last, place), used + outline.lines[place].size
    return outline.window([*range(first, last + 1), *outline.context(min(needed))])


def _pairs_on(text: str, asked: Sequence[tuple[str, Span | None]], rng: random.Random) -> list[Pair]:
    """Several questions on one window, so that only the question tells their labels apart."""
    outline = Outline(read_question(asked[0][0]), text)
    if not outline.lines:
        return []

    def places(span: Span) -> list[int]:
        return [
            p for p, line in enumerate(outline.lines) if line.span[0] < span[1] and span[0] < line.span[1]
        ]

    needed = [place for _, span in asked if span for place in places(span)]
    window = _window(outline, needed or outline.ranked()[:1], rng)

    def marked(span: Span) -> Span | None:
        lines = [outline.lines[place].text for place in places(span)]
        return find_words(tidy(text[span[0] : span[1]]), window.text) or find_words(
            "".join(lines[:1]), window.text
        )

    return [Pair(tidy(question), window.text, bool(span), span and marked(span)) for question, span in asked]


def _item_groups(corpus: Corpus, item: Item, rng: random.Random) -> Iterator[list[Pair]]:
    asked: list[tuple[str, Answers]] = [(wording, item.answers) for wording in rng.sample(item.wordings, 2)]
    asked += item.twins
    other = rng.choice(corpus.items)
    if item.chat:
        asked.append((with_history(item.chat[2], item.chat[:1]), item.answers))
    if other is not item and rng.random() < 0.25:
        # An earlier question neither hides an answer nor stands in for the present one.
        wording, (twin, twin_answers) = rng.choice(item.wordings), rng.choice(item.twins)
        asked.append((with_history(wording, [rng.choice(other.wordings)]), item.answers))
        asked.append((with_history(twin, [wording]), twin_answers))
    if item.answers:
        chunk = rng.choice(list(item.answers))
        yield _pairs_on(
            corpus.text(chunk), [(question, answers.get(chunk)) for question, answers in asked], rng
        )
    for question, answers in asked[: 2 + len(item.twins)]:
        if answers and answers is not item.answers:
            chunk = rng.choice(list(answers))
            yield _pairs_on(corpus.text(chunk), [(question, answers[chunk])], rng)
        if rng.random() < 0.7:
            misses = [found for found in corpus.retrieve(question) if found["evidence_id"] not in answers]
            for found in rng.choices(misses, (5, 3, 2, 1, 1)[: len(misses)]) if misses else ():
                yield _pairs_on(found["text"], [(question, None)], rng)


def _sample_groups(rng: random.Random) -> Iterator[list[Pair]]:
    for text, items, misses in load_samples():
        asked: list[tuple[str, Span | None]] = [(item.wordings[0], item.answers[""]) for item in items]
        asked += [(twin, None) for twin, _ in items[0].twins]
        yield _pairs_on(text, [(rng.choice([ask, ask, ask, ask.lower()]), span) for ask, span in asked], rng)
        restated = Pair(tidy(asked[0][0]), rng.choice([items[0].agrees, items[0].differs]), True)
        yield [restated, *(pair for miss in misses for pair in _pairs_on(miss, [(asked[0][0], None)], rng))]


def _row_groups(evalsets: Path) -> Iterator[list[Pair]]:
    """A row labels no single passage, unless it has only one or none of them answers."""
    for row in tuning_rows(evalsets):
        request, answers = row.request, row.label == ("answerable",)
        for passage in request.evidence if len(request.evidence) == 1 or not answers else ():
            outline = Outline(read_question(request.question), passage.text)
            yield [Pair(tidy(request.question), outline.digest(WINDOW_WORDS).text, answers)]


def answer_groups(evalsets: Path, rng: random.Random) -> list[list[Pair]]:
    corpora = [load_corpus(evalsets, name) for name in TUNING]
    desks = [group for c in corpora for item in c.items for group in _item_groups(c, item, rng)]
    return [group for group in (*desks, *_sample_groups(rng), *_row_groups(evalsets)) if group]


def closing_groups(evalsets: Path, rng: random.Random) -> list[list[Pair]]:
    """A short last pass that adds unrelated pairs. Without them, any short passage looks like an answer."""
    groups = answer_groups(evalsets, rng)
    short = [group for group in groups if len(group[0].text) < _SHORT_CHARS]
    questions = [pair.question for group in groups for pair in group]

    def unrelated(text: str) -> Pair:
        return Pair(rng.choice(questions), text, False)

    mixed = [[*rng.sample(group, min(len(group), 2)), unrelated(group[0].text)] for group in short]
    answered = [group for group in mixed if any(pair.answers for pair in group)]
    return [*rng.sample(answered, min(len(answered), 1_300)), *rng.sample(groups, 550)]
