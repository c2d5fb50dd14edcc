"""When two questions, or two passages, count as the same for a precedent."""

import json
import unicodedata
from hashlib import sha256

from gate.request import Request

KEY_LENGTH = 32


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:KEY_LENGTH]


def text_key(text: str) -> str:
    """Equal for passages with the same text, spacing aside."""
    return _digest(" ".join(text.split()))


def plain_wording(question: str) -> str:
    """The question without its letter case, spacing or end punctuation."""
    return " ".join(unicodedata.normalize("NFC", question).casefold().split()).rstrip(" ?!.")


def question_key(request: Request) -> str:
    """Equal for requests that ask the same question, after the same chat if they depend on one."""
    turns = [(turn.role, plain_wording(turn.content)) for turn in request.context_turns]
    return _digest(json.dumps([turns, plain_wording(request.question)]))
