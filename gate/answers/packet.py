"""The proof packet: everything that a generator may draw on."""

from collections.abc import Sequence
from typing import Any

from gate.request import Passage

SCHEMA_VERSION = "v1"


def citation(passage: Passage) -> str:
    """One line that depends on the passage alone, so it reads the same in every answer."""
    name = " ".join((passage.source or "").split()) or " ".join(f"Passage {passage.evidence_id}".split())
    return "".join(character for character in name if character.isprintable())


def build_packet(question: str, passages: Sequence[Passage]) -> dict[str, Any]:
    """`passages` are the accepted ones. They keep the ids that they have in the case."""
    return {
        "schemaVersion": SCHEMA_VERSION,
        "question": question,
        "evidence": [{"id": p.evidence_id, "citation": citation(p), "excerpt": p.text} for p in passages],
    }
