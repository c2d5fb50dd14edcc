"""Labelled answers and claims, and the part that each plays in fitting and scoring.

An answer in data/CORPUS.toml names its chunks in EVALSETS/desk/CORPUS, and marks each edit as
{kind|faithful|unfaithful}. It gives one faithful row, and one unfaithful row for each edit.
"""

import json
import re
import tomllib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DATA = Path(__file__).with_name("data")
FOLDS = 4
EXACT_KINDS = ("number", "name", "negation")

# A publisher's corpora share a fold. Those with none are only scored.
_FOLD_OF_CORPUS = {
    "tts-leave": 0,
    "tts-tools": 0,
    "civicactions": 1,
    "site-policy": 2,
    "ollama": 3,
    "procrastinate": 3,
    "clef": None,
    "healthchecks": None,
}
_EDIT = re.compile(r"\{(\w+)\|([^|{}]*)\|([^|{}]*)\}")
_PASSAGES = 3


@dataclass(frozen=True)
class Row:
    dataset: str
    id: str
    answer: str
    evidence: list[Any]
    kind: str  # "faithful", or what is wrong
    fold: int | None  # None if the row is held out of every fit

    @property
    def is_faithful(self) -> bool:
        return self.kind == "faithful"


def load_rows(evalsets: Path) -> list[Row]:
    return [*_desk_rows(evalsets), *_public_rows(evalsets), *_workplace_rows()]


def _desk_rows(evalsets: Path) -> Iterator[Row]:
    for corpus, fold in _FOLD_OF_CORPUS.items():
        chunks = _read_jsonl(evalsets / "desk" / corpus / "chunks.jsonl")
        places = {chunk["evidence_id"]: place for place, chunk in enumerate(chunks)}
        for number, answer in enumerate(_read_toml(corpus)["answer"]):
            # The neighbouring chunks stand in for the other passages that retrieval would find.
            used = [places[name] for name in answer["chunks"]]
            nearest = sorted(places.values(), key=lambda place: min(abs(place - own) for own in used))
            evidence = [chunks[place] for place in sorted(nearest[:_PASSAGES])]
            text = answer["text"].strip()
            yield Row("desk", f"{corpus}-{number}", _EDIT.sub(r"\2", text), evidence, "faithful", fold)
            for count, edit in enumerate(_EDIT.finditer(text), 1):
                edited = _EDIT.sub(r"\2", text[: edit.start()] + edit[3] + text[edit.end() :])
                yield Row("desk", f"{corpus}-{number}.{count}", edited, evidence, edit[1], fold)


def _public_rows(evalsets: Path) -> Iterator[Row]:
    for dataset, file in {"ragtruth": "ragtruth_rest", "begin": "begin", "wice": "wice"}.items():
        for case in _read_jsonl(evalsets / "claims" / f"{file}.jsonl"):
            # RAGTruth has six answers to each question, which stay together. Few are held out.
            key, parts = (case["evidence"][0]["text"], 4) if dataset == "ragtruth" else (case["id"], 3)
            lot = zlib.crc32(key.encode())
            kind = "faithful" if case["label"] == "supported" else "unfaithful"
            fold = lot // parts % FOLDS if lot % parts else None
            yield Row(dataset, case["id"], case["claim"], case["evidence"], kind, fold)


def _workplace_rows() -> Iterator[Row]:
    for file in ("claims_fit", "claims_test"):
        for number, group in enumerate(_read_toml(file)["group"]):
            evidence = group.pop("evidence")
            fold = number % FOLDS if file == "claims_fit" else None
            for key, claims in group.items():
                kind = {"paraphrase": "faithful", "joined": "faithful", "date": "number"}.get(key, key)
                for count, claim in enumerate(claims):
                    yield Row("workplace", f"{file}-{number}-{key}-{count}", claim, evidence, kind, fold)


def _read_toml(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


def _read_jsonl(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
