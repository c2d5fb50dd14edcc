"""Lists and objects inside a cell, as JSON encodes them or as Python, NumPy and R print them."""

import ast
import re
import warnings
from typing import Any

from gate.errors import InvalidInput
from gate.fields import load_json

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_QUOTED_LIST = re.compile(rf"\[\s*+(?:{_QUOTED}[\s,]*+)*+\]", re.DOTALL)
_START = re.compile(
    rf"""
      \[[\s\[(]*+ (?: [bu]?["'] | \{{ | (?:None|null|nan)\s*, | [\w.]+\((?:\w+=|["'\[]) | <[\w.]+\ object )
    | \[\s*\]$ | \{{\s*(?:["']|\}}$)
    | \(\s*{_QUOTED}\s*,.*\)$
    | (?:np\.\w+|array|list|c|\w*(?:Document|Node|Message|WithScore))\((?:\w+=|["'\[])
    | page_content=["']
    """,
    re.VERBOSE | re.DOTALL,
)
_ENCODED_AGAIN = re.compile(r'"(?:\\*")*[\[{(].*"', re.DOTALL)
# Calls that only give their argument a type.
_WRAPPERS = re.compile(r"(np\.|numpy\.)?(array|list|str_|bool_?|(float|int)\d+)")
_NAMES = {"nan": None, "NaN": None, "null": None, "true": True, "false": False}
_MESSAGE_TYPES = {"HumanMessage": "human", "AIMessage": "ai", "SystemMessage": "system"}


def to_structure(value: object) -> Any:
    """The list or object that a cell spells. Other values pass through."""
    if not isinstance(value, str):
        return value
    text = _unquoted(value.strip())
    if not _START.match(text):
        return value
    try:
        return load_json(text, "")
    except InvalidInput as error:
        if error.field:  # a repeated key
            raise
    try:
        with warnings.catch_warnings(action="ignore"):
            if _QUOTED_LIST.fullmatch(text):
                # NumPy prints no commas, and Python would join such strings into one.
                items = re.findall(_QUOTED, text, re.DOTALL)
                return [ast.literal_eval(item.replace("\n", "\\n")) for item in items]
            parsed = _printed_value(ast.parse(text, mode="eval").body)
            repr(parsed)  # fails for a hexadecimal number too long to be written out again
            return parsed
    except InvalidInput:
        raise
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise InvalidInput(
            "", "starts like a list or object but is not a whole one; was it cut off? Write it as JSON"
        ) from None


def _unquoted(text: str) -> str:
    """Undo JSON encoding that was applied to text which was already JSON."""
    while _ENCODED_AGAIN.fullmatch(text):
        try:
            text = load_json(text, "")
        except InvalidInput:
            break
    return text


def _printed_value(node: ast.expr | None) -> Any:
    """Like `ast.literal_eval`, with the few calls that printed data contains. Nothing is executed."""
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_printed_value(item) for item in items]
        case ast.Dict(keys, values):
            parsed = {_printed_value(k): _printed_value(v) for k, v in zip(keys, values, strict=True)}
            if len(parsed) < len(keys):
                raise InvalidInput("", "gives a key twice")
            return parsed
        case ast.Name(name) if name in _NAMES:
            return _NAMES[name]
        case ast.Call():
            return _printed_call(node)
        case ast.Constant(str() | int() | float() | None) | ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("not printed data")


def _printed_call(call: ast.Call) -> Any:
    name = ast.unparse(call.func)[:60]
    if _WRAPPERS.fullmatch(name) and len(call.args) == 1:
        return _printed_value(call.args[0])
    if name == "c" and not call.keywords:
        return [_printed_value(item) for item in call.args]
    if (name == "Document" or name in _MESSAGE_TYPES) and not call.args:
        fields = {str(keyword.arg): _printed_value(keyword.value) for keyword in call.keywords}
        return fields | {"type": _MESSAGE_TYPES.get(name, name)}
    raise InvalidInput("", f"holds a printed {name}(…), which can't be read back; write it as JSON")
