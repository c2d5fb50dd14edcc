import os
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from huggingface_hub import hf_hub_download

from gate.errors import JudgeBusy, JudgeError
from gate.inference import store, tasks
from gate.inference.catalog import EMBEDDER
from gate.inference.turns import Turns

EMBED = "from gate.inference.tasks import embed; print(len(embed('leave')))"


@contextmanager
def turn_held_elsewhere(turns):
    taken, done = threading.Event(), threading.Event()

    def hold():
        with turns.take():
            taken.set()
            done.wait()

    thread = threading.Thread(target=hold)
    thread.start()
    taken.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_a_wait_is_bounded_and_the_line_recovers():
    turns = Turns(longest_wait=0.2)
    with turn_held_elsewhere(turns), pytest.raises(JudgeBusy), turns.take():
        pass
    with turns.take(), turns.take():
        assert not turns.are_idle()
    assert turns.are_idle()


def test_threads_that_work_side_by_side_share_one_turn():
    turns, together = Turns(longest_wait=0.05), threading.Barrier(2, timeout=30)
    inside = []

    def work(item):
        with turns.take():
            together.wait()
            inside.append(item)

    turns.run_side_by_side(work, "ab", threads=2)
    assert sorted(inside) == ["a", "b"]
    assert turns.are_idle()


def test_a_line_that_is_too_long_refuses_without_waiting(monkeypatch):
    turns = Turns(longest_wait=0.05)
    with turn_held_elsewhere(turns):
        monkeypatch.setattr(threading.Event, "wait", lambda *_: pytest.fail("it waited"))
        with pytest.raises(JudgeBusy), turns.take():
            pass


@pytest.mark.models
def test_the_converted_models_agree_with_pytorch():
    """The expected values are those of the original checkpoints, in float32."""
    question = "How many days of parental leave do employees get?"
    annual, parental = (
        "Employees get 25 days of annual leave each year.",
        "Employees get 90 days of paid parental leave.",
    )
    assert [tasks.answer_margin(question, text) for text in (annual, parental)] == pytest.approx(
        [-6.52, 12.48], abs=4
    )


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """A local folder with the embedder as it was published, and an empty cache."""
    folder = tmp_path / "local" / EMBEDDER.name
    folder.mkdir(parents=True)
    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        (folder / file).symlink_to(hf_hub_download(EMBEDDER.repository, file, revision=EMBEDDER.revision))
    monkeypatch.setenv("STOPFIRST_MODEL_DIR", str(folder.parent))
    monkeypatch.setenv("STOPFIRST_MODEL_CACHE", str(tmp_path / "cache"))
    return folder


def start_python(script, **settings):
    return subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | settings, text=True, stdout=-1, stderr=-1
    )


@pytest.mark.models
def test_two_processes_convert_a_local_checkpoint_once_and_a_damaged_cache_is_rebuilt(checkpoint):
    outputs = [process.communicate() for process in [start_python(EMBED), start_python(EMBED)]]
    assert [out for out, _ in outputs] == ["384\n", "384\n"]
    assert sum("Preparing" in notes for _, notes in outputs) == 1
    (store.converted_folder(EMBEDDER) / "model.onnx").write_bytes(b"cut short")
    assert start_python(EMBED).communicate()[0] == "384\n"


@pytest.mark.models
def test_other_weights_than_the_pinned_ones_are_refused(checkpoint):
    (checkpoint / "model.safetensors").unlink()
    (checkpoint / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(JudgeError, match="is not revision"):
        store.prepare(EMBEDDER)
    assert store.converted_folder(EMBEDDER) is None


def test_offline_the_case_is_held_and_the_message_gives_both_ways_out(tmp_path, monkeypatch):
    monkeypatch.delenv("STOPFIRST_MODEL_DIR", raising=False)
    script = "from tests.judges.asking import *; print(ask(READER, 'Who?', 'Ann.').to_dict())"
    empty = {"HF_HUB_CACHE": str(tmp_path / "hub"), "STOPFIRST_MODEL_CACHE": str(tmp_path / "cache")}
    output = start_python(script, HF_HUB_OFFLINE="1", **empty).communicate()[0]
    assert "HOLD.JUDGE_UNAVAILABLE" in output
    assert "STOPFIRST_MODEL_DIR" in output
    assert 'kind = "lexical"' in output
