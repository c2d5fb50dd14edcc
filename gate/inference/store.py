"""Where models live: downloaded and converted once per user, outside the data folder."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from gate.errors import JudgeError
from gate.inference.catalog import TOKENIZER_FILE, Model

_OFFLINE_ADVICE = (
    "Without a network, set STOPFIRST_MODEL_DIR to a copy of the model cache (~/.cache/stopfirst/models) "
    'from a connected machine, or choose the judge that needs no models: kind = "lexical" under [judge] '
    "in the policy."
)


def cache_folder() -> Path:
    chosen = os.environ.get("STOPFIRST_MODEL_CACHE")
    return Path(chosen).expanduser() if chosen else Path.home() / ".cache" / "stopfirst" / "models"


def _local_folder() -> Path | None:
    chosen = os.environ.get("STOPFIRST_MODEL_DIR")
    return Path(chosen).expanduser() if chosen else None


def converted_folder(model: Model) -> Path | None:
    """The folder with this model's graphs and tokenizer, if there is one yet."""
    for parent in (_local_folder(), cache_folder()):
        if parent and all((parent / model.label / file).is_file() for file in model.converted_files):
            return parent / model.label
    return None


def prepare(model: Model, *, rebuild: bool = False) -> Path:
    """Return the converted model's folder, making it first if need be. Safe across processes."""
    if not rebuild and (ready := converted_folder(model)):
        return ready
    target = cache_folder() / model.label
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.parent / f".{model.label}.lock"):
            if not rebuild and (ready := converted_folder(model)):
                return ready
            _build(model, target)
    except OSError as error:
        raise JudgeError(
            f"Could not write {model.name} to {target.parent} ({error.strerror}). "
            "Set STOPFIRST_MODEL_CACHE to a folder that can be written and has 1 GB free."
        ) from error
    return target


def _build(model: Model, target: Path) -> None:
    config = _fetch(model, "config.json")
    tokenizer = _fetch(model, TOKENIZER_FILE)
    print(f"Preparing the model {model.repository} (first use only)", file=sys.stderr)
    weights = _fetch(model, "model.safetensors")
    with weights.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != model.weights_sha256:
            raise JudgeError(
                f"{weights} is damaged, or is not revision {model.revision} of {model.repository}. "
                "Delete it and fetch it again."
            )
    from gate.inference.convert import convert  # onnx is needed on first use only

    # Readers see a whole folder or none, even if this process is killed.
    draft = target.with_name(f".{target.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    convert(model, config, weights, draft)
    shutil.copyfile(tokenizer, draft / TOKENIZER_FILE)
    shutil.rmtree(target, ignore_errors=True)
    draft.rename(target)


def _fetch(model: Model, file: str) -> Path:
    if local := _local_folder():
        for folder in (local / model.repository, local / model.name):
            if (folder / file).is_file():
                return folder / file
        raise JudgeError(
            f"STOPFIRST_MODEL_DIR is set, so nothing is downloaded, but {local} has neither {model.label}/ "
            f"nor {model.name}/{file} from {model.repository}. {_OFFLINE_ADVICE}"
        )
    import huggingface_hub as hub  # slow to import, and needed on first use only

    if isinstance(cached := hub.try_to_load_from_cache(model.repository, file, revision=model.revision), str):
        return Path(cached)
    try:
        if file == "config.json":  # fails at once with no network, where a download retries for half a minute
            hub.get_hf_file_metadata(
                hub.hf_hub_url(model.repository, file, revision=model.revision), token=False
            )
        return Path(hub.hf_hub_download(model.repository, file, revision=model.revision, token=False))
    except Exception as error:  # the hub client's errors share no base class
        raise JudgeError(
            f"Could not download {model.repository} ({type(error).__name__}). {_OFFLINE_ADVICE}",
            "TRANSPORT_ERROR",
        ) from error
