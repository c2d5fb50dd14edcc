"""Help-desk corpora with their questions, and the part that each corpus plays."""

import json
import re
import runpy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from gate.decision.readings import Span

OWN_DATA = Path(__file__).with_name("data")
_SAMPLE_DESKS = OWN_DATA / "sample-desks"  # invented help sites
_LITERAL_REPEATS = 4

# The encoder learns from the first group, the scorers and every choice use the second, and the third is
# only scored.
TUNING = (
    *("tts-leave", "tts-tools", "tts-general", "tts-start", "tts-careers", "site-policy", "site-privacy"),
    *("ollama", "procrastinate", "guide-de", "guide-ja", "guide-ru", "guide-pt", "guide-it", "guide-zh"),
)
CALIBRATION = ("civicactions", "civicactions-it", "guide-fr")
HELD_OUT = ("clef", "healthchecks", "guide-es")

Answers = dict[str, Span]
"""The answering words of each chunk that answers."""


@dataclass(frozen=True)
class Item:
    """One question in three wordings, with look-alikes that ask something else."""

    kind: str
    wordings: list[str]
    answers: Answers
    twins: list[tuple[str, Answers]]
    swap: tuple[int, int, str] | None = None  # an edit that makes the first answering chunk say otherwise
    agrees: str = ""
    differs: str = ""
    beside: str = ""  # another value, of something else
    chat: list[str] = field(default_factory=list)  # an earlier question, its reply, and a follow-up


@dataclass(frozen=True)
class Corpus:
    name: str
    chunks: dict[str, dict[str, Any]]
    items: list[Item]
    retrieve: Callable[[str], list[dict[str, Any]]]

    def text(self, chunk_id: str) -> str:
        return str(self.chunks[chunk_id]["text"])


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def find_words(words: str, text: str) -> Span | None:
    found = re.search(r"\s*".join(map(re.escape, words.split())), text)
    return found.span() if found else None


@cache
def _row_maker(evalsets: Path) -> dict[str, Any]:
    return runpy.run_path(str(evalsets / "desk" / "rows.py"))


@cache
def load_corpus(evalsets: Path, name: str) -> Corpus:
    folder = evalsets / "desk" / name
    listed = read_jsonl(folder / "chunks.jsonl" if folder.exists() else _SAMPLE_DESKS / f"{name}.jsonl")
    chunks = {chunk["evidence_id"]: chunk for chunk in listed}

    def located(quotes: dict[str, str]) -> Answers:
        texts = {key: chunks[key]["text"] for key in quotes}
        return {key: find_words(quotes[key], text) or (0, len(text)) for key, text in texts.items()}

    items = []
    if (folder / "questions.jsonl").exists():
        items = [
            Item(
                row["kind"],
                row["ask"],
                located(row["answers"]),
                [(row["twin"], located(row["twin_answers"]))],
            )
            for row in read_jsonl(folder / "questions.jsonl")
        ]
        # Changed answers are written apart from the shared questions, and name their item by its number.
        for changes in read_jsonl(file) if (file := OWN_DATA / "changes" / f"{name}.jsonl").exists() else ():
            number = changes.pop("item")
            items[number] = replace(items[number], **changes)
    if (own := OWN_DATA / "desk" / f"{name}.jsonl").exists():
        items += [Item(**row) for row in read_jsonl(own)]
    return Corpus(name, chunks, items, _row_maker(evalsets)["retriever"](listed))


def tuning_corpora(evalsets: Path) -> list[Corpus]:
    samples = sorted(file.stem for file in _SAMPLE_DESKS.iterdir())
    return [load_corpus(evalsets, name) for name in (*TUNING, *samples)]


def desk_rows(evalsets: Path, name: str) -> Iterator[dict[str, Any]]:
    """Labelled requests of five chunks each, for each item's wordings and one of its twins."""
    corpus = load_corpus(evalsets, name)
    items = [
        {"kind": item.kind, "ask": item.wordings, "answers": item.answers}
        | {
            "twin": item.twins[number % len(item.twins)][0],
            "twin_answers": item.twins[number % len(item.twins)][1],
        }
        for number, item in enumerate(corpus.items)
    ]
    yield from _row_maker(evalsets)["rows"](name, list(corpus.chunks.values()), items)


def load_samples(literal_repeats: int = _LITERAL_REPEATS) -> Iterator[tuple[str, list[Item], list[str]]]:
    """Short sample passages, each with its items and with passages that narrowly miss the first item."""
    # Few other questions are answered in their own words, so a model learns to distrust shared words.
    literal = read_jsonl(OWN_DATA / "literal-samples.jsonl") * literal_repeats
    for row in (*read_jsonl(OWN_DATA / "samples.jsonl"), *literal):
        text = row["text"]
        items = [
            Item("", [ask], {"": find_words(words, text) or (0, len(text))}, []) for ask, words in row["yes"]
        ]
        swapped = find_words(row["swap"][0], text) if "swap" in row else None
        first = Item(
            "",
            items[0].wordings,
            items[0].answers,
            [(ask, {}) for ask in row["no"]],
            swapped and (*swapped, row["swap"][1]),
            row["agrees"],
            row.get("differs", ""),
            row.get("beside", ""),
        )
        yield text, [first, *items[1:]], row.get("misses", [])
