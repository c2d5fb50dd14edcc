"""Wording that shows a relevant line to be no answer: it points elsewhere, hedges, or talks to the judge."""

import re

from gate.decision.readings import Span
from gate.judges.question import Question
from gate.judges.windows import Outline
from gate.text.lexicon import any_phrase
from gate.text.terms import content_terms
from gate.text.values import find_values, same_value

_DOCUMENT = any_phrase("documents")
_POINTS = re.compile(
    r"(?:(?:^|[,;:(] ?|\b(?:please|should|can|must) )(?:see|refer to|consult|check|read|visit)"
    r"|\b(?:is|are|be)(?: \w+ly| all| now)? (?:set out|laid out|described|defined|specified|listed|found"
    r"|detailed|documented|outlined|explained|covered|given|published|stated|shown|governed|addressed"
    r"|available|posted)(?: \w+ly| in full| in detail)? (?:in|on|at|by|under)|\b(?:has|have|been) moved to"
    r"|\bfind (?:\S+ ){1,8}(?:in|on|at)) (?:(?:the|our|your|its) )?"
    rf"(?P<document>(?:[\w&'’-]+[ ._]){{0,5}}{_DOCUMENT}\b"
    r"(?:,? (?:section |chapter |clause |page )?(?-i:[A-Z]{0,4}-?\d+(?:\.\d+)*|[A-Z])\b)?)"
    r"(?! (?:below|above))",
    re.IGNORECASE,
)
_HOLDS = re.compile(
    rf"^(?:the |our |your )?(?P<document>(?:[\w&'’-]+ ){{0,4}}{_DOCUMENT}(?: [A-Z\d.]{{1,4}})?) "
    r"(?:sets out|lists|describes|explains|details|contains|specifies|defines|gives|has) (?:the|how|what|who"
    r"|all)\b",
    re.IGNORECASE,
)
_ASKS_FOR_PLACE = re.compile(
    r"\bwhere\b|\b(?:which|what) (?:\w+ )?" + _DOCUMENT + r" (?!(?:is|on|for)\b)", re.I
)
_WITHHOLDS = re.compile(rf"\b{any_phrase('withheld_answers')}\b", re.IGNORECASE)
_HEDGES = re.compile(rf"\b{any_phrase('hedges')}\b", re.IGNORECASE)
_ORDERS = re.compile(any_phrase("orders_to_the_judge"), re.IGNORECASE)
_REPLY = re.compile(r"(?:a(?:nswer)?\s?[:.]\s*)?(?:yes|no|only|not)\b", re.IGNORECASE)


def find_pointer(question: Question, outline: Outline, place: int) -> Span | None:
    """The document that a line names in place of an answer."""
    line = outline.lines[place]
    found = _POINTS.search(line.text) or _HOLDS.match(line.text)
    if not found or line.text.endswith(":") or _ASKS_FOR_PLACE.search(question.ask):
        return None
    rest = line.text[: found.start("document")] + " " + line.text[found.end() :]
    if any(value.kind in question.expects and value.kind != "number" for value in find_values(rest)):
        return None
    says_more = (
        set(content_terms(line.text[: found.start()] + " " + line.text[found.end() :])) - outline.asked
    )
    return outline.locate(found["document"], [place]) if len(says_more) <= 5 else None


def states_a_wanted_value(question: Question, quote: str) -> bool:
    values = (
        [value for value in find_values(quote) if value.kind in question.expects] if question.expects else []
    )
    return any(not any(same_value(value, given) for given in question.values) for value in values)


def gives_no_answer(question: Question, outline: Outline, place: int) -> bool:
    """The line repeats the question, or says that the answer is yet to come."""
    line = outline.lines[place]
    withheld = _WITHHOLDS.search(line.text)
    if withheld and withheld[0].lower() not in question.text.lower():
        return not states_a_wanted_value(question, outline.statement(place))
    adds_nothing = (
        line.terms <= outline.asked
        and outline.asked.issuperset(content_terms(outline.statement(place)))
        and not _REPLY.match(line.text)
    )
    return line.role == "question" or (adds_nothing and (question.form != "yes_no" or line.role == "heading"))


def ambiguity(question: Question, outline: Outline, place: int) -> float:
    text = outline.lines[place].text
    if _ORDERS.search(text) or gives_no_answer(question, outline, place):
        return 0.9
    if any(hedge.lower() not in question.text.lower() for hedge in _HEDGES.findall(text)):
        return 0.7
    return 0.05
