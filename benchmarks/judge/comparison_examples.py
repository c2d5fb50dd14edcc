"""What the encoder learns kinds of message and disagreements from."""

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.judge.corpora import Corpus, Item, load_samples, read_jsonl, tuning_corpora
from benchmarks.judge.rows import Message, load_messages
from gate.decision.readings import Span
from gate.judges.question import read_question
from gate.judges.windows import STANDS_ALONE, Outline
from gate.text.language import is_english
from gate.text.layout import read_lines, tidy

_MOVED_SHARE = 0.35


@dataclass(frozen=True)
class Comparison:
    texts: tuple[str, ...]
    output: str
    holds: bool = True


def swapped(text: str, item: Item) -> str:
    """The chunk with its answering words changed."""
    start, end, words = item.swap or (0, 0, "")
    return text[:start] + words + text[end:]


def _statement(text: str, span: Span, *, with_headings: bool) -> str:
    outline = Outline(read_question(""), text)
    places = [place for place, line in enumerate(outline.lines) if line.span[1] > span[0]]
    if not places:
        return text
    line = outline.lines[places[0]]
    return outline.statement(places[0]) if with_headings or line.size < STANDS_ALONE else line.text


def _retyped(statement: str, rng: random.Random) -> str:
    """A near copy that says the same: it has lost its capitals or its articles."""
    return rng.choice([statement.lower(), re.sub(r"\b(?:the|an?) ", "", statement)])


def _disagreements(
    text: str, item: Item, others: list[str], heading: str, rng: random.Random
) -> list[Comparison]:
    """`others` are statements that bear on the question and agree, or that speak of something else."""
    span = item.swap[:2] if item.swap else next(iter(item.answers.values()))
    original = _statement(text, span, with_headings=rng.random() < 0.5)
    pairs = [(original, other, False) for other in others if other]
    if item.swap and item.agrees and item.differs:
        changed = _statement(swapped(text, item), span, with_headings=rng.random() < 0.5)
        # The two pairs of each couple look alike, so that only their meaning tells them apart.
        couples = [
            [(original, item.agrees, False), (original, item.differs, True)],
            [(original, item.agrees, False), (changed, item.agrees, True)],
            [(original, item.beside, False), (original, item.differs, True)],
            [(item.agrees, item.beside, False), (item.agrees, item.differs, True)],
            [
                (original, _retyped(_statement(text, span, with_headings=False), rng), False),
                (original, changed, True),
            ],
        ]
        pairs += dict.fromkeys(pair for couple in rng.sample(couples, 2) for pair in couple)
    if rng.random() < _MOVED_SHARE:  # pages that disagree seldom share their headings
        pairs = [(a, b and f"{heading}. {b}", differ) for a, b, differ in pairs]
    question = tidy(rng.choice(item.wordings))
    return [
        Comparison((question, *rng.sample([a, b], 2)), "disagreement", differ) for a, b, differ in pairs if b
    ]


def _neighbours(corpus: Corpus, item: Item) -> list[str]:
    """The other answering chunks' statements, and the best line of a chunk that is retrieved beside them."""
    also = [
        _statement(corpus.text(key), span, with_headings=True)
        for key, span in list(item.answers.items())[1:2]
    ]
    question = read_question(item.wordings[0])
    misses = [c["text"] for c in corpus.retrieve(item.wordings[0]) if c["evidence_id"] not in item.answers]
    outlines = [outline for text in misses[:1] if (outline := Outline(question, text)).lines]
    return also or [outline.statement(outline.next_statement(outline.ranked()[0])) for outline in outlines]


def _headings(texts: Iterable[str]) -> list[str]:
    return [line.text for text in texts for line in read_lines(text) if line.role == "heading"] or ["FAQ"]


def disagreement_groups(evalsets: Path, rng: random.Random) -> list[list[Comparison]]:
    samples = list(load_samples())
    headings = _headings(text for text, *_ in samples if is_english(text))
    groups = [
        _disagreements(text, first, [first.beside], rng.choice(headings), rng)
        for text, (first, *_), _ in samples
    ]
    for corpus in tuning_corpora(evalsets):
        headings = _headings(map(corpus.text, corpus.chunks))
        for item in (item for item in corpus.items if item.answers):
            others = _neighbours(corpus, item) if len(item.answers) > 1 or rng.random() < 0.2 else []
            text = corpus.text(next(iter(item.answers)))
            groups.append(_disagreements(text, item, others, rng.choice(headings), rng))
    return [group for group in groups if group]


def _typed_anyhow(message: Message, rng: random.Random) -> str:
    text = tidy(message.text)
    return rng.choices([text, text.lower().rstrip("?.!"), text.upper()], (12, 7, 1))[0]


def message_groups(evalsets: Path, rng: random.Random) -> list[list[Comparison]]:
    items = [item for corpus in tuning_corpora(evalsets) for item in corpus.items]
    questions = [rng.choice([*item.wordings, item.twins[0][0], *item.chat[2:]]) for item in items]
    questions += [rng.choice(items).wordings[0] for _, items, _ in load_samples()]
    banking = read_jsonl(evalsets / "questions" / "banking77.jsonl")[::3]
    questions += [row["user_query"] for row in rng.sample(banking, 300)]
    own = [message for message in load_messages() if message.is_for_tuning] * 2
    return [
        *([Comparison((tidy(question),), "information")] for question in questions),
        *([Comparison((_typed_anyhow(message, rng),), message.kind)] for message in own),
    ]
