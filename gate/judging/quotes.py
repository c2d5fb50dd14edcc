"""Compares the quotes that people or precedents accepted, so that rule 7 applies to them too."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from gate.decision.facts import Facts, Findings
from gate.decision.readings import Disagreement
from gate.decision.rules.weighing import weigh
from gate.decision.verdicts import PassageVerdict, judges_verdict
from gate.judges.conflicts import compare_quotes
from gate.policy import Policy
from gate.request import Request


def _differing_in_one_number(standing: Sequence[PassageVerdict]) -> Iterator[Disagreement]:
    """The one conflict that is plain in any language, for quotes that the judge could not read."""
    unread = [item for item in standing if item.reading.signals.answer_confidence is None]
    parts = {item.evidence_id: re.split(r"(\d+)", " ".join(item.words(item.span).split())) for item in unread}
    for (first, ours), (second, theirs) in combinations(parts.items(), 2):
        if ours[::2] == theirs[::2] and sum(a != b for a, b in zip(ours, theirs, strict=True)) == 1:
            yield Disagreement(first, second, 1.0)


def with_findings(request: Request, policy: Policy, facts: Facts, findings: Findings) -> Facts:
    """Put people's findings among the facts, and compare the quotes that they or precedents accepted."""
    facts = replace(facts, findings=findings, quote_disagreements=())
    verdicts = weigh(request, policy, facts).verdicts
    standing = [item for item in verdicts if item.reason in ("answers", "uncertain") and item.span]
    changed = {
        item.evidence_id
        for item in standing
        if item.verdict == "ACCEPT"
        and (
            item.span != item.reading.quote or judges_verdict(item.reading, policy.thresholds)[0] != "ACCEPT"
        )
    }
    if not changed or len(standing) < 2:
        return facts
    readings = [
        item.reading
        if item.span == item.reading.quote
        else replace(item.reading, quote=item.span, value=None)
        for item in standing
    ]
    pairs = compare_quotes(request.question, [item.passage for item in standing], readings)
    pairs += tuple(_differing_in_one_number(standing))
    return replace(facts, quote_disagreements=tuple(p for p in pairs if {p.first, p.second} & changed))
