"""A case that is no longer held, laid out for findings: from a spot check, a dispute or its trace."""

from dataclasses import dataclass, replace
from typing import Any

from gate.decision.facts import Facts, Findings
from gate.decision.observation import parse_observation
from gate.decision.verdicts import PassageVerdict, assign_verdicts
from gate.errors import InvalidInput
from gate.fields import read_choice
from gate.request import Request
from reviews import clock
from reviews.ledger.record import Record
from reviews.lifecycle.findings import record_findings, request_for_findings
from reviews.lifecycle.finish_check import finish_check
from reviews.models import Person
from reviews.models.policies import SpotCheck
from reviews.precedents.lookup import find_withdrawn
from reviews.quality.disputes import is_dispute
from reviews.quality.spot_checks import read_blind

Label = SpotCheck.Label


@dataclass(frozen=True)
class FindingsSheet:
    """`data` is a draft of what `record_findings` takes."""

    record: Record
    check: SpotCheck | None = None

    @property
    def is_blind(self) -> bool:
        """A random spot check shows nothing of what the gate made of the case."""
        return self.check is not None and not is_dispute(self.check)

    def _facts(self, request: Request, quotes: Findings) -> Facts:
        withdrawn = find_withdrawn(application_id=self.record.case.application_id, passages=request.evidence)
        known = Facts(clock.now()) if self.is_blind else self.record.facts
        return replace(known, now=clock.now(), withdrawn=withdrawn, findings=known.findings | quotes)

    def passages(self, data: dict[str, Any]) -> list[PassageVerdict]:
        """The passages with the draft's quotes, but not its verdicts. Those that it adds come last."""
        record = self.record
        request = record.request if data["evidence"] else request_for_findings(record)
        draft = parse_observation(data | {"cycle": 0}, request, record.policy, clock.now(), by_person=True)
        request = replace(request, evidence=request.evidence + draft.evidence)
        facts = self._facts(request, Findings(quotes=draft.findings.quotes))
        passages = assign_verdicts(request, record.policy.thresholds, facts)
        if not (self.check and self.is_blind):
            return list(passages)
        shown = {passage.evidence_id for passage in (*read_blind(self.check).passages, *draft.evidence)}
        return [item for item in passages if item.evidence_id in shown]

    def _label(self, data: dict[str, Any], chosen: str) -> str:
        """The label that was chosen, or the one that the verdicts amount to. They must not contradict."""
        stored = {passage.evidence_id for passage in self.record.request.evidence}
        own = [item for item in self.passages(data) if item.evidence_id in stored]
        given = [data["verdicts"].get(item.evidence_id) for item in own]
        is_answered = any(
            (verdict or item.verdict) == "ACCEPT" for verdict, item in zip(given, own, strict=True)
        )
        if not chosen:
            is_complete = is_answered or all(given) or data["evidence"] or not self.is_blind
            if not (is_complete and _states_a_finding(data)):
                raise InvalidInput("check", "is not finished. Accept a passage, or choose what you find")
            return Label.ANSWERABLE if is_answered else Label.UNANSWERABLE
        if read_choice(chosen, "label", Label.values) == Label.UNANSWERABLE and "ACCEPT" in given:
            raise InvalidInput(
                "check", "accepts a passage, and also says that none answers. Change one of them"
            )
        if chosen == Label.ANSWERABLE and not (is_answered or (self.is_blind and not (given and all(given)))):
            raise InvalidInput("check", "says that the passages answer. Accept the one that does")
        return chosen

    def submit(self, *, person: Person, data: dict[str, Any], label: str = "") -> tuple[str, list[int]]:
        """Returns the check's label, if there is a check, and the ids of the precedents."""
        if data["evidence"] and not data["keep_evidence"]:
            raise InvalidInput("passage", "that you added would be lost. Keep it for next time, or remove it")
        if not _states_a_finding(data) and (not self.check or data["note"].strip()):
            raise InvalidInput(
                "form", "has no verdict to store. Accept, reject or add a passage, or clear the note"
            )
        if not self.check:
            return "", record_findings(case=self.record.case, person=person, data=data)
        label = self._label(data, label)
        return label, finish_check(check=self.check, person=person, data=data, label=label)


def _states_a_finding(data: dict[str, Any]) -> bool:
    return bool(data["verdicts"] or data["evidence"])
