"""Answers that rule each other out with no rival amounts, and no "not" in either."""

import re

from gate.text.negation import is_negated
from gate.text.values import find_values

_ASKS_ABOUT_COST = re.compile(r"\b(?:free|costs?|price|fees?|charged?|to pay|how much)\b", re.IGNORECASE)
_FREE = re.compile(r"(?<!-)\bfree\b(?! trial)|\bno (?:\w+ )?(?:cost|charge|fee)\b", re.IGNORECASE)
_ASKS_ABOUT_DUTY = re.compile(r"\b(?:required?|mandatory|compulsory|optional|must|have to|need)\b", re.I)
_REQUIRED = re.compile(r"\b(?:required|mandatory|compulsory|must)\b", re.IGNORECASE)
_OPTIONAL = re.compile(r"\b(?:optional|voluntary)\b", re.IGNORECASE)
_CONTACTS = tuple(
    (re.compile(asks, re.IGNORECASE), re.compile(form))
    for asks, form in (
        (r"\be-?mail\b", r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+"),
        (r"\b(?:phone|telephone|hotline|fax|number (?:\w+ ){1,3}call)\b", r"\d(?:[ ().-]{0,2}\d){6,14}"),
    )
)


def denies_in_other_words(question: str, text: str) -> bool:
    """ "It is optional" is a no to "Is it required?", and "It costs $5" a no to "Is it free?"."""
    if _FREE.search(question):
        return _has_price(text) and not _FREE.search(text)
    if _OPTIONAL.search(question):
        return _states(_REQUIRED, text) and not _OPTIONAL.search(text)
    if _ASKS_ABOUT_DUTY.search(question) and _states(_OPTIONAL, text):
        return not _REQUIRED.search(text)
    return bool(_ASKS_ABOUT_COST.search(question)) and _is_free(text)


def are_opposites(question: str, first: str, second: str) -> bool:
    """Free against a price, or required against optional."""
    for a, b in ((first, second), (second, first)):
        if _ASKS_ABOUT_COST.search(question) and _is_free(a) and _has_price(b) and not _FREE.search(b):
            return True
        if _ASKS_ABOUT_DUTY.search(question) and _states(_REQUIRED, a) and _states(_OPTIONAL, b):
            return not (_OPTIONAL.search(a) or _REQUIRED.search(b))
    return False


def give_other_contacts(question: str, first: str, second: str) -> bool:
    """A number is known by its last seven digits, with or without its country and area."""
    for asks, form in _CONTACTS:
        if asks.search(question):
            a, b = ({_plain(contact) for contact in form.findall(text)} for text in (first, second))
            if a and b and a.isdisjoint(b):
                return True
    return False


def _plain(contact: str) -> str:
    return contact.lower() if "@" in contact else re.sub(r"\D", "", contact)[-7:]


def _is_free(text: str) -> bool:
    return bool(_FREE.search(text)) and not re.search(r"(?:\bnot|n't) free\b", text) and not _has_price(text)


def _has_price(text: str) -> bool:
    return any(value.kind == "money" and value.low > 0 for value in find_values(text))


def _states(wording: re.Pattern[str], text: str) -> bool:
    return bool(wording.search(text)) and not is_negated(text)
