"""Checkpoints as files, one each and never rewritten, so that they suit rsync and write-once storage."""

from collections.abc import Iterator
from pathlib import Path

from reviews.ledger.signing import write_once
from reviews.ledger.statements import SignedCheckpoint

_PER_FOLDER = 1000


def copy_path(folder: Path, number: int) -> Path:
    return folder / f"{number // _PER_FOLDER:06}" / f"{number:09}.json"


def write_copy(folder: Path, number: int, checkpoint: SignedCheckpoint) -> None:
    write_once(copy_path(folder, number), f"{checkpoint.to_json()}\n".encode(), 0o644)


def read_copy(folder: Path, number: int) -> SignedCheckpoint | None:
    try:
        return SignedCheckpoint.from_json(copy_path(folder, number).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def _numbers(folder: Path, pattern: str) -> list[int]:
    return sorted(int(path.stem) for path in folder.glob(pattern))


def _groups(folder: Path) -> list[int]:
    return _numbers(folder, "[0-9]" * 6)


def _copies_in(folder: Path, group: int) -> list[int]:
    return _numbers(folder / f"{group:06}", "[0-9]" * 9 + ".json")


def copies_after(folder: Path, number: int) -> Iterator[int]:
    for group in _groups(folder):
        if group >= number // _PER_FOLDER:
            yield from (found for found in _copies_in(folder, group) if found > number)


def newest_copy(folder: Path) -> int:
    """Its number, or 0."""
    for group in reversed(_groups(folder)):
        if found := _copies_in(folder, group):
            return found[-1]
    return 0
