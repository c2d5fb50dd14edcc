"""One loaded copy of each model per process, shared by all threads."""

import os
import threading
import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gate.errors import JudgeBusy, JudgeError
from gate.inference import store
from gate.inference.catalog import TOKENIZER_FILE, WORDS_FILE, Model
from gate.inference.checkpoints import distance_rows
from gate.inference.turns import model_turn

MAX_TOKENS = 512
_MAX_THREADS = 4  # these models are too small to gain from more
_LOAD_WAIT_SECONDS = 5
_RETRY_AFTER_SECONDS = 15


Array = NDArray[np.float32]


class Session:
    def __init__(self, model: Model, folder: Path) -> None:
        # Embedding a question takes a few milliseconds, which is not worth a second wait in line.
        self._turn = nullcontext if model.head == "embed" else model_turn
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a "</s>" in a passage is only text
        self._is_roberta = self._tokenizer.token_to_id("<s>") == 0
        marks = ("<s>", "</s>") if self._is_roberta else ("[CLS]", "[SEP]")
        self._open, self._close = map(self._tokenizer.token_to_id, marks)
        self._words = np.load(folder / WORDS_FILE, mmap_mode="r")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = model_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The graph is already fused where that pays.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3
        self._graphs = {
            name: onnxruntime.InferenceSession(
                str(folder / f"{name}.onnx"), options, ["CPUExecutionProvider"]
            )
            for name in model.graphs
        }
        self._reads_distances = "distances" in {
            item.name for item in self._graphs[model.graphs[0]].get_inputs()
        }

    def tokenize(self, text: str) -> list[int]:
        return self.tokenize_with_places(text)[0]

    def tokenize_with_places(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        # The multilingual vocabulary lists its marks as ordinary pieces too.
        marks = (self._open, self._close)
        kept = [
            (token, place)
            for token, place in zip(encoding.ids, encoding.offsets, strict=True)
            if token not in marks
        ]
        return [token for token, _ in kept], [place for _, place in kept]

    def run(self, *texts: list[int], graph: str = "model") -> list[Array]:
        """The outputs for one text or several, which must fit `MAX_TOKENS` with two marks added for each."""
        ids = [self._open, *texts[0], self._close]
        second_from = len(ids)
        for text in texts[1:]:
            ids += [self._close] * self._is_roberta + [*text, self._close]
        places = np.arange(len(ids), dtype=np.int64)
        inputs: dict[str, NDArray[Any]] = {"words": self._words[ids].astype(np.float32)}
        if self._reads_distances:
            inputs["distances"] = distance_rows(len(ids))
            inputs["mirrored"] = inputs["distances"][::-1].copy()
        else:
            inputs["types"] = ((places >= second_from) & (not self._is_roberta)).astype(np.int64)
            inputs["positions"] = places + (2 if self._is_roberta else 0)
        return self.run_on(inputs, graph)

    def run_on(self, inputs: Mapping[str, NDArray[Any]], graph: str) -> list[Array]:
        with self._turn():
            outputs = self._graphs[graph].run(None, {name: values[None] for name, values in inputs.items()})
        return [output[0] for output in outputs]


def model_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MAX_THREADS)


_loading = threading.Lock()
_sessions: dict[Model, Session] = {}
_failures: dict[Model, tuple[float, JudgeError]] = {}


def load(model: Model) -> Session:
    """Download, convert and load on first use. Raises `JudgeError` with advice if that can't be done."""
    if model not in _sessions:
        if not _loading.acquire(timeout=_LOAD_WAIT_SECONDS):
            raise JudgeBusy
        try:
            if model not in _sessions:
                _sessions[model] = _open_unless_just_failed(model)
        finally:
            _loading.release()
    return _sessions[model]


def _open_unless_just_failed(model: Model) -> Session:
    """With no network, each request should fail at once, not wait for its own download to time out."""
    if model in _failures:
        failed_at, error = _failures[model]
        if time.monotonic() - failed_at < _RETRY_AFTER_SECONDS:
            raise JudgeError(str(error), error.fail_reason)
    try:
        return _open(model)
    except JudgeError as error:
        _failures[model] = (time.monotonic(), error)
        raise


def _open(model: Model) -> Session:
    folder = store.prepare(model)
    with suppress(Exception):  # a damaged cache; neither library has an error class for it
        return Session(model, folder)
    folder = store.prepare(model, rebuild=True)
    try:
        return Session(model, folder)
    except Exception as error:
        raise JudgeError(f"Could not load the model in {folder} ({type(error).__name__}: {error})") from error
