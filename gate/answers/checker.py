"""Takes an answer apart and checks each statement against the passages that it cites."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from gate.answers.asides import without_framing
from gate.answers.contract import Claim, Contract, Prose
from gate.answers.entailment import Entails, Inference, model_entails
from gate.answers.evidence import Cited, Sentence, read_sentences
from gate.answers.features import new_terms
from gate.answers.language import is_readable
from gate.answers.packet import citation
from gate.answers.prose import Statement, split_statements
from gate.answers.result import Check, Part, Quote
from gate.answers.second_opinion import DoubtfulClaim, settle
from gate.answers.support import THRESHOLD, Examination, examine, shipped_formula, verbatim_sentence
from gate.answers.wording import terms_of
from gate.errors import InvalidInput, JudgeError
from gate.policy.judge_settings import JudgeSettings
from gate.request import Passage
from gate.text.language import is_english
from gate.text.terms import words

MAX_STATEMENTS = 100
MAX_SECONDS = 30
UNREADABLE = (
    "The answer or its passages are in a language that the final judge cannot read. It reads English."
)
_DOUBTFUL_SCORES = (0.15, 0.85)


class Checker:
    """Checks one answer. A `language_model` settles the statements that are doubtful or unreadable."""

    def __init__(
        self,
        passages: Sequence[Passage],
        entails: Entails | None = None,
        language_model: JudgeSettings | None = None,
    ) -> None:
        self._passages = passages
        self._sentences = {passage.evidence_id: read_sentences(passage) for passage in passages}
        self._foreign = {passage.evidence_id for passage in passages if not is_readable(passage.text)}
        self._entails = entails or model_entails
        self._language_model = language_model
        self._doubts: list[DoubtfulClaim] = []
        self._pools: dict[tuple[str, ...], Cited] = {}
        self._examined: dict[tuple[Statement, frozenset[str]], Examination] = {}
        self._everything = tuple(self._sentences)
        # In running text a passage may be cited by its place in the packet or by its source, too.
        self._names: dict[str, tuple[str, ...]] = {}
        for passage in passages:
            self._names[citation(passage)] = (*self._names.get(citation(passage), ()), passage.evidence_id)
        self._names |= {str(place): (name,) for place, name in enumerate(self._everything, 1)}
        self._names |= {name: (name,) for name in self._everything}
        self._statements = 0
        self._first_call_seconds = 0.0
        self._started = time.monotonic()

    def check_prose(self, prose: Prose) -> tuple[Check, ...]:
        """A sentence that cites nothing is checked against every passage, and cites those it rests on."""
        (checks,) = self._settled([self._check_text("claim", prose.text, ())])
        return tuple(checks)

    def check_contract(self, contract: Contract) -> tuple[Check, ...]:
        claims = [self._check_claim(claim) for claim in contract.claims]
        cited = {cite for parts in claims for part in parts for cite in part.evidence_ids}
        ids = tuple(name for name in self._everything if name in cited) or self._everything
        summary = self._check_text("summary", contract.summary, ids)
        uncertainty = self._check_text("uncertainty", contract.uncertainty, ids)
        *claims, summary, uncertainty = self._settled([*claims, summary, uncertainty])
        return (*map(_merged, contract.claims, claims), *summary, *uncertainty)

    def examinations(self, text: str) -> dict[str, Examination]:
        """What checking `text` as prose would score, by statement, for fitting the scorer."""
        statements = split_statements(text, self._names, self._cited(self._everything).terms)
        return {each.text: self._examine(each, self._everything) for each in statements if each.text}

    def _settled(self, groups: list[list[Check]]) -> list[list[Check]]:
        if not self._language_model or not self._doubts:
            return groups
        verdicts = settle(self._doubts, self._passages, self._language_model)
        return [[verdicts.get(check, check) for check in checks] for checks in groups]

    def _check_claim(self, claim: Claim) -> list[Check]:
        if any(cite not in self._sentences for cite in claim.evidence_ids):
            return [self._unknown("claim", claim.text, claim.evidence_ids)]
        return self._check_text("claim", claim.text, claim.evidence_ids)

    def _check_text(self, part: Part, text: str, ids: tuple[str, ...]) -> list[Check]:
        statements = split_statements(text, self._names, self._cited(self._everything).terms)
        self._statements += len(statements)
        if self._statements > MAX_STATEMENTS:
            raise InvalidInput("", f"it has more than the limit of {MAX_STATEMENTS} sentences")
        is_foreign = not is_readable(text)  # one short sentence is too little to tell
        return [self._check(part, statement, ids, is_foreign) for statement in statements]

    def _check(self, part: Part, statement: Statement, ids: tuple[str, ...], is_foreign: bool) -> Check:
        marked = [cite for marker in statement.markers for cite in self._names.get(marker, (marker,))]
        ids = tuple(dict.fromkeys([*ids, *marked]))
        if any(cite not in self._sentences for cite in ids):
            return self._unknown(part, statement.written, ids)
        if not statement.text:
            return Check(part, statement.written, "no_assertion")
        cites = ids or self._everything
        unchecked = Check(
            part, statement.written, "unchecked", ids, problem="language", explanation=UNREADABLE
        )
        is_foreign = is_foreign or not (statement.code or is_english(statement.text))
        is_unreadable = is_foreign or (bool(cites) and self._foreign.issuperset(cites))
        if is_unreadable and not verbatim_sentence(statement, self._cited(cites)):
            check = unchecked
        else:
            check = self._scored(part, statement, ids)
            if check.problem == "not_entailed" and self._foreign.intersection(cites):
                check = unchecked  # its support may be in the passage that could not be read
        if check.score is None or _DOUBTFUL_SCORES[0] <= check.score <= _DOUBTFUL_SCORES[1]:
            self._doubts.append(DoubtfulClaim(check, statement, cites))
        return check

    def _scored(self, part: Part, statement: Statement, ids: tuple[str, ...]) -> Check:
        examination = self._examine(statement, ids or self._everything)
        cited = self._cited(ids or self._everything)
        quotes = tuple(Quote(sentence.evidence_id, sentence.quote) for sentence in examination.premise)
        ids = ids or _passages_used(statement.text, examination.premise)
        score = examination.score(shipped_formula())
        check = Check(part, statement.written, "unsupported", ids, quotes=quotes, score=round(score, 3))
        if mismatch := examination.mismatch:
            return replace(check, problem=mismatch.problem, explanation=mismatch.explanation)
        if score < THRESHOLD:
            return replace(check, problem="not_entailed", explanation=_not_entailed(statement.text, cited))
        quotes = tuple(replace(quote, span=_shared_stretch(statement.text, quote.text)) for quote in quotes)
        return replace(
            check, status="supported", verified_text=statement.text, quotes=quotes, lead_in=statement.lead_in
        )

    def _examine(self, statement: Statement, ids: tuple[str, ...]) -> Examination:
        key = (statement, frozenset(ids))
        if key not in self._examined:
            if time.monotonic() - self._started - self._first_call_seconds > MAX_SECONDS:
                raise JudgeError(f"checking took more than {MAX_SECONDS} seconds")
            self._examined[key] = examine(statement, self._cited(ids), self._timed_entails)
        return self._examined[key]

    def _timed_entails(self, premise: str, hypothesis: str) -> Inference:
        """The first call may download the model, which is not held against the time limit."""
        started = time.monotonic()
        inference = self._entails(premise, hypothesis)
        self._first_call_seconds = self._first_call_seconds or time.monotonic() - started
        return inference

    def _cited(self, ids: Sequence[str]) -> Cited:
        key = tuple(name for name in self._everything if name in ids)
        if key not in self._pools:
            sentences = [sentence for name in key for sentence in self._sentences[name]]
            self._pools[key] = Cited(
                sentences, "\n".join(p.text for p in self._passages if p.evidence_id in key)
            )
        return self._pools[key]

    def _unknown(self, part: Part, text: str, ids: tuple[str, ...]) -> Check:
        unknown = ", ".join(cite for cite in ids if cite not in self._sentences)
        explanation = f"It cites {unknown}, which the proof packet does not have."
        return Check(part, text, "unsupported", ids, problem="unknown_id", explanation=explanation)


def _merged(claim: Claim, parts: Sequence[Check]) -> Check:
    """A claim of several sentences stands or falls as one."""
    asserted = [part for part in parts if part.status != "no_assertion"]
    ids = tuple(dict.fromkeys([*claim.evidence_ids, *(cite for part in parts for cite in part.evidence_ids)]))
    if not asserted:
        return Check("claim", claim.text, "no_assertion", ids)
    weakest = min(asserted, key=lambda p: (p.problem != "unknown_id", not p.problem, p.score or 0))
    if weakest.problem:
        return replace(weakest, text=claim.text, evidence_ids=ids)
    verified = " ".join(part.verified_text for part in asserted)
    quotes = tuple(dict.fromkeys(quote for part in asserted for quote in part.quotes))
    return Check("claim", claim.text, "supported", ids, verified, quotes, weakest.score)


def _not_entailed(claim: str, cited: Cited) -> str:
    missing = new_terms(without_framing(claim), cited)
    new = dict.fromkeys(word for word in words(claim) if missing.intersection(terms_of(word)))
    listed = ", ".join(f"“{word}”" for word in list(new)[:5])
    return "It does not follow from the cited passages" + (f", which never say {listed}." if new else ".")


def _shared_stretch(claim: str, quote: str) -> tuple[int, int] | None:
    terms = set(terms_of(claim))
    shared = [word for word in re.finditer(r"\S+", quote) if terms.intersection(terms_of(word[0]))]
    return (shared[0].start(), shared[-1].end()) if shared else None


def _passages_used(text: str, premise: Sequence[Sentence]) -> tuple[str, ...]:
    terms = set(terms_of(text))
    used = [sentence for sentence in premise if terms & sentence.terms] or premise
    return tuple(dict.fromkeys(sentence.evidence_id for sentence in used))
