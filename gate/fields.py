"""Strict readers for JSON and TOML values. Each names the field that it refuses."""

import difflib
import json
import math
import re
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

from gate.errors import InvalidInput

MAX_OBJECT_BYTES = 16 * 1024
MAX_OBJECT_DEPTH = 8

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def clean_text(text: str) -> str:
    """Replace NUL and lone surrogates, which PDF extractors produce and databases refuse."""
    return _UNSTORABLE.sub("\ufffd", text)


def child(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name


def load_json(source: bytes | str, field: str = "body") -> Any:
    """Parse JSON, refusing repeated keys: a second `allows_answer` must not override the first."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InvalidInput(clean_text(key[:80]), "is given twice")
            found[key] = value
        return found

    try:
        return json.loads(source, object_pairs_hook=unique)
    except InvalidInput:
        raise
    except RecursionError:
        raise InvalidInput(field, "is nested too deeply") from None
    except ValueError as error:
        raise InvalidInput(field, f"is not valid JSON: {error}") from None


def read_mapping(value: object, field: str, known: Collection[str]) -> dict[str, Any]:
    """An object with only `known` keys. Nulls count as absent."""
    if not isinstance(value, Mapping):
        raise InvalidInput(field or "body", "must be an object")
    for key in value:
        if key not in known:
            name = clean_text(str(key)[:80])
            close = difflib.get_close_matches(name.lower(), list(known), n=1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise InvalidInput(child(field, name), f"is not a known field{hint}")
    return {key: item for key, item in value.items() if item is not None}


def read_text(value: object, field: str, limit: int, *, blank: bool = True) -> str:
    if value is None:
        raise InvalidInput(field, "is required")
    if not isinstance(value, str):
        raise InvalidInput(field, "must be text")
    if len(value) > limit:
        raise InvalidInput(field, f"has {len(value):,} characters; the limit is {limit:,}")
    if not blank and is_blank(value):
        raise InvalidInput(field, "must not be blank")
    return clean_text(value)


def is_blank(text: str) -> bool:
    """True when there is nothing to read: only white space, invisible marks or replacement characters."""
    return not any(c.isprintable() and not c.isspace() and c != "\ufffd" for c in text)


def read_flag(value: object, field: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidInput(field, "must be true or false")
    return value


def read_choice(value: object, field: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        problem = "is required, and must" if value is None else "must"
        raise InvalidInput(field, f"{problem} be one of {', '.join(choices)}")
    return value


def read_number(value: object, field: str, low: float = -1e300, high: float = 1e300) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InvalidInput(field, "must be a number")
    if not low <= value <= high:
        raise InvalidInput(field, f"must be a number from {low:g} to {high:g}")
    return float(value)


def read_count(value: object, field: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        problem = "is required, and must" if value is None else "must"
        raise InvalidInput(field, f"{problem} be a whole number from {low:,} to {high:,}")
    return value


def read_list(value: object, field: str, limit: int) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise InvalidInput(field, "must be a list")
    if len(value) > limit:
        raise InvalidInput(field, f"has {len(value):,} items; the limit is {limit:,}")
    return list(value)


def read_names(value: object, field: str) -> tuple[str, ...]:
    items = read_list(value, field, 200)
    return tuple(read_text(item, f"{field}[{i}]", 200, blank=False) for i, item in enumerate(items))


def read_time(value: object, field: str) -> datetime:
    """An ISO 8601 date or time. Without an offset it is UTC, and a bare date is that day's start."""
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)  # type: ignore[arg-type]
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInput(field, "must be an ISO 8601 time, such as 2027-03-31T17:00:00Z") from None


def read_object(value: object, field: str) -> dict[str, Any]:
    """A caller's own small JSON object."""
    if not isinstance(value, Mapping):
        raise InvalidInput(field, "must be an object")
    cleaned: dict[str, Any] = _clean_json(value, field, 1)
    size = len(json.dumps(cleaned, ensure_ascii=False, separators=(",", ":")).encode())
    if size > MAX_OBJECT_BYTES:
        raise InvalidInput(field, f"is {size:,} bytes; the limit is {MAX_OBJECT_BYTES:,}")
    return cleaned


def _clean_json(value: object, field: str, depth: int) -> Any:
    if isinstance(value, Mapping | list | tuple) and depth > MAX_OBJECT_DEPTH:
        raise InvalidInput(field, f"is nested more than {MAX_OBJECT_DEPTH} levels deep")
    if isinstance(value, Mapping):
        return {clean_text(str(key)): _clean_json(item, field, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_clean_json(item, field, depth + 1) for item in value]
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput(field, "holds NaN or infinity, which JSON does not have")
    if value is None or isinstance(value, int | float):
        return value
    raise InvalidInput(field, f"holds a {type(value).__name__}, which JSON does not have")


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
