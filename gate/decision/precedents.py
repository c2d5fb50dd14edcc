"""When two questions, or two passages, count as the same for a precedent.

A missed match costs one review, and a false match gives a wrong answer. So a word counts as a courtesy
only where it can't be part of the question.
"""

import json
import re
import unicodedata
from hashlib import sha256

from gate.request import Request

KEY_LENGTH = 32

_END_PUNCTUATION = " ?!.,;:…。、？！，؟"
_APOSTROPHES = str.maketrans("‘’“”", "''\"\"")
_GREETING = (
    r"(?:hi|hello|hey|hiya|greetings|good (?:morning|afternoon|evening))(?: (?:there|all|everyone|team))?"
)
_APOLOGY = r"excuse me|sorry to bother you|sorry|(?:a )?quick question"
_THANKS = r"(?:many thanks|thanks|thank you|thx|cheers)(?: (?:a lot|so much|very much))?(?: in advance)?"
_PLEASE = r"please|pls|plz"
_QUESTION_OPENING = (
    r"how|what|when|where|who|whom|whose|which|why|is|are|am|was|were|do|does|did|can|could|may|must"
    rf"|should|will|would|have|has|i|we|my|our|{_PLEASE}"
)
# "Hi, how…" and "hi how…" open with a greeting. "Hi-vis vests" and "HI sales tax" do not.
_OPENING_COURTESY = re.compile(
    rf"(?:{_GREETING}|{_APOLOGY}|{_THANKS}|{_PLEASE})(?:[,!]+ ?|[.:;…]+ | [-–—] (?!\d))"
    rf"|{_GREETING} (?=(?:{_QUESTION_OPENING})\b)"
    rf"|(?:{_PLEASE}) (?!(?:or|and|vs|versus|in)\b)"
)
_CLOSING_COURTESY = re.compile(rf"(?:[?!.,;…] ?| [-–—] | )(?:{_THANKS}|{_PLEASE})$")
_POLITE_REQUEST = re.compile(rf"^((?:can|could|would|will|may) (?:you|i|we|someone)),? (?:{_PLEASE}),? ")
# In "How do I say thank you?" and "Who is hard to please?" the last words are the subject.
_MENTIONS_WORDS = re.compile(
    r"\b(?:say|says|saying|said|spell|spelt|spelled|write|translate|pronounce|word|phrase|mean|means)\b"
    r"|\b(?:to|for|of|with|without|a|an|the|and|or|is|not|no|give|send|express|use)$"
)
_MOST_COURTESIES = 4
_LONGEST_COURTESY = 60


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:KEY_LENGTH]


def text_key(text: str) -> str:
    """Equal for passages with the same text, spacing aside."""
    return _digest(" ".join(text.split()))


def _without_one_courtesy(text: str) -> str:
    if opening := _OPENING_COURTESY.match(text):
        return text[opening.end() :].lstrip(" ¿¡")
    if closing := _CLOSING_COURTESY.search(text, max(len(text) - _LONGEST_COURTESY, 0)):
        rest = text[: closing.start()]
        if closing[0][0] in "?!." or not _MENTIONS_WORDS.search(rest):
            return rest.rstrip(_END_PUNCTUATION)
    return _POLITE_REQUEST.sub(r"\1 ", text)


def plain_wording(question: str) -> str:
    """The question without its letter case, spacing, end punctuation or courtesies."""
    text = " ".join(unicodedata.normalize("NFC", question).lower().translate(_APOSTROPHES).split())
    text = re.sub(r" (?=[,;:?!]+(?: |$))", "", text).lstrip(" ¿¡").rstrip(_END_PUNCTUATION) or text
    for _ in range(_MOST_COURTESIES):
        shorter = _without_one_courtesy(text)
        if not shorter or shorter == text:
            break
        text = shorter
    return text


def question_key(request: Request) -> str:
    """Equal for requests that ask the same question, after the same chat if they depend on one."""
    turns = [(turn.role, plain_wording(turn.content)) for turn in request.context_turns]
    return _digest(json.dumps([turns, plain_wording(request.question)]))
