"""Labelled requests, and which of them the encoder may learn from."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.judge.corpora import OWN_DATA, read_jsonl
from gate.evaluation.labels import Label
from gate.request import Request, parse_request

SUFFICIENCY_SETS = ("squad2", "clapnq", "govrules")
FOLDS = 5


@dataclass(frozen=True)
class Row:
    request: Request
    label: Label

    @property
    def fold(self) -> int:
        """Rows that begin with the same passage share a fold."""
        first = self.request.evidence[0].text if self.request.evidence else self.request.question.lower()
        return zlib.crc32(first.encode()) % FOLDS

    @property
    def is_for_tuning(self) -> bool:
        """A third of each sufficiency set is mixed into the encoder's training, and is never scored."""
        return zlib.crc32(self.request.evidence[0].text.encode()) % 3 == 0


@dataclass(frozen=True)
class Message:
    text: str
    kind: str
    source: str  # its file, or its language

    @property
    def is_for_tuning(self) -> bool:
        """A quarter is kept back: that of decisions.jsonl for the figure, and the rest for calibration."""
        return zlib.crc32(self.text.lower().encode()) % 4 != 0


def load_messages() -> list[Message]:
    kinds = {"decision_request": "decision", "informational": "information"}
    return [
        *(
            Message(row["text"], row["label"], row["language"])
            for row in read_jsonl(OWN_DATA / "messages.jsonl")
        ),
        *(
            Message(row["user_query"], kinds[row["label"]], name)
            for name in ("decisions", "short-questions")
            for row in read_jsonl(OWN_DATA / f"{name}.jsonl")
        ),
    ]


def row_of(fields: Mapping[str, Any]) -> Row:
    given = {name: value for name, value in fields.items() if name not in ("id", "label")}
    defaults = {
        "request_id": fields.get("id"),
        "route_reason": "experiment_only",
        "permission_to_answer": True,
    }
    label = fields["label"]
    return Row(parse_request(defaults | given), (label,) if isinstance(label, str) else tuple(label))


def load_rows(path: Path) -> list[Row]:
    return [row_of(fields) for fields in read_jsonl(path)]


def tuning_rows(evalsets: Path) -> list[Row]:
    public = [
        row for name in SUFFICIENCY_SETS for row in load_rows(evalsets / "sufficiency" / f"{name}.jsonl")
    ]
    return [row for row in (*public, *load_rows(OWN_DATA / "workplace.jsonl")) if row.is_for_tuning]
