"""Flags, numbers and lists as people and spreadsheets write them. Each reader raises `InvalidInput`."""

import math
import re
import unicodedata
from datetime import date, datetime, time
from typing import Any

from gate.errors import InvalidInput
from gate.fields import clean_text
from gate.files.structures import to_structure

_TRUE = {"true", "t", "yes", "y", "1", "on", "wahr", "ja", "vrai", "oui", "verdadero", "sí"}
_FALSE = {"false", "f", "no", "n", "0", "off", "falsch", "nein", "faux", "non", "falso"}
_NO_VALUE = {"n/a", "na", "nan", "nat", "null", "none", "-", "–", "—"}
_SHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!)")
# A number format adds zeros to 1 and 0. "1,000" is left out, since it may be a thousand.
_SHEET_BIT = re.compile(r"^([01])(?:[.,]00?)?(?:e[+-]?0+)?$")
UNCALCULATED = "#UNCALCULATED!"


def shown(value: object) -> str:
    """A value, short enough to quote in a message."""
    text = " ".join(clean_text(str(value)[:200]).split())
    return f'"{text[:57]}…"' if len(text) > 60 else f'"{text}"'


def plain(value: object) -> str:
    """A short cell without its case, padding or full-width forms."""
    return unicodedata.normalize("NFKC", str(value)).strip().casefold()


def says_nothing(value: object) -> bool:
    return plain(value) in _NO_VALUE


def refuse_sheet_error(value: object) -> None:
    if value == UNCALCULATED:
        raise InvalidInput("", "is a formula that was never calculated; open the workbook and save it again")
    if isinstance(value, str) and _SHEET_ERROR.fullmatch(value):
        raise InvalidInput("", f"holds the spreadsheet error {value}")


def to_text(value: object) -> str:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    if isinstance(value, int | float | date | time):
        return str(value)
    raise InvalidInput("", "must be text")


def to_flag(value: object) -> bool:
    word = _SHEET_BIT.sub(r"\1", plain(value).removesuffix("."))
    if word not in _TRUE and word not in _FALSE:
        raise InvalidInput(
            "", f"{shown(value)} is neither true nor false; write true, false, yes, no, 1 or 0"
        )
    return word in _TRUE


def to_number(value: object, *, decimal_comma: bool = False) -> float | None:
    """`decimal_comma` settles "1,234", the one spelling that could be either."""
    if says_nothing(value):
        return None
    text = re.sub(r"[\s']", "", plain(value)).replace("−", "-")
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text) and not decimal_comma:
        either = f"{text.replace(',', '.')} or {text.replace(',', '')}"
        raise InvalidInput("", f"{shown(value)} is ambiguous: it could be {either}; write one of those")
    if re.fullmatch(r"[+-]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"[+-]?\d{1,3}((\.\d{3})+,\d+|(\.\d{3}){2,})", text):
        text = text.replace(".", "")
    try:
        number = float(text.replace(",", ".")) / scale
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InvalidInput("", f"{shown(value)} is not a number")
    return number


def to_list(value: object) -> list[Any]:
    """A list cell, or names set apart by commas, semicolons, bars or line breaks."""
    value = to_structure(value)
    if isinstance(value, list):
        return value
    return [name.strip() for name in re.split(r"[,;|\n]", to_text(value).strip("[]")) if name.strip()]


def to_choice(value: object) -> str:
    """Boundary Risk is the choice boundary_risk."""
    return re.sub(r"[\s-]+", "_", plain(to_text(value)).removesuffix("."))
