"""A passage as a reader sees it: folded around its quote, with each signal on its own."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from gate.decision.readings import Span
from gate.decision.verdicts import PassageVerdict
from gate.policy.judge_settings import Thresholds
from gate.text.sentences import split_sentences
from reviews import wording

_SHORT_CHARS = 420
_CONTEXT_CHARS = 130
_LONGEST_MARK = 700


@dataclass(frozen=True, slots=True)
class Folded:
    """The five parts join up to the whole text. `head` and `tail` are hidden until it is unfolded."""

    head: str
    before: str
    quote: str
    after: str
    tail: str


@dataclass(frozen=True, slots=True)
class Signal:
    label: str
    meaning: str
    value: float | None
    falls_short: bool  # of what an ACCEPT needs


@dataclass(frozen=True, slots=True)
class Card:
    number: int  # from 1
    item: PassageVerdict
    text: Folded
    signals: tuple[Signal, ...]

    @property
    def reason(self) -> str:
        item = self.item
        if item.precedents_disagree:
            return "Earlier reviews disagree"
        if item.is_reviewed:
            return wording.VERDICTS[item.verdict]
        return "Not read" if item.unread else wording.VERDICT_REASONS[item.reason]

    @property
    def judged_by(self) -> str:
        if self.item.by_person:
            return "A reviewer"
        return "Precedent" if self.item.precedents else "Judge"

    @property
    def shown_text(self) -> str:
        return "".join(astuple(self.text))

    @property
    def is_excluded(self) -> bool:
        return self.item.reason in ("invalid", "forbidden")

    @property
    def was_read(self) -> bool:
        return any(signal.value is not None for signal in self.signals)


def fold_around(text: str, span: Span | None) -> Folded:
    start, end = span if span and span[1] - span[0] <= _LONGEST_MARK else (span[0] if span else 0,) * 2
    reach = _CONTEXT_CHARS if end > start else _SHORT_CHARS - _CONTEXT_CHARS
    first, last = start - _CONTEXT_CHARS, end + reach
    # Cut at a space where there is one, and never to hide just a few words.
    is_short = len(text) <= _SHORT_CHARS
    first = 0 if is_short or first < 40 else text.find(" ", first, first + 30) + 1 or first
    if is_short or last > len(text) - 40:
        last = len(text)
    elif (space := text.rfind(" ", last - 30, last)) > 0:
        last = space
    return Folded(text[:first], text[first:start], text[start:end], text[end:last], text[last:])


def _signals(item: PassageVerdict, thresholds: Thresholds) -> tuple[Signal, ...]:
    signals = item.reading.signals
    floors = {
        "relevance": thresholds.min_relevance,
        "answer_confidence": thresholds.accept,
        "scope": thresholds.min_scope,
    }
    shown = []
    for name, (label, meaning) in wording.SIGNALS.items():
        value = getattr(signals, name)
        is_out = value is not None and (
            value < floors[name] if name in floors else value > thresholds.max_ambiguity
        )
        shown.append(Signal(label, meaning, value, is_out))
    return tuple(shown)


def passage_cards(verdicts: Sequence[PassageVerdict], thresholds: Thresholds) -> list[Card]:
    """For `templates/queue/passage.html`. A forbidden passage shows no text, even if it was once stored."""
    return [
        Card(
            number,
            item,
            fold_around("" if item.reason == "forbidden" else item.passage.text, item.span),
            _signals(item, thresholds),
        )
        for number, item in enumerate(verdicts, 1)
    ]


def next_sentence(item: PassageVerdict) -> str:
    """The sentence after the quote, or the first, so that a quote can be picked without a mouse."""
    text = item.passage.text
    current = " ".join(item.words(item.span).split())
    # A quote is found by its words, so a sentence that repeats an earlier one can't be picked.
    spans = [span for span in split_sentences(text) if text.find(item.words(span)) == span[0]]
    spans = [span for span in spans if " ".join(item.words(span).split()) != current]
    later = [span for span in spans if item.span and span[0] > item.span[0]]
    return item.words((later or spans or [(0, len(text))])[0])
