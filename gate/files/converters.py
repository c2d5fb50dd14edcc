"""How a cell is read for each type of field that a request declares."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gate.fields import read_flag
from gate.files import cells
from gate.files.dates import to_time
from gate.files.records import Layout
from gate.files.structures import to_structure
from gate.request.field_types import FieldType


def converter(field: FieldType, layout: Layout) -> Callable[[Any], Any]:
    match field.cell:
        case "flag":
            # JSON has true and false of its own, so there, as over HTTP, text grants no permission.
            return cells.to_flag if layout.is_table else partial(read_flag, field="")
        case "number":
            return partial(cells.to_number, decimal_comma=layout.decimal_comma)
        case "time":
            return partial(to_time, order=layout.date_order)
        case "choice":
            return cells.to_choice
        case "names":
            return cells.to_list
        case "object" | "list":
            return to_structure
        case "any" if not layout.is_table:
            return lambda value: value
    return cells.to_text
