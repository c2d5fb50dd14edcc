"""Takes an answer apart and checks each statement against the passages that it cites."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from gate.answers.contract import Claim, Contract, Prose
from gate.answers.entailment import Entails, Inference, model_entails
from gate.answers.evidence import Cited, Sentence, read_sentences
from gate.answers.packet import citation
from gate.answers.prose import Statement, split_statements
from gate.answers.restatement import not_entailed
from gate.answers.result import Check, Part, Quote
from gate.answers.support import Examination, examine, fitted_scorer
from gate.answers.wording import terms_of
from gate.errors import InvalidInput, JudgeError
from gate.request import Passage

MAX_STATEMENTS = 100
MAX_SECONDS = 30
_PRONOUN = re.compile(r"(?:It|They|He|She)\b")


class Checker:
    """For one answer."""

    def __init__(self, passages: Sequence[Passage], entails: Entails | None = None) -> None:
        self._sentences = {passage.evidence_id: read_sentences(passage) for passage in passages}
        self._entails = entails or model_entails
        self._pools: dict[tuple[str, ...], Cited] = {}
        self._examined: dict[tuple[str, tuple[str, ...], str], Examination] = {}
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
        return tuple(self._check_text("claim", prose.text, ()))

    def check_contract(self, contract: Contract) -> tuple[Check, ...]:
        claims = [self._check_claim(claim) for claim in contract.claims]
        cited = {cite for claim in claims if claim.status != "no_assertion" for cite in claim.evidence_ids}
        ids = tuple(name for name in self._everything if name in cited) or self._everything
        summary = self._check_text("summary", contract.summary, ids)
        return (*claims, *summary, *self._check_text("uncertainty", contract.uncertainty, ids))

    def examinations(self, text: str) -> list[Examination]:
        """What checking `text` as prose would score, for fitting the scorer."""
        self._check_text("claim", text, ())
        return list(self._examined.values())

    def _check_claim(self, claim: Claim) -> Check:
        """A claim of several sentences stands or falls as one."""
        if any(cite not in self._sentences for cite in claim.evidence_ids):
            return self._unknown("claim", claim.text, claim.evidence_ids)
        parts = self._check_text("claim", claim.text, claim.evidence_ids)
        asserted = [part for part in parts if part.status != "no_assertion"]
        ids = tuple(
            dict.fromkeys([*claim.evidence_ids, *(cite for part in parts for cite in part.evidence_ids)])
        )
        if not asserted:
            return Check("claim", claim.text, "no_assertion", ids)
        weakest = min(asserted, key=lambda p: (p.problem != "unknown_id", not p.problem, p.score or 0))
        if weakest.problem:
            return replace(weakest, text=claim.text, evidence_ids=ids)
        verified = " ".join(part.verified_text for part in asserted)
        quotes = tuple(dict.fromkeys(quote for part in asserted for quote in part.quotes))
        return Check("claim", claim.text, "supported", ids, verified, quotes, weakest.score)

    def _check_text(self, part: Part, text: str, ids: tuple[str, ...]) -> list[Check]:
        statements = split_statements(text, self._names, self._cited(self._everything).terms)
        self._statements += len(statements)
        if self._statements > MAX_STATEMENTS:
            raise InvalidInput("", f"it has more than the limit of {MAX_STATEMENTS} sentences")
        checks, subject = [], ""
        for statement in statements:
            refers_back = bool(_PRONOUN.match(statement.text))
            checks.append(self._check(part, statement, ids, subject if refers_back else ""))
            subject = subject if refers_back or not statement.text else statement.text
        return checks

    def _check(self, part: Part, statement: Statement, ids: tuple[str, ...], antecedent: str) -> Check:
        marked = [cite for marker in statement.markers for cite in self._names.get(marker, (marker,))]
        ids = tuple(dict.fromkeys([*ids, *marked]))
        if any(cite not in self._sentences for cite in ids):
            return self._unknown(part, statement.written, ids)
        if not statement.text:
            return Check(part, statement.written, "no_assertion")
        cited = self._cited(ids or self._everything)
        examination = self._examine(statement.text, ids or self._everything, antecedent)
        quotes = tuple(Quote(sentence.evidence_id, sentence.quote) for sentence in examination.premise)
        ids = ids or _leaned_on(statement.text, examination.premise)
        score = fitted_scorer().score(examination)
        check = Check(part, statement.written, "unsupported", ids, quotes=quotes, score=round(score, 3))
        if finding := examination.finding:
            return replace(check, problem=finding.problem, explanation=finding.explanation)
        if score < fitted_scorer().threshold:
            return replace(check, problem="not_entailed", explanation=not_entailed(statement.text, cited))
        quotes = tuple(replace(quote, span=_shared_stretch(statement.text, quote.text)) for quote in quotes)
        return replace(check, status="supported", verified_text=statement.text, quotes=quotes)

    def _examine(self, text: str, ids: tuple[str, ...], antecedent: str) -> Examination:
        key = (text, tuple(sorted(ids)), antecedent)
        if key not in self._examined:
            if time.monotonic() - self._started - self._first_call_seconds > MAX_SECONDS:
                raise JudgeError(f"checking took more than {MAX_SECONDS} seconds")
            self._examined[key] = examine(text, self._cited(ids), self._timed_entails, antecedent)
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
            self._pools[key] = Cited([sentence for name in key for sentence in self._sentences[name]])
        return self._pools[key]

    def _unknown(self, part: Part, text: str, ids: tuple[str, ...]) -> Check:
        unknown = ", ".join(cite for cite in ids if cite not in self._sentences)
        explanation = f"It cites {unknown}, which the proof packet does not have."
        return Check(part, text, "unsupported", ids, problem="unknown_id", explanation=explanation)


def _shared_stretch(claim: str, quote: str) -> tuple[int, int] | None:
    terms = set(terms_of(claim))
    shared = [word for word in re.finditer(r"\S+", quote) if terms.intersection(terms_of(word[0]))]
    return (shared[0].start(), shared[-1].end()) if shared else None


def _leaned_on(text: str, premise: Sequence[Sentence]) -> tuple[str, ...]:
    terms = set(terms_of(text))
    used = [sentence for sentence in premise if terms & sentence.terms] or premise
    return tuple(dict.fromkeys(sentence.evidence_id for sentence in used))
