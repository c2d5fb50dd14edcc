"""Addresses, code and signs have no paraphrase, so each must be in the passages as it is written."""

import re
from collections.abc import Iterator

from gate.answers.evidence import Cited
from gate.answers.exact.mismatch import Mismatch
from gate.answers.prose import Statement
from gate.answers.wording import plain

_ADDRESS = re.compile(
    r"(?<![\w.+-])(?:\w+://\S+|[\w.+-]+@\S+|(?:[\w-]+\.)+[a-z]{2,}\b(?:/\S*)?)|<[/!a-zA-Z][^>]*>?"
)
_CODE_PART = re.compile(r"\w+(?:[./-]+\w+)*")
_IDENTIFIER = re.compile(r"\b[^\W_]+(?:_[^\W_]+)+|(?<![\w-])--[a-z][\w-]+")
# Signs that say something without a word: a limit, a strike-through, a cross or a flag.
_SIGN = re.compile(r"[<>≤≥](?= ?\W?\d)|~~|[≠\u2600-\u27bf\U0001f100-\U0001faff]")


def check_literals(statement: Statement, cited: Cited) -> Iterator[Mismatch]:
    claim = plain(statement.text)
    code = _CODE_PART.findall(" ".join(statement.code)) + _IDENTIFIER.findall(claim)
    addresses = [address.rstrip(".,;:!?)\"'") for address in _ADDRESS.findall(claim)]
    patterns = {part: rf"(?<![^\W_]){re.escape(part)}(?![^\W_])" for part in code}
    patterns |= {address: rf"(?<![\w-]){re.escape(address)}(?![\w-]|\.\w)" for address in addresses}
    for written, pattern in patterns.items():
        if not any(re.search(pattern, text, re.IGNORECASE) for text in (cited.source, cited.text)):
            yield Mismatch("name", f"“{written}” is not in the cited passages.")
    for sign in _SIGN.findall(claim):
        if sign not in cited.text:
            yield Mismatch("wording", f"“{sign}” is not in the cited passages.")
