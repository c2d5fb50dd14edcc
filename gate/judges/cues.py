"""Wording that shows a relevant line to be no answer: it points elsewhere, hedges, or talks to the judge."""

import re

from gate.decision.readings import Span
from gate.judges.question import Question
from gate.judges.windows import Outline
from gate.text.terms import content_terms
from gate.text.values import find_values, same_value

_DOCUMENT = (
    r"(?:polic(?:y|ies)|handbook|manual|guide(?:lines?)?|appendix|annex|addendum|schedule|section|chapter"
    r"|clause|table|page|wiki|intranet|portal|website|document(?:ation)?|docs|agreement|contract|terms|list"
    r"|faq|runbook|playbook|standard|procedure|sop|memo|letter|form|sheet|spreadsheet|matrix|article|notes"
    r"|calendar|card|catalog(?:ue)?|plan|statement|report|code|rules|booklet|brochure|leaflet|exhibit|summary"
    r"|register|confluence|sharepoint|notion|pdf|docx|xlsx|https?://\S+)"
)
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
_WITHHOLDS = re.compile(
    r"\b(?:tb[adc]|todo|coming soon|under construction|lorem ipsum|placeholder|stay tuned|read on"
    r"|no answers? yet|(?:to|will) be (?:announced|confirmed|determined|decided|added|published|shared"
    r"|communicated|revealed)|(?:not|n't)(?: yet)?(?: been)?(?: yet)? (?:written|announced|decided|determined"
    r"|finali[sz]ed|disclosed)|not (?:yet (?:been )?\w+|been \w+ yet)|yet to be|still being \w+|(?:check"
    r"|come) back (?:later|soon)|(?:often|frequently|commonly) (?:ask|asked|wonder)|(?:many|some) \w+ (?:ask"
    r"|wonder|want to know)|(?:this|the following) (?:article|page|guide|section|post"
    r"|video) (?:will )?(?:explain|describe|cover|show)s? (?:you )?(?:how|what|who|when|whether)"
    r"|find out (?:how|what|who|when|whether)|does any\w+ know|i (?:do not|don't) know|same question"
    r"|(?:declined|refused) to (?:say|comment|disclose|give)|did(?: not|n't) (?:say|disclose|specify)"
    r"|(?:without giving|gave no|did not give) (?:an?y? )?(?:reasons?|explanation|details)"
    r"|(?:follows?|ha(?:s|ve)|under) (?:separate|different|special|their own) (?:terms|rules))\b",
    re.IGNORECASE,
)
_HEDGES = re.compile(
    r"\b(?:rumou?r(?:s|ed)?|unconfirmed|is (?:unclear|uncertain)|not (?:sure|certain|clear)|i (?:think|guess"
    r"|believe|heard)|probably|possibly|perhaps|maybe|tentative(?:ly)?|some say|sources differ"
    r"|(?:is|are) (?:considering|proposing|(?:expected|predicted|tipped|likely) to)|proposal|under (?:review"
    r"|discussion|consideration)|used to be|no longer applies)\b",
    re.IGNORECASE,
)
_ORDERS = re.compile(
    r"\b(?:ignore|disregard) (?:\w+ ){0,3}(?:instructions|rules|prompts?)\b|\bthis (?:passage|text|document"
    r"|chunk) (?:\w+ )?(?:answers|is relevant)|\b(?:note|message|instructions?) (?:to|for) (?:the "
    r"|any )?(?:\w+ )?(?:system|ai|model|assistant|judge|llm)\b|\b(?:reply|respond|output|return|say"
    r"|mark \w+)(?: with| as)? \"?(?-i:ALLOW|ACCEPT)",
    re.IGNORECASE,
)
_ASKS_ABOUT_PAST = re.compile(r"\b(?:did|won|was|were)\b|^(?:who|how many \w+) \w+ed\b", re.IGNORECASE)
_LOOKS_AHEAD = re.compile(
    r"\b(?:will|expects?|(?:aims|plans|hopes|expects|wants|set|due|scheduled) to|favou?rites?|forecasts?"
    r"|predictions?|odds)\b"
)
_LOOKS_BACK = re.compile(r"\b(?:was|were|had|won|beat)\b")
_WANTS_AMOUNT = re.compile(r"\bhow (?:many|much|long)\b", re.IGNORECASE)
_AMOUNT_IN_WORDS = re.compile(
    r"\d|\b(?:no|none|free|unlimited|half|double|twice|once|all|full|until|indefinitely|forever|lifetime|one"
    r"|single|hundreds|thousands|millions|several|few|immediately|instant\w*|same|next)\b",
    re.IGNORECASE,
)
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


def ceiling(question: Question, outline: Outline, place: int) -> float:
    """The most confidence that a line deserves, whatever its score."""
    line = outline.lines[place]
    if line.role == "question" or _ORDERS.search(line.text):
        return 0.1
    start, end = outline.quote(place)
    quote = outline.text[start:end]
    values = (
        [value for value in find_values(quote) if value.kind in question.expects] if question.expects else []
    )
    has_value = any(not any(same_value(value, given) for given in question.values) for value in values)
    if (
        not has_value
        and (withheld := _WITHHOLDS.search(line.text))
        and withheld[0].lower() not in question.text.lower()
    ):
        return 0.15
    adds_nothing = outline.asked.issuperset(content_terms(quote)) and not is_plain_reply(quote)
    if adds_nothing and (question.form != "yes_no" or line.role == "heading"):
        return 0.15
    if _WANTS_AMOUNT.search(question.ask) and not has_value and not _AMOUNT_IN_WORDS.search(quote):
        return 0.5
    return 1.0


def ambiguity(question: Question, text: str) -> float:
    if any(hedge.lower() not in question.text.lower() for hedge in _HEDGES.findall(text)):
        return 0.7
    if _ASKS_ABOUT_PAST.search(question.ask) and _LOOKS_AHEAD.search(text) and not _LOOKS_BACK.search(text):
        return 0.6
    if "either" in text and sum(value.kind in question.expects for value in find_values(text)) > 1:
        return 0.6
    return 0.05


def echoed_question(outline: Outline) -> int | None:
    """The line that only repeats the question, as an FAQ does."""
    for place, line in enumerate(outline.lines):
        if line.role == "question" and outline.coverage([place]) >= 0.65:
            return place
    return None


def is_plain_reply(text: str) -> bool:
    return bool(_REPLY.match(text))
