"""The models that the gate can run, each pinned to one revision."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

GRAPH_FORMAT = 3
"""Raise this when conversion changes, so that cached graphs are rebuilt."""

TOKENIZER_FILE = "tokenizer.json"
WORDS_FILE = "words.npy"
TUNINGS_FOLDER = Path(__file__).with_name("tunings")


@dataclass(frozen=True)
class Model:
    repository: str
    revision: str
    weights_sha256: str
    head: Literal["classify", "span", "embed"]
    tunings: tuple[str, ...] = ()  # low-rank differences in TUNINGS_FOLDER; each is converted to a graph
    # The first tuning gives an estimate after this many layers, where a reading can stop.
    early_layer: int = 0

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def graphs(self) -> tuple[str, ...]:
        return ("early", *self.tunings) if self.early_layer else self.tunings or ("model",)

    @property
    def converted_files(self) -> list[str]:
        return [TOKENIZER_FILE, WORDS_FILE, *(f"{graph}.onnx" for graph in self.graphs)]

    @property
    def tuning_files(self) -> dict[str, Path]:
        return {name: TUNINGS_FOLDER / f"{name}.safetensors" for name in self.tunings}

    @cached_property
    def label(self) -> str:
        """Names the weights and their conversion: in the cache, and in recorded judgments."""
        tuned = hashlib.sha256(b"".join(file.read_bytes() for file in self.tuning_files.values()))
        suffix = f"-{tuned.hexdigest()[:8]}" if self.tunings else ""
        return f"{self.name}-{self.revision[:8]}{suffix}-v{GRAPH_FORMAT}"


CROSS_ENCODER = Model(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "1427fd652930e4ba29e8149678df786c240d8825",
    "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
    "classify",
    tunings=("answers", "comparisons"),
    early_layer=6,
)
ENGLISH_RERANKER = Model(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    "classify",
    tunings=("reranker",),
    early_layer=3,
)
ENGLISH_CROSS_ENCODER = Model(
    "mixedbread-ai/mxbai-rerank-xsmall-v1",
    "b5c6e9da73abc3711f593f705371cdbe9e0fe422",
    "a29bc212faf59c136ad0fd5712ecd2346e7b32c44a25b690625bc9ecebb14b8f",
    "classify",
    tunings=("english",),
)
SPAN_READER = Model(
    "deepset/tinyroberta-squad2",
    "12b287c9df677e28b07f0a023850dba68c997dbf",
    "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
    "span",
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
