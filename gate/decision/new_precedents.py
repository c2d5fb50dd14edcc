"""Turns a review's findings into precedents."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from gate.decision.facts import Findings
from gate.decision.precedents import text_key
from gate.decision.rules.weighing import Weighing
from gate.policy import reasons
from gate.request import Passage


@dataclass(frozen=True, slots=True)
class NewPrecedent:
    """A verdict on a passage, a passage to keep, or a settled doubt."""

    made_by: tuple[str, ...]  # actors, as the ledger names them
    passage: Passage | None = None
    verdict: str | None = None
    quote: str | None = None  # the words that the person picked, if they did
    keep: bool = False  # the passage joins later requests
    settles: str | None = None
    among: tuple[Passage, ...] = ()  # for a settled conflict, the passages that were found to agree

    def agrees_with(self, other: "NewPrecedent") -> bool:
        """Rejecting and deferring agree, since both say that the passage does not answer."""
        ours, theirs = (
            (
                item.passage and text_key(item.passage.text),
                item.verdict and item.verdict == "ACCEPT",
                item.settles,
            )
            for item in (self, other)
        )
        return ours == theirs


def precedents_on_passages(
    actor: str, passages: Sequence[Passage], findings: Findings, keep: Collection[str]
) -> list[NewPrecedent]:
    """One person's verdicts on `passages`. Those in `keep` are kept, unless the person ruled them out."""
    made = []
    for passage in passages:
        verdict, span = findings.verdicts.get(passage.evidence_id), findings.quotes.get(passage.evidence_id)
        is_kept = passage.evidence_id in keep and verdict in (None, "ACCEPT")
        if verdict or is_kept:
            quote = passage.text[span[0] : span[1]] if span else None
            made.append(NewPrecedent((actor,), passage, verdict, quote, is_kept))
    return made


def precedents_of_review(
    actor: str, weighing: Weighing, findings: Findings, keep: Collection[str]
) -> list[NewPrecedent]:
    """One person's findings on a held case, which `weighing` weighs with those findings counted."""
    passages = [item.passage for item in weighing.verdicts if item.reason not in ("invalid", "forbidden")]
    # Keeping an accepted passage implies an ACCEPT verdict on it.
    answered = {item.evidence_id: "ACCEPT" for item in weighing.having("answers") if item.evidence_id in keep}
    made = precedents_on_passages(actor, passages, Findings(answered) | findings, keep)
    for code in filter(weighing.is_doubted, sorted(findings.settled)):
        vouched = weighing.possibly_conflicting() if code == reasons.POSSIBLE_CONFLICT else frozenset()
        among = tuple(passage for passage in passages if passage.evidence_id in vouched)
        made.append(NewPrecedent((actor,), settles=code, among=among))
    return made


def agreed_precedents(
    ours: Sequence[NewPrecedent], earlier: Sequence[NewPrecedent], reviewers: int
) -> list[NewPrecedent]:
    """Those of `ours` that enough different people have found, each with all of their names."""
    agreed = []
    for item in ours:
        alike = [*(other for other in earlier if other.agrees_with(item)), item]
        people = tuple(dict.fromkeys(name for other in alike for name in other.made_by))
        if len(people) >= reviewers:
            quote = next((other.quote for other in reversed(alike) if other.quote), None)
            agreed.append(replace(item, made_by=people, quote=quote, keep=any(other.keep for other in alike)))
    return agreed
