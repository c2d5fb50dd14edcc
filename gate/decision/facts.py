"""Everything that a judgment rests on besides the request and the policy, and its recorded form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any

from gate.decision.readings import Disagreement, PassageReading, Reading, Screening, Signals, Span
from gate.fields import format_time


@dataclass(frozen=True, slots=True)
class Failure:
    fail_class: str
    fail_reason: str
    message: str


@dataclass(frozen=True, slots=True)
class Findings:
    """What people have established. These are inputs to the rules, like the judge's signals."""

    verdicts: Mapping[str, str] = field(default_factory=dict)
    quotes: Mapping[str, Span] = field(default_factory=dict)
    settled: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.verdicts or self.quotes or self.settled)

    def __or__(self, later: "Findings") -> "Findings":
        return Findings(
            {**self.verdicts, **later.verdicts}, {**self.quotes, **later.quotes}, self.settled | later.settled
        )

    def to_dict(self) -> dict[str, Any]:
        quotes = {evidence_id: list(span) for evidence_id, span in self.quotes.items()}
        return {"verdicts": dict(self.verdicts), "quotes": quotes, "settled": sorted(self.settled)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Findings":
        quotes = {evidence_id: (span[0], span[1]) for evidence_id, span in data["quotes"].items()}
        return cls(data["verdicts"], quotes, frozenset(data["settled"]))


@dataclass(frozen=True, slots=True)
class PrecedentMatch:
    """A precedent that matches this request's question, in terms of this request's passages.

    It gives a passage a verdict, or settles a doubt. A kept passage may have no verdict.
    """

    id: int
    expires_at: datetime
    evidence_id: str | None = None
    verdict: str | None = None
    quote: Span | None = None
    settles: str | None = None
    among: frozenset[str] = frozenset()  # for a settled conflict, the passages that were found to agree
    reviewers: int = 1  # how many people made it
    similar: bool = False  # the judge matched the wording, and no person did
    # For the trace. Applications can read recorded facts, so these are not among them.
    made_by: tuple[str, ...] = field(default=(), compare=False)
    made_in: str = field(default="", compare=False)
    made_at: datetime | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        recorded = {f.name: getattr(self, f.name) for f in fields(self) if f.compare}
        return recorded | {"expires_at": format_time(self.expires_at), "among": sorted(self.among)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "PrecedentMatch":
        values: dict[str, Any] = dict(data, quote=_span(data["quote"]), among=frozenset(data["among"]))
        values["expires_at"] = datetime.fromisoformat(data["expires_at"])
        return cls(**values)


@dataclass(frozen=True, slots=True)
class Facts:
    now: datetime
    judge: str = ""
    revision: str = ""
    screening: Screening | None = None  # None: the question was not screened
    reading: Reading | None = None  # None: no passage was read
    failure: Failure | None = None
    findings: Findings = field(default_factory=Findings)
    quote_disagreements: tuple[Disagreement, ...] = ()  # among quotes that people accepted or picked
    evidence_request: str | None = None
    awaiting_second_review: bool = False
    queue_full: bool = False
    application: str | None = None
    precedents: tuple[PrecedentMatch, ...] = ()
    withdrawn: frozenset[str] = frozenset()  # the ids of passages that may no longer be used

    @property
    def usable_precedents(self) -> tuple[PrecedentMatch, ...]:
        """A precedent never stands in for a judge that failed: only a person who reads the case can."""
        return self.precedents if self.screening and not self.failure else ()


def signals_to_dict(signals: Signals) -> dict[str, float | None]:
    return {
        "relevance": signals.relevance,
        "answer_confidence": signals.answer_confidence,
        "scope": signals.scope,
        "ambiguity": signals.ambiguity,
    }


def _pairs(disagreements: tuple[Disagreement, ...]) -> list[list[Any]]:
    return [[pair.first, pair.second, pair.strength] for pair in disagreements]


def _record_reading(reading: Reading) -> dict[str, Any]:
    passages = [
        {
            "evidence_id": item.evidence_id,
            "signals": signals_to_dict(item.signals),
            "quote": item.quote,
            "value": item.value,
            "pointer": item.pointer,
            "readable": item.readable,
        }
        for item in reading.passages
    ]
    return {"passages": passages, "disagreements": _pairs(reading.disagreements)}


def record_facts(facts: Facts) -> tuple[dict[str, Any], dict[str, Any]]:
    """Two JSON objects: one free of users' words, and one with them, which may later be erased."""
    screening, reading, failure = facts.screening, facts.reading, facts.failure
    data = {
        "now": format_time(facts.now),
        "judge": facts.judge,
        "revision": facts.revision,
        "screening": screening and asdict(screening),
        "reading": reading and _record_reading(reading),
        "failure": failure and asdict(failure),
        "findings": facts.findings.to_dict(),
        "quote_disagreements": _pairs(facts.quote_disagreements),
        "awaiting_second_review": facts.awaiting_second_review,
        "queue_full": facts.queue_full,
        "application": facts.application,
        "precedents": [precedent.to_dict() for precedent in facts.precedents],
        "withdrawn": sorted(facts.withdrawn),
    }
    notes = (
        {item.evidence_id: item.scope_note for item in reading.passages if item.scope_note} if reading else {}
    )
    return data, {"scope_notes": notes, "evidence_request": facts.evidence_request}


def _span(pair: list[int] | None) -> Span | None:
    return (pair[0], pair[1]) if pair else None


def _restore_reading(data: Mapping[str, Any], notes: Mapping[str, str]) -> Reading:
    passages = tuple(
        PassageReading(
            item["evidence_id"],
            Signals(**item["signals"]),
            _span(item["quote"]),
            _span(item["value"]),
            _span(item["pointer"]),
            notes.get(item["evidence_id"], ""),
            item["readable"],
        )
        for item in data["passages"]
    )
    return Reading(passages, tuple(Disagreement(*pair) for pair in data["disagreements"]))


def restore_facts(data: Mapping[str, Any], words: Mapping[str, Any]) -> Facts:
    """The inverse of `record_facts`. Older records lack the later fields, which take their defaults."""
    return Facts(
        now=datetime.fromisoformat(data["now"]),
        judge=data["judge"],
        revision=data["revision"],
        screening=data["screening"] and Screening(**data["screening"]),
        reading=data["reading"] and _restore_reading(data["reading"], words["scope_notes"]),
        failure=data["failure"] and Failure(**data["failure"]),
        findings=Findings.from_dict(data["findings"]),
        quote_disagreements=tuple(Disagreement(*pair) for pair in data["quote_disagreements"]),
        evidence_request=words["evidence_request"],
        awaiting_second_review=data["awaiting_second_review"],
        queue_full=data["queue_full"],
        application=data.get("application"),
        precedents=tuple(map(PrecedentMatch.from_dict, data.get("precedents", ()))),
        withdrawn=frozenset(data.get("withdrawn", ())),
    )
