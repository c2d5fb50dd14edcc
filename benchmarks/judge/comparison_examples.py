"""What the encoder learns kinds of message and disagreements from."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.judge.corpora import TUNING, Corpus, Item, load_corpus, load_samples, read_jsonl
from benchmarks.judge.rows import Message, load_messages
from gate.decision.readings import Span
from gate.judges.question import read_question
from gate.judges.windows import Outline
from gate.text.layout import tidy


@dataclass(frozen=True)
class Comparison:
    texts: tuple[str, ...]
    output: str
    holds: bool = True


def swapped(text: str, item: Item) -> str:
    """The chunk with its answering words changed."""
    start, end, words = item.swap or (0, 0, "")
    return text[:start] + words + text[end:]


def _statement(text: str, span: Span) -> str:
    outline = Outline(read_question(""), text)
    places = [place for place, line in enumerate(outline.lines) if line.span[1] > span[0]]
    return outline.statement(places[0]) if places else text


def _disagreements(text: str, item: Item, others: list[str], rng: random.Random) -> list[Comparison]:
    """`others` are statements that bear on the question and agree, or that speak of something else."""
    original = _statement(text, item.swap[:2] if item.swap else next(iter(item.answers.values())))
    pairs = [(original, other, False) for other in others if other]
    if item.swap and item.agrees and item.differs:
        changed = _statement(swapped(text, item), item.swap[:2])
        pairs += [(original, item.agrees, False), (original, item.differs, True)]
        extra = [(original, changed, True), (changed, item.agrees, True), (item.agrees, item.differs, True)]
        pairs += [
            rng.choice(extra),
            *rng.sample([(original, original.lower(), False), extra[0], (changed, item.beside, False)], 1),
        ]
    question = tidy(rng.choice(item.wordings))
    return [
        Comparison((question, *rng.sample([a, b], 2)), "disagreement", differ) for a, b, differ in pairs if b
    ]


def _neighbours(corpus: Corpus, item: Item) -> list[str]:
    """The other answering chunks' statements, and the best line of a chunk that is retrieved beside them."""
    also = [_statement(corpus.text(key), span) for key, span in list(item.answers.items())[1:2]]
    question = read_question(item.wordings[0])
    misses = [c["text"] for c in corpus.retrieve(item.wordings[0]) if c["evidence_id"] not in item.answers]
    outlines = [outline for text in misses[:1] if (outline := Outline(question, text)).lines]
    return also or [outline.statement(outline.next_statement(outline.ranked()[0])) for outline in outlines]


def _desk_groups(corpus: Corpus, rng: random.Random) -> Iterator[list[Comparison]]:
    for item in corpus.items:
        wording = tidy(rng.choice(item.wordings))
        twin = tidy(rng.choice(item.twins)[0])
        yield [Comparison((rng.choice([wording, twin, *item.chat[2:]]),), "information")]
        if item.answers:
            others = _neighbours(corpus, item) if len(item.answers) > 1 or rng.random() < 0.4 else []
            yield _disagreements(corpus.text(next(iter(item.answers))), item, others, rng)


def _typed_anyhow(message: Message, rng: random.Random) -> str:
    text = tidy(message.text)
    return rng.choices([text, text.lower().rstrip("?.!"), text.upper()], (12, 7, 1))[0]


def comparison_groups(evalsets: Path, rng: random.Random) -> list[list[Comparison]]:
    groups = [group for name in TUNING for group in _desk_groups(load_corpus(evalsets, name), rng)]
    for text, items, _ in load_samples():
        groups.append(_disagreements(text, items[0], [items[0].beside], rng))
        groups.append([Comparison((tidy(rng.choice(items).wordings[0]),), "information")])
    own = [message for message in load_messages() if message.is_for_tuning]
    groups += [[Comparison((_typed_anyhow(message, rng),), message.kind)] for message in own]
    banking = read_jsonl(evalsets / "questions" / "banking77.jsonl")[::3]
    groups += [[Comparison((row["user_query"],), "information")] for row in rng.sample(banking, 300)]
    return [group for group in groups if group]
