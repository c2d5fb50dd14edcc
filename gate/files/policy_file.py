"""A policy file, however its editor saved it."""

import re
from collections.abc import Callable
from pathlib import Path

from gate.policy import MAX_POLICY_BYTES, Policy, PolicyError, parse_policy
from gate.text.encoding import decode_bytes, detect_encoding, is_utf8


def read_policy_file(
    path: str | Path, *, encoding: str | None = None, note: Callable[[str], None] | None = None
) -> Policy:
    """`path` may be "-", for standard input. `note` is told of any encoding but UTF-8."""
    try:
        with open(0, "rb", closefd=False) if str(path) == "-" else Path(path).open("rb") as file:
            # UTF-32 takes four bytes for a character, so a file cut off here is still refused as too long.
            data = file.read(4 * MAX_POLICY_BYTES + 8)
    except OSError as error:
        raise PolicyError(str(path), f"can't be read: {error.strerror}") from None
    used = encoding or detect_encoding(data)
    text = decode_bytes(data, used)
    if note and not encoding and not is_utf8(used) and text.encode() != data:
        note(f"{path}: read as {used}; if letters look wrong, name the encoding or save the file as UTF-8")
    return parse_policy(re.sub(r"\r\n?", "\n", text))
