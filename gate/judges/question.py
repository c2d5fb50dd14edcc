"""What a question asks for, and what it asks about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gate.text.casing import cased_like
from gate.text.language import is_english
from gate.text.layout import tidy
from gate.text.lexicon import any_phrase, word_list
from gate.text.sentences import split_sentences
from gate.text.terms import content_terms, stem, words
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
_PERSONAL = re.compile(r"\b(?:i|im|me|my|you|your|we|our)\b", re.IGNORECASE)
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
_FRAME = frozenset(map(stem, word_list("question_frames")))
_SECOND_QUESTION = re.compile(
    rf"(?<=[?？])\s*(?:and\b|also\b)?|,? {any_phrase('second_question_openings')}", re.IGNORECASE
)
_MOST_PARTS = 3


@dataclass(frozen=True, slots=True)
class Question:
    text: str  # as it was typed, less courtesies and distant preamble
    ask: str  # the one sentence that asks
    form: Form
    terms: tuple[str, ...]
    expects: tuple[str, ...]  # the kinds of value that would answer it; empty if words would
    values: tuple[Value, ...]  # those that it states itself

    @property
    def is_personal(self) -> bool:
        return bool(_PERSONAL.search(self.text))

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


def parts_of(typed: str) -> list[str]:
    """The questions in a message such as "who is our vision provider and whats the copay"."""
    parts = [part.strip() for part in _SECOND_QUESTION.split(typed) if part.strip()] or [typed]
    # A remark, as in "I am new and where is the office?", and a tag, as in "Really?", are no questions.
    are_questions = all(_is_a_question(part, typed) for part in parts)
    return parts if 1 < len(parts) <= _MOST_PARTS and are_questions else [typed]


def _is_a_question(part: str, typed: str) -> bool:
    if is_english(typed):
        return bool(_WH_WORD.search(part) or _YES_NO.match(part)) and " " in part
    return typed.rstrip().endswith(("?", "？")) and len(part) > 5


def with_history(question: str, earlier: Sequence[str]) -> str:
    """A follow-up with the asker's earlier questions, in the form that the cross-encoder learnt."""
    return f"{question} « {' '.join(earlier)} »" if earlier else question


def _asks(sentence: str) -> int:
    opening = _WH_WORD.match(sentence) or _YES_NO.match(sentence)
    return 2 * sentence.endswith(("?", "？")) + bool(opening) + (sentence.count(" ") > 1)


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
