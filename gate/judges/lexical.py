"""The judge that needs no models: shared words, kinds of value, and the checks of scope and wording."""

from collections.abc import Sequence
from itertools import pairwise

from gate.decision.readings import PassageReading, Reading, Screening, Signals
from gate.judges import cues, decision_requests, small_talk
from gate.judges.conflicts import compare_claims, rival_claims
from gate.judges.parts import read_in_parts
from gate.judges.passage_reading import reading_of, too_fragmented, unread
from gate.judges.question import Question, read_question
from gate.judges.revision import REVISION
from gate.judges.scope import Subject
from gate.judges.scorer import Weights, shipped_weights
from gate.judges.windows import Outline
from gate.request import Passage, Turn
from gate.text.language import is_english
from gate.text.lexicon import word_list
from gate.text.markup import clean
from gate.text.sentences import each_sentence
from gate.text.terms import STOP_WORDS, content_terms, stem, words
from gate.text.values import Value, find_values, same_value

_WORTH_READING = 0.5  # share of the question's words
_STANDS_ALONE = 3  # words that carry meaning
_NAMES_OF_VALUES = frozenset(map(stem, word_list("names_of_values")))


class LexicalJudge:
    name = "lexical"

    def __init__(self, weights: Weights | None = None) -> None:
        self._weights = weights

    @property
    def revision(self) -> str:
        return REVISION

    def screen(self, question: str) -> Screening:
        if not is_english(question):
            return Screening(0.0, readable=False)
        return Screening(
            decision_requests.detect(question, self._weights or shipped_weights()),
            not_a_question=float(small_talk.asks_nothing(question)),
            person_requested=float(small_talk.asks_for_a_person(question)),
        )

    def read_follow_up(self, question: str, history: Sequence[Turn], passages: Sequence[Passage]) -> Reading:
        """A follow-up with few words of its own borrows those of the question before it."""
        earlier = [turn.content for turn in history if turn.role == "user"]
        if earlier and len(read_question(question).terms) < _STANDS_ALONE:
            question = f"{read_question(earlier[-1]).ask.rstrip('?.!')} {question}"
        return self.read(question, passages)

    def read(self, question: str, passages: Sequence[Passage]) -> Reading:
        return read_in_parts(question, lambda part, *_: _read_all(part, passages))


def _read_all(question: str, passages: Sequence[Passage]) -> Reading:
    subject = Subject(read_question(question))
    skipped = too_fragmented(passages)
    readings = tuple(skipped.get(passage.evidence_id) or _read(subject, passage) for passage in passages)
    return Reading(readings, tuple(compare_claims(rival_claims(subject.question, passages, readings))))


def _read(subject: Subject, passage: Passage) -> PassageReading:
    if not is_english(passage.text):
        return PassageReading(passage.evidence_id, readable=False)
    question = subject.question
    shared = set(question.terms).intersection(content_terms(clean(passage.text).text))
    if len(shared) < max(len(question.terms), 1) * _WORTH_READING:
        return _skim(passage, shared, len(shared) / max(len(question.terms), 1))
    outline = Outline(question, passage.text)
    if not outline.found:
        return unread(passage, outline, 0.0)
    place = outline.next_statement(outline.ranked()[0])
    line = outline.lines[place]
    # Words from the sentence before count for less than those of the line and its headings.
    coverage = (
        outline.coverage([place, *line.parents]) * 2 + outline.coverage(outline.surroundings(place).places)
    ) / 3
    value = _answering_value(question, line.text) if coverage >= 0.4 else None
    if value:  # a date answers "deadline", and a price "cost", without the word itself
        implied = len((outline.asked - outline.found) & _NAMES_OF_VALUES) / len(outline.asked)
        coverage_with_value = min(coverage + max(implied, 0.17), 1)
    confidence = 0.95 * (coverage_with_value if value else coverage) ** 2
    if (question.expects and not value) or (coverage < 1 and _swaps_a_word(question, outline, place)):
        confidence = min(confidence, 0.5)
    if cues.gives_no_answer(question, outline, place):
        confidence = min(confidence, 0.15)
    span = outline.locate(line.text[value.start : value.end], [place]) if value else None
    relevance = outline.share_found
    return reading_of(
        subject, passage, outline, place, relevance=relevance, confidence=confidence, value=span
    )


def _skim(passage: Passage, shared: set[str], relevance: float) -> PassageReading:
    """Too few of the question's words for any line to answer. An operator may still want a quote."""
    spans = each_sentence(passage.text)
    sharing = (span for span in spans if shared.intersection(content_terms(passage.text[span[0] : span[1]])))
    quote = next(sharing if shared else spans, None)
    return PassageReading(passage.evidence_id, Signals(relevance, relevance**2), quote)


def _answering_value(question: Question, text: str) -> Value | None:
    if not question.expects:
        return None
    fitting = [value for value in find_values(text) if value.kind in question.expects]
    new = [value for value in fitting if not any(same_value(value, given) for given in question.values)]
    return min(new, key=lambda value: value.kind == "number", default=None)


def _swaps_a_word(question: Question, outline: Outline, place: int) -> bool:
    """The question says "visitor logs", and the line says "access logs"."""
    line = outline.lines[place]
    stated = line.terms.union(*(outline.lines[parent].terms for parent in line.parents))
    pairs = pairwise(map(stem, words(question.ask)))
    heads = {head for modifier, head in pairs if modifier in outline.asked - stated and head in stated}
    return any(stem(head) in heads and word not in STOP_WORDS for word, head in pairwise(words(line.text)))
