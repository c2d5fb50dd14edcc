"""One loaded copy of each model per process, shared by all threads."""

import os
import threading
import time
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from gate.errors import JudgeBusy, JudgeError
from gate.inference import store
from gate.inference.catalog import Model
from gate.inference.turns import model_turn

MAX_TOKENS = 512
_MAX_THREADS = 4  # these models are too small to gain from more
_LOAD_WAIT_SECONDS = 5
_RETRY_AFTER_SECONDS = 15


class Session:
    def __init__(self, folder: Path, *, takes_turns: bool) -> None:
        self._takes_turns = takes_turns
        self._tokenizer = Tokenizer.from_file(folder / store.TOKENIZER_FILE).compile()
        self._is_roberta = self._tokenizer.token_to_id("<s>") == 0
        marks = ("<s>", "</s>") if self._is_roberta else ("[CLS]", "[SEP]")
        self._open, self._close = (self._tokenizer.token_to_id(mark) or 0 for mark in marks)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(_usable_cores(), _MAX_THREADS)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # The graph is already fused where that pays.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = 3
        self._graph = onnxruntime.InferenceSession(
            str(folder / store.GRAPH_FILE), options, providers=["CPUExecutionProvider"]
        )

    def tokenize(self, text: str) -> list[int]:
        # With encode_special_tokens, a "[SEP]" in a passage is only text.
        return self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        ).ids

    def knows(self, word: str) -> bool:
        return self._tokenizer.token_to_id(word) is not None

    def characters_in(self, text: str, leading_ids: list[int]) -> int:
        """How much of `text` its first tokens cover. RoBERTa spells a token with one symbol per byte."""
        size = sum(len(self._tokenizer.id_to_token(token) or "") for token in leading_ids)
        return len(text.encode()[:size].decode(errors="ignore"))

    def run(self, first: list[int], second: list[int] | None = None) -> NDArray[np.float32]:
        """The outputs for one text or a pair, which must fit `MAX_TOKENS` with four marks added."""
        ids = [self._open, *first, self._close]
        types = [0] * len(ids)
        if second is not None:
            ids += [self._close] * self._is_roberta + [*second, self._close]
            types += [0 if self._is_roberta else 1] * (len(ids) - len(types))
        positions = np.arange(len(ids)) + (2 if self._is_roberta else 0)
        inputs = {"ids": ids, "types": types, "positions": positions}
        with model_turn() if self._takes_turns else nullcontext():
            outputs = self._graph.run(None, {name: np.array([row], np.int64) for name, row in inputs.items()})
        return np.asarray(outputs[0][0])


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
    # Embedding a question takes a few milliseconds, which is not worth a second wait in line.
    takes_turns = model.head != "embed"
    folder = store.prepare(model)
    with suppress(Exception):  # a damaged cache; neither library has an error class for it
        return Session(folder, takes_turns=takes_turns)
    folder = store.prepare(model, rebuild=True)
    try:
        return Session(folder, takes_turns=takes_turns)
    except Exception as error:
        raise JudgeError(f"Could not load the model in {folder} ({type(error).__name__}: {error})") from error
