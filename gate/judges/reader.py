"""The default judge: a reranker finds the windows worth reading, and readers look for the answer in them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from gate.decision.readings import PassageReading, Reading, Screening
from gate.inference import tasks
from gate.inference.catalog import EMBEDDER, ENTAILMENT, LARGE_READER, READER, RERANKER
from gate.inference.sessions import load
from gate.inference.turns import model_turn
from gate.judges import decision_requests
from gate.judges.budget import REQUEST_BUDGET, Budget, Memory, OutOfBudget
from gate.judges.close_reading import GLANCE, CloseReader, Finding, confidence_of
from gate.judges.conflicts import rival_claims
from gate.judges.corrections import answers_the_asker, gives_the_quantity, is_word_for_word, most_deserved
from gate.judges.findings import reading_of, too_fragmented, unread
from gate.judges.fitted import Weights, shipped_weights, sigmoid, source_revision
from gate.judges.question import Question, read_question
from gate.judges.rivals import weigh_claims
from gate.judges.scope import Subject
from gate.judges.windows import Outline, Window
from gate.request import Passage
from gate.text.caches import on_erasure
from gate.text.language import is_english

MODELS = (EMBEDDER, RERANKER, READER, LARGE_READER, ENTAILMENT)

_WINDOW_WORDS = 220
_MOST_FURTHER_WINDOWS = 6
_KEPT_FOR_READING = 0.35  # of the budget
_KEPT_FOR_CONFLICTS = 3_000
_CONVINCING = 0.75
_PROMISING = 0.5  # share of the question's words
_WORTH_FOCUSING = 0.25
_OF_A_PIECE = 3  # words that a line shares with the rest of its passage
_ON_THE_QUESTION, _STANDS_OUT = 0.3, 0.25  # cosines
_HOPELESS = -8.0  # reranker logit

_shared_memory = Memory()
on_erasure(_shared_memory.clear)


@dataclass(slots=True)
class Study:
    """One passage, as its reading proceeds."""

    passage: Passage
    question: Question  # in the passage's terms
    outline: Outline
    window: Window
    relevance: float | None = None  # the reranker's logit
    finding: Finding | None = None


class ReaderJudge:
    name = "reader"

    def __init__(self, weights: Weights | None = None, memory: Memory | None = None) -> None:
        self._weights = weights or shipped_weights()
        self._memory = memory or _shared_memory

    @property
    def revision(self) -> str:
        return f"{source_revision()} {RERANKER.label} {READER.label}"

    def warm_up(self) -> None:
        for model in MODELS:
            load(model)

    def screen(self, question: str) -> Screening:
        if not _is_readable(question):
            return Screening(0.0, readable=False)
        return Screening(
            decision_requests.detect(question, self._weights, lambda text: tasks.embed(text).tolist())
        )

    def read(self, question: str, passages: Sequence[Passage]) -> Reading:
        self.warm_up()
        subject = subject_of(question)
        budget = Budget(self._memory, REQUEST_BUDGET - _KEPT_FOR_CONFLICTS)
        read = too_fragmented(passages)
        with model_turn():
            for study in self.study(subject, [p for p in passages if p.evidence_id not in read], budget):
                read[study.passage.evidence_id] = self.conclude(subject, study)
            readings = tuple(
                read.get(p.evidence_id) or PassageReading(p.evidence_id, readable=False) for p in passages
            )
            budget.left += _KEPT_FOR_CONFLICTS
            claims = rival_claims(subject.question, passages, readings)
            return Reading(readings, weigh_claims(claims, budget, self._weights))

    def study(self, subject: Subject, passages: Sequence[Passage], budget: Budget) -> list[Study]:
        """Rank and read the readable passages, the most promising first, while the budget lasts."""
        studies = [_begin(subject.question, passage) for passage in passages if _is_readable(passage.text)]
        reserve = budget.left * _KEPT_FOR_READING
        for study in sorted(studies, key=lambda study: -study.outline.share_found):
            if study.outline.lines and budget.left > reserve:
                study.window = _focused(study, budget)
                study.relevance = _relevance(study, budget)
        ranked = [(study.relevance, study) for study in studies if study.relevance is not None]
        ranked.sort(key=lambda pair: -pair[0])
        for relevance, study in ranked:
            with suppress(OutOfBudget):
                reader = CloseReader(study.question, study.outline, budget, self._weights)
                study.finding = reader.read(study.window, relevance)
        for _, study in ranked:
            if study.finding and len(study.window.places) < len(study.outline.lines):
                self._read_further(
                    study, study.finding, CloseReader(study.question, study.outline, budget, self._weights)
                )
        return studies

    def _read_further(self, study: Study, best: Finding, reader: CloseReader) -> None:
        """A long passage, a stretch at a time. With no answer and promising lines left, it is unread."""
        outline = study.outline
        seen = set(study.window.places)
        for window in outline.stretches(_WINDOW_WORDS)[:_MOST_FURTHER_WINDOWS]:
            if confidence_of(best, self._weights) >= _CONVINCING:
                break
            if (
                sum(outline.lines[place].size for place in window.places if place not in seen)
                < _WINDOW_WORDS / 5
            ):
                seen.update(window.places)
                continue
            try:
                relevance = reader.budget.relevance(reader.question.text, window.text)
                finding = reader.read(window, relevance)
            except OutOfBudget:
                break
            seen.update(window.places)
            if finding.logit > best.logit:
                best, study.relevance = finding, max(relevance, study.relevance or relevance)
        left = (place for place in range(len(outline.lines)) if place not in seen)
        settled = confidence_of(best, self._weights) >= _CONVINCING
        study.finding = (
            best if settled or not any(outline.coverage([place]) > 0.5 for place in left) else None
        )

    def conclude(self, subject: Subject, study: Study) -> PassageReading:
        passage, outline, finding = study.passage, study.outline, study.finding
        if study.relevance is None:
            return unread(passage, outline, study.outline.share_found)
        relevance = sigmoid((study.relevance + 1) / 2)
        if finding is None:
            return unread(passage, outline, max(relevance, study.outline.share_found))
        confidence = _corrected(confidence_of(finding, self._weights), study, finding)
        value = outline.locate(finding.words, [finding.place])
        return reading_of(
            subject, passage, outline, finding.place, relevance=relevance, confidence=confidence, value=value
        )


def _begin(asked: Question, passage: Passage) -> Study:
    question = asked.in_terms_of(passage.text)
    outline = Outline(question, passage.text)
    return Study(passage, question, outline, outline.digest(_WINDOW_WORDS))


def _corrected(confidence: float, study: Study, finding: Finding) -> float:
    question, outline, relevance = study.question, study.outline, study.relevance or 0
    if (study.window.size <= GLANCE and is_word_for_word(confidence, question, outline, finding)) or (
        confidence >= 0.5 and answers_the_asker(question, outline, finding, relevance)
    ):
        confidence = max(confidence, 0.8)
    elif gives_the_quantity(question, outline.lines[finding.place]):
        confidence = max(confidence, 0.4)
    return min(confidence, most_deserved(question, outline, finding, relevance))


def _focused(study: Study, budget: Budget) -> Window:
    """The models undervalue one good line in a passage about other things, so it is read by itself."""
    question, outline, window = study.question.text, study.outline, study.window
    best = outline.next_statement(outline.ranked(window.places)[0])
    if window.size <= GLANCE or outline.coverage(outline.surroundings(best).places) < _WORTH_FOCUSING:
        return window
    others = (outline.lines[place].terms for place in window.places if place != best)
    if len(outline.lines[best].terms.intersection(chain.from_iterable(others))) >= _OF_A_PIECE:
        return window
    alone = budget.similarity(question, outline.with_parents(best).text)
    if alone < _ON_THE_QUESTION or alone - budget.similarity(question, window.text) < _STANDS_OUT:
        return window
    sharing = [place for place in window.places if outline.coverage([place])]
    return outline.digest(GLANCE, [best, *sharing])


def _relevance(study: Study, budget: Budget) -> float:
    """A passage with few of the question's words gets a glance at its best lines before the whole."""
    question = study.question.text
    if study.outline.share_found < _PROMISING and study.window.size > GLANCE * 1.5:
        glance = budget.relevance(question, study.outline.digest(GLANCE, study.window.places).text)
        if glance < _HOPELESS:
            return glance
    return budget.relevance(question, study.window.text)


def subject_of(question: str) -> Subject:
    return Subject(read_question(question), _is_name)


def _is_name(word: str) -> bool:
    """The reader's vocabulary keeps capitals: it has "Oslo" whole, and "oslo" only in pieces."""
    small, capital = (tasks.count_tokens(f" {spelling}") for spelling in (word, word.title()))
    return capital == 1 < small


def _is_readable(text: str) -> bool:
    return is_english(text, lambda word: load(EMBEDDER).knows(word))
