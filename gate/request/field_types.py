"""The types that a request's fields can have. A type says how its values are read, described and stored."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, Literal

from gate.errors import InvalidInput
from gate.fields import (
    child,
    format_time,
    is_blank,
    read_choice,
    read_flag,
    read_mapping,
    read_names,
    read_number,
    read_object,
    read_text,
    read_time,
)

MAX_NAME_CHARS = 200

Schema = dict[str, Any]
CellKind = Literal["text", "choice", "flag", "number", "time", "names", "object", "list", "any"]


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True, eq=False)
class FieldType:
    read: Callable[[Any, str], Any]  # validates a caller's value, given the field's path for errors
    schema: Schema  # JSON Schema, for the OpenAPI document
    cell: CellKind  # how a spreadsheet's cell is to be converted
    dump: Callable[[Any], Any] = _unchanged
    restore: Callable[[Any], Any] = _unchanged
    blank_is_absent: bool = False

    def described(self, description: str) -> "FieldType":
        return replace(self, schema=self.schema | {"description": description})


def text(limit: int, *, blank: bool = True) -> FieldType:
    schema = {"type": "string", "maxLength": limit} | ({} if blank else {"minLength": 1})
    return FieldType(partial(read_text, limit=limit, blank=blank), schema, "text")


def choice(*choices: str) -> FieldType:
    schema = {"type": "string", "enum": list(choices)}
    return FieldType(partial(read_choice, choices=choices), schema, "choice")


def blank_as_absent(field_type: FieldType) -> FieldType:
    """For the fields that chat code often sends empty on a first turn."""
    return replace(field_type, blank_is_absent=True)


def read_name(value: object, field: str) -> str:
    """Retrievers and user tables often number their rows, so a whole number serves as an id."""
    is_number = isinstance(value, int) and not isinstance(value, bool)
    return read_text(str(value) if is_number else value, field, MAX_NAME_CHARS, blank=False)


NAME = replace(text(MAX_NAME_CHARS, blank=False), read=read_name)
NAMES = FieldType(read_names, {"type": "array", "items": NAME.schema}, "names", list, tuple)
FLAG = FieldType(read_flag, {"type": "boolean"}, "flag")
NUMBER = FieldType(read_number, {"type": "number"}, "number")
TIME = FieldType(
    read_time, {"type": "string", "format": "date-time"}, "time", format_time, datetime.fromisoformat
)
OBJECT = FieldType(read_object, {"type": "object"}, "object").described("At most 16 KB and 8 levels deep.")
ANY = FieldType(lambda value, field: read_object({"value": value}, field)["value"], {}, "any")


def object_schema(properties: Mapping[str, Schema], *required: str) -> Schema:
    """An object that callers send. An unknown field is refused."""
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"properties": dict(properties), "required": list(required)}


Declared = Mapping[str, FieldType]


def declared_fields(record: type) -> dict[str, FieldType]:
    """The fields of a dataclass or TypedDict that a caller may send: those annotated with a `FieldType`."""
    annotations = record.__annotations__.items()
    return {name: hint.__metadata__[0] for name, hint in annotations if hasattr(hint, "__metadata__")}


def field_schemas(declared: Declared) -> dict[str, Schema]:
    return {name: field_type.schema for name, field_type in declared.items()}


def read_fields(
    declared: Declared, value: object, path: str, required: Iterable[str], aliases: Mapping[str, str]
) -> dict[str, Any]:
    """The validated values of the declared fields in a caller's object."""
    parsed: dict[str, Any] = {}
    for key, item in read_mapping(value, path, declared.keys() | aliases.keys()).items():
        name = aliases.get(key, key)
        if name in parsed:
            raise InvalidInput(child(path, key), f"gives {name} a second time, under another name")
        if not (declared[name].blank_is_absent and isinstance(item, str) and is_blank(item)):
            parsed[name] = declared[name].read(item, child(path, key))
    for name in required:
        if name not in parsed:
            # Reading None raises the type's own "is required" error, which lists any choices.
            declared[name].read(None, child(path, name))
    return parsed


def dump_fields(declared: Declared, values: Mapping[str, Any]) -> dict[str, Any]:
    """The stated fields as JSON values. The rest are left out, so a new field changes no stored digest."""
    return {
        name: declared[name].dump(v) if name in declared else v for name, v in values.items() if v is not None
    }


def restore_fields(declared: Declared, data: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `dump_fields`. Stored data is not validated again, so limits may change."""
    return {name: declared[name].restore(v) if name in declared else v for name, v in data.items()}
