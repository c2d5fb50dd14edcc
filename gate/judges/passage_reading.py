"""From a passage's best line to its reading: the scope, ambiguity and pointer that both local judges add."""

from collections.abc import Sequence
from itertools import accumulate

from gate.decision.readings import PassageReading, Signals, Span
from gate.judges import cues
from gate.judges.scope import Subject
from gate.judges.windows import Outline
from gate.request import Passage
from gate.text.sentences import each_sentence, most_sentences

_OFF_TOPIC = 0.1
_MOST_LINES = 60_000  # in a request; two megabytes of prose have about 25,000


def reading_of(
    subject: Subject,
    passage: Passage,
    outline: Outline,
    place: int,
    *,
    relevance: float,
    confidence: float,
    value: Span | None = None,
) -> PassageReading:
    question, line = subject.question, outline.lines[place]
    quote = outline.quote(place)
    shares_words = outline.coverage([place, *line.parents]) >= 0.5
    if relevance < _OFF_TOPIC or (confidence < 0.15 and not shares_words):
        return PassageReading(passage.evidence_id, Signals(relevance, confidence), quote)
    scope = subject.check(outline, place, passage.source)
    pointer = cues.find_pointer(question, outline, place) if shares_words else None
    signals = Signals(relevance, confidence, scope.score, cues.ambiguity(question, outline, place))
    return PassageReading(passage.evidence_id, signals, quote, value, pointer, scope.note)


def too_fragmented(passages: Sequence[Passage]) -> dict[str, PassageReading]:
    """Work grows with the number of lines, so past a limit the most broken-up passages go unread."""
    if sum(len(passage.text) for passage in passages) <= _MOST_LINES:
        return {}
    counts = {passage.evidence_id: most_sentences(passage.text) for passage in passages}
    ordered = sorted(passages, key=lambda passage: counts[passage.evidence_id])
    totals = accumulate(counts[passage.evidence_id] for passage in ordered)
    return {
        passage.evidence_id: PassageReading(
            passage.evidence_id, Signals(1.0), next(each_sentence(passage.text), None)
        )
        for passage, total in zip(ordered, totals, strict=True)
        if total > _MOST_LINES
    }


def unread(passage: Passage, outline: Outline, relevance: float) -> PassageReading:
    """It still gets a quote, because an operator may accept it."""
    quote = outline.quote(outline.next_statement(outline.ranked()[0])) if outline.lines else None
    return PassageReading(passage.evidence_id, Signals(relevance), quote)
