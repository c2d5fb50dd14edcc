"""Bytes to lines, in whichever encoding the file was saved."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from gate.errors import InvalidInput
from gate.files.limits import MAX_FILE_BYTES, MAX_LINE_CHARS, MEGABYTE

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}


def too_large() -> InvalidInput:
    return InvalidInput("", f"is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB; split it")


def byte_chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """The stream's bytes as they arrive. The first chunk is long enough to tell the format by."""
    read = getattr(stream, "read1", stream.read)
    size, held = 0, b""
    for chunk in iter(partial(read, 64 * 1024), b""):
        size += len(chunk)
        if size > MAX_FILE_BYTES:
            raise too_large()
        held += chunk
        if size >= 8:
            yield held
            held = b""
    yield held


def decode(head: bytes, rest: Iterator[bytes], note: Callable[[str], None]) -> Iterator[str]:
    """Text in chunks, with every line end as \\n. Bytes that are not UTF-8 are read as Windows-1252."""
    encoding = _encoding(head)
    errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), translate=True)
    chunk: bytes | None = head
    while True:
        text = decoder.decode(chunk or b"", final=chunk is None)
        if _UNDECODED.search(text):
            note("is not UTF-8, so it is read as Windows-1252; if letters look wrong, save it as UTF-8")
            text = text.translate(_WINDOWS_1252)
        yield text
        if chunk is None:
            return
        chunk = next(rest, None)


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:8:2], head[1:8:2]
    if len(head) >= 4 and all(even) and not any(odd):
        return "utf-16-le"
    if len(head) >= 4 and all(odd) and not any(even):
        return "utf-16-be"
    return "utf-8-sig"


def split_lines(chunks: Iterator[str]) -> Iterator[str]:
    """Lines with their \\n. Only \\n ends one: passages hold form feeds and Unicode separators."""
    parts: list[str] = []
    size = 0
    for chunk in chunks:
        *ended, rest = chunk.split("\n")
        for piece in ended:
            yield "".join([*parts, piece, "\n"])
            parts, size = [], 0
        parts.append(rest)
        size += len(rest)
        if size > MAX_LINE_CHARS:
            raise InvalidInput("", f"has a line longer than the limit of {MAX_LINE_CHARS // MEGABYTE} MB")
    if size:
        yield "".join(parts)
