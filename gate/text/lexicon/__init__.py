"""Every word list that the judges use. Each is a text file in this folder, in which # begins a comment."""

import re
from functools import cache
from importlib.resources import files


@cache
def entries(name: str) -> tuple[str, ...]:
    """The lines of a list, for one whose entries are phrases or groups."""
    lines = files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return tuple(line for line in lines if line and not line.startswith("#"))


def word_list(name: str) -> list[str]:
    return " ".join(entries(name)).split()


def word_set(name: str) -> frozenset[str]:
    return frozenset(word_list(name))


def any_word(name: str) -> str:
    return f"(?:{'|'.join(map(re.escape, word_list(name)))})"


def any_phrase(name: str) -> str:
    """A regular expression for a list that has one pattern a line."""
    return f"(?:{'|'.join(entries(name))})"
