"""Changes values in a policy's text, and leaves its comments and layout alone."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable, Item, Table

from gate.errors import InvalidInput

KeyPath = tuple[str | int, ...]  # a number is a position in an array of tables

_REMOVED = "removed_by_the_form"
_REMOVED_TABLE = re.compile(rf"^[ \t]*\[.*\n((?:[ \t]*(?:#.*)?\n)*?)[ \t]*{_REMOVED} = true\n", re.MULTILINE)


class PolicyText:
    """Each change is also made to a plain copy of the data, and the written text must agree with that."""

    def __init__(self, text: str) -> None:
        self._document = tomlkit.parse(text if text.endswith("\n") else f"{text}\n")
        self._expected = tomllib.loads(text)

    def get(self, path: KeyPath) -> Any:
        value: Any = self._expected
        for key in path:
            value = value[key] if isinstance(key, int) else (value or {}).get(key)
        return value

    def set(self, path: KeyPath, value: Any) -> None:
        """Set a key, making the tables above it if need be. None removes it."""
        *parents, key = path
        if value is None and self.get(path) is None:
            return
        written, plain = self._tables_at(tuple(parents))
        if value is None:
            del plain[key]
            self._remove(written, key)
        else:
            plain[key] = value
            written[key] = _inline(value)

    def append_table(self, name: str, values: Mapping[str, Any]) -> None:
        """Add a `[[name]]` table after the others."""
        self._expected.setdefault(name, []).append(dict(values))
        tables = self._document.setdefault(name, tomlkit.aot())
        table = tomlkit.inline_table() if isinstance(tables, Array) else tomlkit.table()
        table.update({key: _inline(value) for key, value in values.items()})
        tables.append(table)

    def move_first(self, name: str, index: int) -> None:
        for tables in (self._document[name], self._expected[name]):
            tables.insert(0, tables.pop(index))

    def written(self) -> str:
        text = _REMOVED_TABLE.sub(r"\1", tomlkit.dumps(self._document))
        with suppress(tomllib.TOMLDecodeError):
            if _without_empty(tomllib.loads(text)) == _without_empty(self._expected):
                return text
        raise layout_error()

    def _tables_at(self, path: KeyPath) -> tuple[Any, Any]:
        written: Any = self._document
        plain: Any = self._expected
        for key in path:
            if isinstance(key, str) and key not in plain:
                plain[key] = {}
                written[key] = tomlkit.inline_table() if isinstance(written, InlineTable) else tomlkit.table()
            written, plain = written[key], plain[key]
        return written, plain

    def _remove(self, parent: Any, key: str | int) -> None:
        table = parent[key]
        if not isinstance(table, Table) or table.is_super_table():
            del parent[key]
            return
        # To tomlkit, the comments above the next table belong to this one. So this one is emptied and
        # marked, and `written` takes out its header.
        for name in list(table):
            del table[name]
        table[_REMOVED] = True


def layout_error() -> InvalidInput:
    return InvalidInput(
        "", "This change can't be made in the way that the file is laid out. Use the text editor."
    )


def _inline(value: Any) -> Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    item: Item = tomlkit.item(value)
    return item


def _without_empty(table: dict[str, Any]) -> dict[str, Any]:
    pruned = {
        key: _without_empty(value) if isinstance(value, dict) else value for key, value in table.items()
    }
    return {key: value for key, value in pruned.items() if value not in ({}, [])}


def with_values(text: str, values: Mapping[KeyPath, Any]) -> str:
    try:
        policy_text = PolicyText(text)
        for path, value in values.items():
            policy_text.set(path, value)
        return policy_text.written()
    except TOMLKitError:
        raise layout_error() from None
