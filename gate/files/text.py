"""Bytes to lines, in whichever encoding the file was saved."""

import codecs
import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from gate.errors import InvalidInput
from gate.files.limits import MAX_FILE_BYTES, MAX_LINE_CHARS, MEGABYTE
from gate.text.encoding import detect_encoding, is_utf8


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


def decode(chunks: Iterator[bytes], encoding: str | None, note: Callable[[str], None]) -> Iterator[str]:
    """Text in chunks, with every line end as \\n."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for text in _decoded(chunks, encoding) if encoding else _detected(chunks, note):
        yield newlines.decode(text)
    yield newlines.decode("", final=True)


def _detected(chunks: Iterator[bytes], note: Callable[[str], None]) -> Iterator[str]:
    """ASCII reads the same in every encoding, so the first chunk with anything else is the sample."""
    for chunk in chunks:
        if chunk.isascii() and b"\0" not in chunk:
            yield chunk.decode()
            continue
        sample = chunk if chunk.endswith(b"\n") else chunk + next(chunks, b"")
        encoding = detect_encoding(sample)
        if not is_utf8(encoding):
            note(f"read as {encoding}; if letters look wrong, name the encoding or save the file as UTF-8")
        yield from _decoded(chain([sample], chunks), encoding)


def _decoded(chunks: Iterator[bytes], encoding: str) -> Iterator[str]:
    try:
        texts = codecs.iterdecode(chunks, encoding)
        yield next(texts, "").removeprefix("\ufeff")
        yield from texts
    except UnicodeError:
        problem = f"is not {encoding} text throughout; name its encoding, or save it as UTF-8"
        raise InvalidInput("", problem) from None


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
