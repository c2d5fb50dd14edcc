"""Small pieces of English for rationales."""

from collections.abc import Sequence

_MOST_NAMED = 6


def join_names(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def clause(names: Sequence[str], singular: str, plural: str) -> str:
    """ "E1 gives", or "E1 and E3 give"."""
    return f"{join_names(names)} {singular if len(names) == 1 else plural}"


def excerpt(text: str, limit: int = 160) -> str:
    flat = " ".join(text[: 4 * limit].split())
    return flat if len(flat) <= limit else f"{flat[: limit - 1].rstrip()}…"


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
