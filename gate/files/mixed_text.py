"""A file put together from UTF-8 and another encoding. Read as the other one, its UTF-8 would be garbled."""

import codecs
import re
from collections.abc import Iterable, Iterator

_LETTER = rb"(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})"
_UTF8_LINE = rb"(?<![^\r\n])[^\r\n\x80-\xff]*+(?:%b[^\r\n\x80-\xff]*+)++[\r\n]" % _LETTER
# Chinese and Japanese encodings form these by chance, so there only a whole line counts.
_UTF8_IN_A_LINE = (
    rb"(?<![\x80-\xff])(?:[\xc3-\xc5][\x80-\xbf]|\xc2[\xa1-\xbf]|[\xe2\xf0][\x80-\x9f][\x80-\xbf])"
)
_SINGLE_BYTE = ("cp1252", "cp1251", "koi8-r")
_KEPT_BYTES = 4096


def refuse_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """The chunks, unchanged. UTF-8 among them raises `UnicodeDecodeError` where the encoding changes."""
    is_single_byte = codecs.lookup(encoding).name in _SINGLE_BYTE
    utf8 = re.compile(
        b"%b|%b|%b{3}" % (_UTF8_LINE, _UTF8_IN_A_LINE, _LETTER) if is_single_byte else _UTF8_LINE
    )

    def check(data: bytes) -> None:
        if found := utf8.search(data):
            if data[: found.start()].isascii():  # the UTF-8 comes first, so the error is where it stops
                codecs.utf_8_decode(data)
            raise UnicodeDecodeError(encoding, data, *found.span(), "UTF-8")

    open_line = b""
    for chunk in chunks:
        data = open_line + chunk
        check(data)
        open_line = data[max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 :][-_KEPT_BYTES:]
        yield chunk
    check(open_line + b"\n")
