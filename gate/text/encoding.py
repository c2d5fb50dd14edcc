"""Bytes to text. This is the one place that tells an encoding, and chardet does it."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator

import chardet

from gate.errors import InvalidInput

# Central European code pages are left out: in short files, chardet takes Western text for them.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "koi8-r", "gb18030", "big5hkscs", "cp932", "euc-jp", "cp949"),
)
_ASCII_LINES = re.compile(rb"(?<=\n)[\t\r -~]*\n")
_KEPT_BYTES = 40

# Only a user can choose this name: nothing in such a file says that the other encoding is Windows-1252.
MIXED = "utf-8+cp1252"
_CP1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}


def detect_encoding(data: bytes) -> str:
    # Many lines of plain ASCII outweigh a few of Russian or Chinese. With none, "Café" looks Russian.
    sample = data[:_KEPT_BYTES] + _ASCII_LINES.sub(b"", data[_KEPT_BYTES:])
    found = chardet.detect(sample, include_encodings=_CANDIDATES, prefer_superset=True)
    return found["encoding"] or "utf-8"


def decode_bytes(data: bytes) -> str:
    return data.decode(detect_encoding(data), errors="replace").removeprefix("\ufeff")


def decode_chunks(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    if encoding == MIXED:
        return (text.translate(_CP1252) for text in codecs.iterdecode(chunks, "utf-8", "surrogateescape"))
    return codecs.iterdecode(chunks, encoding)


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf")


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def read_encoding(name: str, field: str = "encoding") -> str:
    """Check the name of an encoding that a user gave."""
    try:
        io.TextIOWrapper(io.BytesIO(), "utf-8" if name == MIXED else name).read()
    except (LookupError, ValueError):
        raise InvalidInput(field, "must name a text encoding, such as utf-8, cp1250 or shift_jis") from None
    return name
