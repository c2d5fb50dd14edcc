"""What a question asks for, and what it asks about."""

import re
from dataclasses import dataclass
from typing import Literal

from gate.text.casing import cased_like
from gate.text.layout import tidy
from gate.text.names import find_initials, spelt_out
from gate.text.sentences import split_sentences
from gate.text.terms import content_terms, stem, word_set, words
from gate.text.values import Value, find_values

Form = Literal["fact", "yes_no", "explanation", "keywords"]

_LONGEST = 400
AUXILIARY = (
    r"(?:is|are|am|was|were|do|does|did|can|could|may|might|must|shall|should|will|would|has|have|had)"
)
_COURTESY = re.compile(
    r"^(?:(?:hi|hello|hey|ok|okay|so|please|thanks|quick question)\b[\s,:!.-]*)*"
    r"(?:(?:(?:can|could|would) you (?:please )?)?(?:tell me|let me know|remind me)(?: about)?,? "
    r"|do you know |i(?: would|'d) like to know |i (?:want|need) to know |i was wondering )?",
    re.IGNORECASE,
)
_YES_NO = re.compile(rf"(?:^|, )(?:{AUXILIARY}(?:n't)?|can't|won't|whether) (?!\d)", re.IGNORECASE)
_WH_WORD = re.compile(r"\b(?:what|whats|which|who|whom|whose|when|where|why|how)\b", re.IGNORECASE)
_EXPLANATION = re.compile(
    rf"\bhow (?:to|{AUXILIARY})\b|\bwhy\b|^(?:please )?(?:explain|describe|summari[sz]e|list|compare)\b"
    r"|\bwhat (?:happens|should i do|do i do|to do|if)\b"
    r"|\bwhat(?:'s| is| are) (?:\w+ ){1,4}(?:steps|process|procedure|policy|rules?|differences?)\b",
    re.IGNORECASE,
)
_POINTED = re.compile(
    r"\b(?:who|whom|whose|when|which|how (?:many|much|long|old|often))\b"
    r"|\bwhat (?!(?:is|are|was|were|do|does|did|has|have|happen\w*)\b)",
    re.IGNORECASE,
)
_PERSONAL = re.compile(r"(?<!War )\b(?:[Ii]|[Mm]y|me|[Yy]our?|[Ww]e|[Oo]ur)\b")
_AMOUNTS = ("number", "money", "percent", "duration", "measure")
_EXPECTATIONS = tuple(
    (re.compile(pattern, re.IGNORECASE), kinds)
    for pattern, kinds in (
        (r"\bhow (?:many|much|old|far|big|large|tall|high|heavy|wide|deep|fast)\b", _AMOUNTS),
        (r"\bhow (?:long|soon|quickly|early)\b", ("duration", "measure", "date", "time")),
        (
            r"^(?:by |until |since )?when\b|\b(?:what|which) (?:year|date|time)\b",
            ("date", "time", "duration"),
        ),
        (r"^(?:who|where|why|how (?!often))", ()),
        (r"\b(?:deadline|due date|period|duration|window|timeout)\b", ("date", "time", "duration")),
        (r"\b(?:price|cost|fee|rate|limit|allowance|budget|cap|amount|percentage|population)\b", _AMOUNTS),
    )
)
# Words that frame a question. A passage that answers it need not repeat them.
_FRAME = frozenset(
    map(
        stem,
        word_set(
            """able allowed called describe explain happen happens kind know like list long mean name need
            often okay ok permitted possible take type way go come make give find want actually really
            still"""
        ),
    )
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str  # as it was typed, less courtesies and distant preamble
    ask: str  # the one sentence that asks
    form: Form
    terms: tuple[str, ...]
    expects: tuple[str, ...]  # the kinds of value that would answer it; empty if words would
    values: tuple[Value, ...]  # those that it states itself

    @property
    def is_pointed(self) -> bool:
        """It wants one name, date or amount, and not a description."""
        return self.form == "fact" and bool(_POINTED.search(self.ask))

    @property
    def is_personal(self) -> bool:
        """It says "I" or "you", which no passage does of the asker."""
        return bool(_PERSONAL.search(self.ask))

    def in_terms_of(self, passage: str) -> "Question":
        """With "PTO" for "paid time off", or the other way round, as the passage has it."""
        text = self.text
        for initials in find_initials(text):
            if initials not in passage and (name := spelt_out(initials, passage)):
                text = re.sub(rf"\b{initials}\b", name, text)
        for initials in find_initials(passage):
            if (name := spelt_out(initials, self.text)) and name.lower() not in passage.lower():
                text = text.replace(name, initials)
        return self if text == self.text else read_question(text)

    def for_reader(self, passage: str) -> str:
        """The reader learnt from whole questions in proper case, so names take the passage's capitals."""
        text = self.text.lower() if self.text.isupper() else self.text
        if text[1:].islower():
            text = cased_like(text, passage)
        if self.form == "keywords":
            text = f"What is the {text}"
        return text[:1].upper() + text[1:].rstrip("?. ") + "?"


def read_question(typed: str) -> Question:
    sentences = [tidy(typed[start:end]) for start, end in split_sentences(typed)] or [""]
    place = max(range(len(sentences)), key=lambda i: (_asks(sentences[i]), i))
    ask = _COURTESY.sub("", sentences[place]) or sentences[place]
    text = " ".join([*sentences[:place], ask])
    if len(text) > _LONGEST:
        text = ask = ask[-_LONGEST:]
    terms = _terms(ask)
    if len(terms) < 2:
        terms = _terms(text) or tuple(dict.fromkeys(map(stem, words(text))))
    form = _form(ask)
    wanted = next((kinds for pattern, kinds in _EXPECTATIONS if pattern.search(ask)), ())
    expects = wanted if form in ("fact", "keywords") else ()
    return Question(text, ask, form, terms, expects, tuple(find_values(ask)))


def _asks(sentence: str) -> int:
    opening = _WH_WORD.match(sentence) or _YES_NO.match(sentence)
    return 2 * sentence.endswith("?") + bool(opening) + (sentence.count(" ") > 1)


def _terms(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term for term in content_terms(text) if term not in _FRAME))


def _form(ask: str) -> Form:
    if _YES_NO.match(ask) and not re.match(r"(?:can|could|would) you (?:explain|describe|list)", ask, re.I):
        return "yes_no"
    if _EXPLANATION.search(ask):
        return "explanation"
    if _YES_NO.search(ask) and not re.search(r"\b(?:what|which|who|where|how)\b", ask, re.IGNORECASE):
        return "yes_no"
    if _WH_WORD.search(ask) or ask.lower().startswith(("name ", "give ")):
        return "fact"
    is_clause = re.search(rf"\b(?:i|we|{AUXILIARY})\b", ask, re.IGNORECASE)
    return ("yes_no" if ask.endswith("?") else "explanation") if is_clause else "keywords"
