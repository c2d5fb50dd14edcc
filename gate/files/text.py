"""Bytes to lines, in whichever encoding the file was saved."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from gate.errors import InvalidInput
from gate.files.limits import MAX_FILE_BYTES, MAX_LINE_CHARS, MEGABYTE
from gate.files.mixed_text import refuse_utf8
from gate.text.encoding import MIXED, decode_chunks, detect_encoding, is_unicode, is_utf8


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
    line = 1
    try:
        for text in map(newlines.decode, _decoded(chunks, encoding) if encoding else _detected(chunks, note)):
            line += text.count("\n")
            yield text
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            before = error.object[: error.start].decode(error.encoding, "replace")
            line += newlines.decode(before, final=True).count("\n")
        problem = f"is not {encoding} text" if encoding else "changes the encoding"
        raise InvalidInput(
            "",
            f"line {line} {problem}; save the file as UTF-8, or name its encoding with --encoding "
            f"({MIXED} reads a mix of UTF-8 and Windows-1252)",
        ) from None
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
        rest = chain([sample], chunks)
        yield from _decoded(rest if is_unicode(encoding) else refuse_utf8(rest, encoding), encoding)


def _decoded(chunks: Iterator[bytes], encoding: str) -> Iterator[str]:
    texts = decode_chunks(chunks, encoding)
    yield next(texts, "").removeprefix("\ufeff")
    yield from texts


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
