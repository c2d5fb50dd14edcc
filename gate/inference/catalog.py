"""The models that the gate can run, each pinned to one revision."""

from dataclasses import dataclass
from typing import Literal

GRAPH_FORMAT = 1
"""Raise this when conversion changes, so that cached graphs are rebuilt."""


@dataclass(frozen=True, slots=True)
class Model:
    repository: str
    revision: str
    weights_sha256: str
    head: Literal["classify", "span", "embed"]
    tokenizer_from: "Model | None" = None  # for a repository that has no tokenizer.json

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def label(self) -> str:
        """Names the weights and their conversion: in the cache, and in recorded judgments."""
        return f"{self.name}-{self.revision[:8]}-v{GRAPH_FORMAT}"


RERANKER = Model(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    "classify",
)
READER = Model(
    "deepset/tinyroberta-squad2",
    "12b287c9df677e28b07f0a023850dba68c997dbf",
    "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
    "span",
)
LARGE_READER = Model(
    "deepset/roberta-base-squad2",
    "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "ac5db66fdcfecb400345d09787b71009d60805ef9883451071669cf951b5e2c7",
    "span",
    tokenizer_from=READER,
)
ENTAILMENT = Model(
    "cross-encoder/nli-MiniLM2-L6-H768",
    "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "ec9c5b6a08b60d7a01b465c7ed44b496244dfd1bed3274c95875a74cea89ab35",
    "classify",
)
EMBEDDER = Model(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "embed",
)
