"""The parts of an answer that state no fact: small talk, announcements and remarks about the passages."""

import re
from collections.abc import Collection

from gate.text.lexicon import any_phrase, word_set
from gate.text.negation import denials
from gate.text.terms import STOP_WORDS, content_terms, stem, words
from gate.text.values import find_values

_NUMBERS = r"\d{1,2}(?:(?:,? and |, ?| & |[-–])\d{1,2})*"
_GIVEN = r"(?:provided|given|retrieved|available|cited|above)"
_NUMBERED_SOURCE = rf"(?:the )?(?:passage|document|source|excerpt)s? #?{_NUMBERS}"
_SOURCE = (
    rf"(?:{_NUMBERED_SOURCE}|(?:(?:the|our|your|this|these|both) )?"
    rf"(?:(?:{_GIVEN}|company|employee|first|second|third|last) )?{any_phrase('source_names')}"
    rf"(?: {_GIVEN})?(?: in {_NUMBERED_SOURCE})?)"
)
_REPORTS = any_phrase("reporting_verbs")
_CONNECTIVE = rf"{any_phrase('connectives')} ?[,:] "
_ACCORDING_TO = rf"(?:according to|based on|as {_REPORTS} in|as per|per|under|from) (?:the \w+ in )?{_SOURCE}"

# The narrator cites the passages itself, so the answer's own references to them are cut.
_ATTRIBUTION = re.compile(
    rf"^(?P<kept>{_CONNECTIVE})?(?:{_ACCORDING_TO}(?: ?, | (?=(?:the|you|it|a|an) ))"
    rf"|{_SOURCE} (?:also |further )?(?:\w+ [^,.]{{0,60}} by )?{_REPORTS} that |{_NUMBERED_SOURCE}: )"
    rf"|,?(?<! are)(?<! is) (?:according to|based on|as {_REPORTS} in) {_SOURCE}(?=[.:,]|$)"
    rf"| ?[(\[] ?(?:(?:see|from|source:) )?{_NUMBERED_SOURCE}"
    rf"(?:[,;] (?:steps? {_NUMBERS}|{_NUMBERED_SOURCE}))* ?[)\]]",
    re.IGNORECASE,
)
_FRAMING = re.compile(
    rf"^(?:{_CONNECTIVE}|{any_phrase('claim_openings')} |{_NUMBERED_SOURCE} (?:also )?\w+s )+", re.IGNORECASE
)
_INTERJECTION = re.compile(
    rf"^(?:{any_phrase('interjections')} ?[,:!—] ?|(?:yeah|yep|yes) )+(?=\w)", re.IGNORECASE
)
_ANNOUNCEMENT = re.compile(any_phrase("announcements"), re.IGNORECASE)
_ABOUT_THE_PASSAGES = re.compile(
    rf"{any_phrase('missing_information')}\b"
    rf"|{_SOURCE} (?:do|does|did)(?: not|n't) (?:\w+ly )?(?:(?!provide){_REPORTS}|address)\b"
    r"|(?:the )?(?:\w+ )?(?:passages?|context|excerpts?)(?: \w+)? (?:do|does|did)(?: not|n't)\b"
    rf"|(?:{_SOURCE}|it|they) (?:(?:do|does)(?: not|n't) |only |also )?"
    r"(?:provide|contain|give|include|offer)s? (?:\w+ ){0,2}(?:information|details) (?:on|about|regarding)\b"
    rf"|this (?:\w+ )?(?:can be found|is (?:found|{_REPORTS})) in {_SOURCE}\.?$"
    rf"|.{{0,200}} (?:is|are)(?: not|n't) (?:\w+ly )?{_REPORTS} in {_SOURCE}\.?$",
    re.IGNORECASE,
)
_THE_PASSAGES = re.compile(
    rf"\b(?:in|to|beyond|use) (?:(?:the|these) (?:\w+ )?passages?|passages? {_NUMBERS})\b", re.IGNORECASE
)
_SECOND_STATEMENT = re.compile(
    r"(?:[,;] (?:but|although|though|however,?|so)|, and(?= (?:you|it|they|the) )|;) "
    r"(?!(?:rather|only|instead|do|does|provides?|mentions?) )",
    re.IGNORECASE,
)
_COURTESY_PHRASES = re.compile(rf"\b{any_phrase('courtesy_phrases')}\b", re.IGNORECASE)
_COURTESY_WORDS = word_set("courtesy_words")
_COURTESY_FILLERS = {word for word in STOP_WORDS - {"must", "only"} if not denials(word)} | word_set(
    "courtesy_fillers"
)
_BARE_ANSWER = re.compile(
    r"(?:unfortunately )?(?:yes|no)"
    r"|(?:(?:yes|yeah|no) )?(?:i|you|it|they|he|she|we|there) (?:really |certainly )?"
    r"(?:do|does|did|is|are|was|were|can|may|will|has|have|cannot|(?:don|doesn|isn|aren|can) t)(?: not)?"
)
_TOPIC = re.compile(r"\b(?:about|on|regarding|concerning|of|with) (?P<topic>[^,;:.!?]{1,60})[:.!?]?$")
_VERB = re.compile(r"\b(?:is|are|was|were|can|may|must|will|gets?|has|have)\b", re.IGNORECASE)
_LONGEST_LABEL = 5


def asserted_part(sentence: str, vocabulary: Collection[str]) -> str:
    """What is left to check and render. `vocabulary` is the content terms of the passages."""
    text = sentence.replace("’", "'")
    if _is_small_talk(text, vocabulary):
        return ""
    text = _ATTRIBUTION.sub(lambda found: found["kept"] or "", _INTERJECTION.sub("", text)).strip()
    while _ABOUT_THE_PASSAGES.match(without_framing(text)):
        # A claim may follow the remark: "The passages give no price, but it is usually free."
        text = "".join(_SECOND_STATEMENT.split(text, maxsplit=1)[1:])
    bare = without_framing(text)
    if not words(text) or _is_announcement(bare) or _points_to_the_passages(bare, vocabulary):
        return ""
    original = sentence.replace("’", "'")
    if text == original:
        return sentence
    return text if original.startswith(text[:10]) else text[0].upper() + text[1:]


def without_framing(text: str) -> str:
    """Without openings such as "However," and "Note that", which are rendered but need no support."""
    bare = _FRAMING.sub("", text)
    return bare if words(bare) else text


def is_label(text: str) -> bool:
    """True for a few words that name a topic and say nothing about it."""
    return (
        len(words(text)) <= _LONGEST_LABEL
        and not _VERB.search(text)
        and not find_values(text)
        and not denials(text)
    )


def _points_to_the_passages(text: str, vocabulary: Collection[str]) -> bool:
    """True for "See the passages for more", unless passages are what the evidence itself is about."""
    rest, mentions = _THE_PASSAGES.subn("", text)
    return bool(mentions) and stem("passage") not in vocabulary and not find_values(rest)


def _is_announcement(text: str) -> bool:
    """One with a denial or a figure is checked: "Here is what the plan does not cover:"."""
    if re.match(r"(?:Q|Question): .*\?$", text):
        return True
    outside_quotes = re.sub(r"[\"“][^\"”]*[\"”]", "", text)
    figures = [value for value in find_values(outside_quotes) if value.kind != "number"]
    return (
        text.endswith(":") and bool(_ANNOUNCEMENT.search(text)) and not (denials(outside_quotes) or figures)
    )


def _is_small_talk(text: str, vocabulary: Collection[str]) -> bool:
    """True only for closed lists of words, so that no claim can pass as small talk."""
    topic = _TOPIC.search(text)
    if topic and is_label(topic["topic"]) and all(t in vocabulary for t in content_terms(topic["topic"])):
        text = text[: topic.start()]
        if not words(text):
            return False
    text, phrases = _COURTESY_PHRASES.subn(" ", re.sub(rf"(?i)\b{_SOURCE}\b", "summary", text))
    said = words(text)
    if not said or _BARE_ANSWER.fullmatch(" ".join(said)):
        return True
    if said[0] in ("they", "he", "she"):
        return False
    is_courteous = phrases or "else" in said or any(word in _COURTESY_WORDS for word in said)
    return bool(is_courteous) and all(word in _COURTESY_WORDS or word in _COURTESY_FILLERS for word in said)
