"""How a policy key is declared: as a dataclass field with a `Key` annotation and its default.

The parser, the editor's list of keys and the form's help all come from that one declaration.
"""

from collections.abc import Callable, Iterator
from dataclasses import MISSING, Field, dataclass, fields
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from gate.fields import read_choice, read_mapping, read_number
from gate.policy.durations import format_duration

Reader = Callable[[Any, str], Any]
_Table = TypeVar("_Table")

read_share = partial(read_number, low=0, high=1)


def one_of(*choices: str) -> Reader:
    return partial(read_choice, choices=choices)


@dataclass(frozen=True, slots=True)
class Key:
    """`read` checks and converts the TOML value. `name` is needed only where it is not the field's."""

    read: Reader
    help: str
    name: str | None = None


@dataclass(frozen=True, slots=True)
class KeyDescription:
    """`default` is written as in TOML, and is None for a key that has none."""

    path: str
    default: Any
    help: str


def _declared_keys(table: Any) -> dict[str, tuple[Field[Any], Key]]:
    annotated = ((field, key) for field in fields(table) for key in getattr(field.type, "__metadata__", ()))
    return {key.name or field.name: (field, key) for field, key in annotated}


def read_table(table: type[_Table], value: object, path: str) -> _Table:
    """Read a TOML table into its dataclass. The reader of a missing required key gets None."""
    declared = _declared_keys(table)
    given = read_mapping(value, path, declared)
    values = {
        field.name: key.read(given.get(name), f"{path}.{name}")
        for name, (field, key) in declared.items()
        if name in given or (field.default is MISSING and field.default_factory is MISSING)
    }
    return table(**values)


def describe_table(table: type, path: str) -> Iterator[KeyDescription]:
    for name, (field, key) in _declared_keys(table).items():
        default: Any = None if field.default is MISSING else field.default
        if isinstance(default, timedelta):
            default = format_duration(default)
        elif not isinstance(default, str | int | float):
            default = None
        yield KeyDescription(f"{path}.{name}", default, key.help)
