"""A policy file, however its editor saved it."""

from collections.abc import Callable
from pathlib import Path

from gate.errors import InvalidInput
from gate.files.text import decode
from gate.policy import MAX_POLICY_BYTES, Policy, PolicyError, parse_policy


def read_policy_file(
    path: str | Path, *, encoding: str | None = None, note: Callable[[str], None] | None = None
) -> Policy:
    """`path` may be "-", for standard input. `note` is told of any encoding but UTF-8."""
    try:
        with open(0, "rb", closefd=False) if str(path) == "-" else Path(path).open("rb") as file:
            # UTF-32 takes four bytes for a character, so a file cut off here is still refused.
            data = file.read(4 * MAX_POLICY_BYTES + 8)
    except OSError as error:
        raise PolicyError(str(path), f"can't be read: {error.strerror}") from None
    try:
        text = "".join(decode(iter([data]), encoding, lambda said: note(f"{path}: {said}") if note else None))
    except InvalidInput as error:
        raise PolicyError(str(path), str(error)) from None
    return parse_policy(text)
