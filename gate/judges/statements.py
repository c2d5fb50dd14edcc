"""A question and its answer as one statement, for the entailment model. Rough grammar serves."""

import re

from gate.judges.question import AUXILIARY, Question

_OPENING = re.compile(rf"({AUXILIARY})(?:n't)? (.*)", re.IGNORECASE)
_WH_PHRASE = re.compile(r"\b(?:how \w+|what|which|whose|whom|who|when|where|why|how)\b(?:'s)?", re.IGNORECASE)
_INVERTED = re.compile(rf"((?:\S+ ){{0,4}}?)({AUXILIARY}) (.*)", re.IGNORECASE)
_PERSONS = {"i": "you", "my": "your", "me": "you", "am": "are"}
_LINKS = {"when": "in", "where": "in", "why": "because of", "how": "by"}


def as_statement(question: Question, answer: str) -> str:
    ask = " ".join(_PERSONS.get(word.lower(), word) for word in question.ask.rstrip("?. ").split())
    if question.form == "yes_no":
        opening = _OPENING.match(ask)
        text = _straighten(opening[1], opening[2]) if opening else ask
    elif wh := _WH_PHRASE.search(ask):
        text = _fill_in(wh[0].lower(), ask[: wh.start()], ask[wh.end() :].strip(), answer)
    else:
        text = f"The {ask} is {answer}"
    text = " ".join(text.split())
    return text[:1].upper() + text[1:] + "."


def _fill_in(wh: str, before: str, after: str, answer: str) -> str:
    inverted = _INVERTED.match(f"is {after}" if wh.endswith("'s") else after)
    if not inverted or before.count(" ") > 1:
        return f"{before}{answer} {after}"
    thing, verb, rest = inverted.groups()
    filler = f"{answer} {thing}" if wh in ("how many", "how much") and thing.strip() not in answer else answer
    if verb.lower() in ("do", "does", "did") or wh in _LINKS or wh.startswith("how "):
        return f"{_straighten(verb, rest)} {before or _LINKS.get(wh, '')} {filler}"
    return f"{before}{filler} {verb} {rest}"


def _straighten(verb: str, rest: str) -> str:
    """Move an opening verb back behind its subject."""
    if verb.lower() in ("do", "does", "did"):
        return rest
    parts = rest.split()
    participle = next((i for i, word in enumerate(parts) if i and word.endswith(("ed", "ble"))), None)
    subject = 2 if parts and parts[0].lower() in ("the", "a", "an", "your", "our", "this") else 1
    if participle and verb.lower() in ("is", "are", "was", "were") and parts[0] != "you":
        subject = participle
    return " ".join([*parts[:subject], verb.lower(), *parts[subject:]])
