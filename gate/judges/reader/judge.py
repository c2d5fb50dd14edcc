"""The reader's line of work: clean lines, a candidate in each passage, its features, and one score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from gate.decision.readings import PassageReading, Reading, Screening
from gate.inference import languages
from gate.inference.catalog import CROSS_ENCODER, ENGLISH_CROSS_ENCODER, ENGLISH_RERANKER, SPAN_READER
from gate.inference.sessions import load
from gate.inference.turns import model_turn
from gate.judges.conflicts import StatedAnswer
from gate.judges.parts import read_in_parts
from gate.judges.passage_reading import reading_of, too_fragmented, unread
from gate.judges.question import read_question, with_history
from gate.judges.reader import screening
from gate.judges.reader.budget import REQUEST_BUDGET, Budget, ResultCache
from gate.judges.reader.conflicts import LEAST_CONFIDENCE, AnswerSentence, find_disagreements
from gate.judges.reader.features import english_features, multilingual_features
from gate.judges.reader.search import Candidate, find_candidate, look_again
from gate.judges.revision import REVISION
from gate.judges.scope import CHECKS, DOUBT, Subject
from gate.judges.scorer import Features, Weights, probability, shipped_weights, sigmoid
from gate.judges.windows import Outline
from gate.request import Passage, Turn
from gate.text.caches import on_erasure
from gate.text.layout import tidy

_TUNED_MODELS = (CROSS_ENCODER, ENGLISH_RERANKER, ENGLISH_CROSS_ENCODER)
_KEPT_FOR_CONFLICTS = 2_500
_LONGEST_QUESTION = 400
_EARLIER_QUESTIONS = 1
_EARLIER_CHARS = 160
# A passage is off topic if it scores below -3 and shares few of the question's words.
_RELEVANCE_SHIFT, _SHARED_WORDS_WEIGHT = 0.8, 4

_shared_results = ResultCache()
on_erasure(_shared_results.clear)


@dataclass(slots=True)
class Study:
    """One passage against one question, as its reading proceeds."""

    passage: Passage
    subject: Subject
    outline: Outline
    is_english: bool  # both the passage and the question
    found: Candidate | None = None
    features: Features | None = None  # None: the budget left it unread


class ReaderJudge:
    name = "reader"

    def __init__(
        self,
        weights: Weights | None = None,
        results: ResultCache | None = None,
        checks: Sequence[str] = CHECKS,
    ) -> None:
        self._weights = weights or shipped_weights()
        self._results = results or _shared_results
        self._checks = checks

    @property
    def revision(self) -> str:
        return " ".join([REVISION, *(model.label for model in _TUNED_MODELS)])

    def warm_up(self) -> None:
        # The largest model comes first, since converting it takes the most memory.
        for model in (*_TUNED_MODELS, SPAN_READER):
            load(model)
        languages.identifier()

    def screen(self, question: str) -> Screening:
        self.warm_up()
        with model_turn():
            return screening.screen(question, self._weights, self._results)

    def read(self, question: str, passages: Sequence[Passage]) -> Reading:
        return self.read_follow_up(question, (), passages)

    def read_follow_up(self, question: str, history: Sequence[Turn], passages: Sequence[Passage]) -> Reading:
        self.warm_up()
        skipped = too_fragmented(passages)
        readable = [passage for passage in passages if passage.evidence_id not in skipped]

        def read_part(part: str, earlier: Sequence[str], parts: int) -> Reading:
            return self._read_part(part, form_for_model(part, history, earlier), readable, parts)

        with model_turn():
            reading = read_in_parts(question, read_part)
        read = skipped | {item.evidence_id: item for item in reading.passages}
        return Reading(
            tuple(read.get(p.evidence_id) or PassageReading(p.evidence_id, readable=False) for p in passages),
            reading.disagreements,
        )

    def _read_part(self, question: str, asked: str, passages: Sequence[Passage], parts: int) -> Reading:
        budget = Budget(self._results, (REQUEST_BUDGET - _KEPT_FOR_CONFLICTS) // parts)
        studies = self.study(question, asked, passages, budget)
        readings = tuple(map(self.conclude, studies))
        budget.left += _KEPT_FOR_CONFLICTS // parts
        disagreements = find_disagreements(asked, statements_of(studies, readings), budget, self._weights)
        return Reading(readings, tuple(disagreements))

    def study(self, question: str, asked: str, passages: Sequence[Passage], budget: Budget) -> list[Study]:
        """Read the passages in measured languages, the most promising first, while the budget lasts."""
        parsed, language = read_question(question), languages.language_of(question)
        # Only a year is written alike in every language.
        subjects = {True: Subject(parsed, self._checks), False: Subject(parsed, ("years",))}
        studies = []
        for passage in passages:
            outline = Outline(parsed, passage.text)
            if written_in := languages.language_of(" ".join(line.text for line in outline.lines[:20])):
                is_english = language == written_in == "en"
                studies.append(Study(passage, subjects[is_english], outline, is_english))
        ordered = sorted(studies, key=lambda study: -study.outline.share_found)
        for study, read in zip(ordered, budget.each(partial(_read_passage, asked), ordered), strict=True):
            study.found, study.features = read or (None, None)
        return studies

    def conclude(self, study: Study) -> PassageReading:
        found, outline = study.found, study.outline
        if not (found and study.features):
            return unread(study.passage, outline, 0.5 if outline.lines else 0.0)
        return reading_of(
            study.subject,
            study.passage,
            outline,
            found.place,
            relevance=sigmoid(
                found.match.score + _SHARED_WORDS_WEIGHT * outline.share_found + _RELEVANCE_SHIFT
            ),
            confidence=probability(self._weights["answer"], study.features),
            value=outline.locate(found.words, [found.place]),
        )


def _read_passage(asked: str, study: Study, budget: Budget) -> tuple[Candidate, Features] | None:
    outline = study.outline
    first = find_candidate(ENGLISH_RERANKER if study.is_english else CROSS_ENCODER, asked, outline, budget)
    if not first:
        return None
    if not study.is_english:
        return first, multilingual_features(first)
    last = look_again(asked, outline, first, budget)
    return last, english_features(study.subject.question, outline, first, last, budget)


def form_for_model(question: str, history: Sequence[Turn] = (), earlier_parts: Sequence[str] = ()) -> str:
    """The question as the cross-encoder reads it, with what the asker said just before."""
    said = [*(turn.content for turn in history if turn.role == "user"), *earlier_parts]
    text = tidy(question) if len(question) <= _LONGEST_QUESTION else read_question(question).text
    text = text.lower() if text.isupper() else text  # the models learnt from no questions in capitals
    return with_history(text, [tidy(earlier[-_EARLIER_CHARS:]) for earlier in said[-_EARLIER_QUESTIONS:]])


def statements_of(studies: Sequence[Study], readings: Sequence[PassageReading]) -> list[AnswerSentence]:
    """What each passage that may answer says."""
    return [
        AnswerSentence(
            StatedAnswer(study.subject.question, study.passage, reading, is_sure=True),
            study.outline,
            (study.found.place, *study.found.other_places),
            study.is_english,
        )
        for study, reading in zip(studies, readings, strict=True)
        if study.found and _confidence(reading) >= LEAST_CONFIDENCE and (reading.signals.scope or 0) >= DOUBT
    ]


def _confidence(reading: PassageReading) -> float:
    return reading.signals.answer_confidence or 0.0
