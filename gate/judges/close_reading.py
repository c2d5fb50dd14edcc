"""How surely one window of a passage answers the question. The effort follows the window's promise."""

import math
from dataclasses import dataclass, replace

from gate.inference.catalog import LARGE_READER, READER
from gate.inference.tasks import Answer
from gate.judges import cues
from gate.judges.budget import Budget
from gate.judges.fitted import Features, Weights, log_odds, sigmoid
from gate.judges.question import Question
from gate.judges.statements import as_statement
from gate.judges.windows import Outline, Window
from gate.text.negation import is_negated

# Window sizes, in words.
GLANCE = 45
_SECOND_READING = 130

_WORTH_A_GLANCE = -5.0  # reranker logits
_WORTH_READING = -2.0
_MOST_WORDS = 0.66  # share of the question's words
_CLOSE_IN_MEANING = 0.33  # cosine
_DOUBTFUL = (-1.3, 2.1)  # log-odds after the first reading
_SURE_MARGIN = 10.0  # from here, the larger reader seldom changes the outcome


@dataclass(frozen=True, slots=True)
class Finding:
    place: int  # the line that answers best
    logit: float
    words: str = ""  # the answering words, where the reader marked any
    formula: str = ""  # which formula gave `logit`, and from which features; empty if nothing was read
    features: Features | None = None
    margin: float = 0.0


@dataclass(frozen=True, slots=True)
class CloseReader:
    question: Question
    outline: Outline
    budget: Budget
    weights: Weights

    def read(self, window: Window, relevance: float) -> Finding:
        best = self.outline.ranked(window.places)[0]
        if relevance < _WORTH_A_GLANCE and not self._may_be_paraphrase(window, best):
            return Finding(best, -6.0)
        if self.question.form == "yes_no":
            return self._read_yes_no(window, relevance)
        first = self._read_first(window, relevance)
        # Short texts are often search snippets, which miss narrowly, and are cheap to read twice.
        is_settled = first.logit >= _DOUBTFUL[1] or first.margin >= _SURE_MARGIN
        if first.logit > _DOUBTFUL[0] and (not is_settled or window.size <= GLANCE):
            return self._read_again(window, first)
        return first

    def _may_be_paraphrase(self, window: Window, best: int) -> bool:
        """The reranker leans on shared words, and undervalues one good line among others."""
        if self.outline.coverage([best]) >= 0.5 or self.outline.coverage(window.places) >= _MOST_WORDS:
            return True
        return window.size <= GLANCE and self._similarity(window.text) >= _CLOSE_IN_MEANING

    def _similarity(self, text: str) -> float:
        return self.budget.similarity(self.question.text, text)

    def _scored(
        self, formula: str, features: Features, place: int, words: str = "", margin: float = 0
    ) -> Finding:
        return Finding(place, log_odds(self.weights[formula], features), words, formula, features, margin)

    def _first_answer(self, window: Window, relevance: float) -> tuple[Answer, Window]:
        promising = relevance >= _WORTH_READING or self.outline.coverage(window.places) >= _MOST_WORDS
        part = window if promising else self.outline.digest(GLANCE, window.places)
        return self.budget.answer(self.question.for_reader(window.text), part.text, READER), part

    def _read_first(self, window: Window, relevance: float) -> Finding:
        answer, part = self._first_answer(window, relevance)
        place, words = self._place_of(answer, part)
        question, near = self.question, self.outline.surroundings(place)
        line = self.outline.with_parents(place).text
        features = {
            "relevance": relevance / 4,
            "relevance above 0": max(relevance, 0) / 4,
            "relevance, pointed question": relevance / 4 * question.is_pointed,
            "relevance, explanation": relevance / 4 * (question.form == "explanation"),
            "line relevance": self.budget.relevance(question.text, line) / 4,
            "margin": answer.margin / 8,
            "margin above 0": max(answer.margin, 0) / 8,
            "margin, keywords": answer.margin / 8 * (question.form == "keywords"),
            "span score": answer.score / 8,
            "span share": answer.share,
            "passage similarity": self._similarity(window.text) * 3,
            "words shared": self.outline.coverage(near.places),
            # The reranker overrates a passage whose title or first sentence has the question's words.
            "words in the opening": self.outline.coverage([0]) * (window.size > GLANCE),
            "question length": math.log(len(question.terms) or 1),
            "negation missing": is_negated(question.ask) and not is_negated(near.text),
            "short passage": window.size <= GLANCE,
        }
        return self._scored("first reading", features, place, words, answer.margin)

    def _read_again(self, window: Window, first: Finding) -> Finding:
        part = self.outline.digest(_SECOND_READING, window.places)
        answer = self.budget.answer(self.question.for_reader(window.text), part.text, LARGE_READER)
        features = {
            "first reading": first.logit,
            "margin": answer.margin / 8,
            "span score": answer.score / 8,
            "span share": answer.share,
            "first margin": first.margin / 8,
        }
        second = self._scored("second reading", features, first.place, first.words, first.margin)
        if answer.margin > first.margin:
            place, words = self._place_of(answer, part)
            return replace(second, place=place, words=words, margin=answer.margin)
        return second

    def _place_of(self, answer: Answer, part: Window) -> tuple[int, str]:
        """A heading or a question is no answer, though what follows it may be."""
        place = part.place_at(answer.start)
        if self.outline.lines[place].role in ("heading", "question"):
            return self.outline.next_statement(place), ""
        ends = [start for start in part.starts if start > answer.start]
        return place, part.text[answer.start : min([answer.end, *ends])].strip(" .,;")

    def _read_yes_no(self, window: Window, relevance: float) -> Finding:
        """No span says yes or no, but an answer entails or contradicts the question as a statement."""
        outline, question = self.outline, self.question
        places = dict.fromkeys(outline.next_statement(place) for place in outline.ranked(window.places)[:3])
        scores = {
            place: self.budget.relevance(question.text, outline.with_parents(place).text) for place in places
        }
        place = max(scores, key=lambda place: scores[place])
        start, end = outline.quote(place)
        quoted = [p for p in window.places if start <= outline.lines[p].span[0] < end]
        told = [p for p in (*outline.context(place), place, *quoted) if outline.lines[p].role != "question"]
        premise = outline.window(told or [place]).text
        echo = cues.echoed_question(outline)
        replies = echo is not None and place == echo + 1 and cues.is_plain_reply(outline.lines[place].text)
        neutral = 0.0 if replies else self.budget.entailment(premise, as_statement(question, "")).neutral
        features = {
            "relevance": relevance / 4,
            "relevance above 0": max(relevance, 0) / 4,
            "relevance above 5": max(relevance - 5, 0) / 4,
            "margin": self._first_answer(window, relevance)[0].margin / 8,
            "entails or contradicts": -math.log(max(neutral, 0.02)) / 2,
            "similarity": self._similarity(outline.with_parents(place).text) * 3,
            # The reranker undervalues an answer in other words.
            "in other words": max(0.6 - outline.coverage(outline.surroundings(place).places), 0) * 3,
            "passage length": math.log(window.size) / 2,
        }
        return self._scored("yes or no", features, place, margin=float(replies))


def confidence_of(finding: Finding, weights: Weights) -> float:
    """Stretched so that the default thresholds fall at the intended error rates."""
    return sigmoid(
        log_odds(weights["calibration"], {"logit": finding.logit}) if finding.formula else finding.logit
    )
