"""Writes thresholds into a policy's text, and leaves its comments and layout alone."""

import re
import tomllib
from contextlib import suppress

from gate.errors import InvalidInput

_HEADER = re.compile(r"""^[ \t]*\[[ \t]*["']?thresholds["']?[ \t]*\].*\n""", re.MULTILINE)


def _set(text: str, name: str, value: float) -> str:
    header = _HEADER.search(text)
    if not header:
        return f"{text}\n[thresholds]\n{name} = {value:g}\n"
    head, rest = text[: header.end()], text[header.end() :]
    table = re.split(r"^[ \t]*\[", rest, maxsplit=1, flags=re.MULTILINE)[0]
    key = rf"""^([ \t]*["']?{name}["']?[ \t]*=[ \t]*)[^\s#]+"""
    changed, found = re.subn(key, rf"\g<1>{value:g}", table, flags=re.MULTILINE)
    return head + changed + rest[len(table) :] if found else f"{head}{name} = {value:g}\n{rest}"


def with_thresholds(text: str, **values: float) -> str:
    wanted = tomllib.loads(text)
    wanted["thresholds"] = wanted.get("thresholds", {}) | values
    edited = text if text.endswith("\n") else f"{text}\n"
    for name, value in values.items():
        edited = _set(edited, name, value)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(edited) == wanted:
            return edited
    listed = ", ".join(f"{name} = {value:g}" for name, value in values.items())
    raise InvalidInput("thresholds", f"is not written as a [thresholds] table, so set {listed} by hand")
