"""A judge that does as the [markers] in a text say, so that tests of the rules depend on no model."""

import re
from itertools import combinations

from gate.judges import Disagreement, PassageReading, Reading, Screening, Signals

KIND = "tests.support.judge:ScriptedJudge"

ANSWERS = "Employees get 90 days of leave. [answers]"
UNSURE = "Leave may last about 90 days. [unsure]"
VAGUE = "Leave is a benefit. [vague]"
OFF_TOPIC = "The car park closes at ten."
POINTS = "See the Leave Policy. [points]"

_SIGNALS = {
    "answers": Signals(0.99, 0.99, 1, 0),
    "rival": Signals(0.99, 0.99, 1, 0),  # may disagree with every other answer
    "unsure": Signals(0.9, 0.5, 1, 0),
    "vague": Signals(0.9, 0.01, 1, 0),
    "points": Signals(0.9, 0.01, 1, 0),
    "elsewhere": Signals(0.99, 0.99, 0, 0),
    "hedged": Signals(0.99, 0.99, 1, 1),
    "unread": Signals(0.9),
    "foreign": Signals(),
    "": Signals(0.001),
}


def _marker(text):
    """`[answers]`, or `[answers 14 days]`: two different values plainly disagree."""
    return re.search(r"\[(\w+) ?([^\]]*)\]", text) or re.match("()()", text)


class ScriptedJudge:
    name = "scripted"
    revision = "1"
    is_down = False

    def screen(self, question):
        score = {"decision": 0.99, "maybe": 0.6}.get(_marker(question)[1], 0.01)
        return Screening(
            score,
            readable="[foreign]" not in question,
            not_a_question=float("[greeting]" in question),
            person_requested=float("[person]" in question),
        )

    def read(self, question, passages):
        markers = {passage.evidence_id: _marker(passage.text) for passage in passages}
        if self.is_down or any(marker[1] == "crash" for marker in markers.values()):
            raise RuntimeError(question)
        readings = tuple(
            PassageReading(
                evidence_id,
                _SIGNALS.get(marker[1], _SIGNALS[""]),
                quote=(0, len(marker.string.partition(" [")[0])),
                value=marker.span(2) if marker[2] else None,
                pointer=(4, 20) if marker[1] == "points" else None,
                scope_note="is about 2024, not 2026" if marker[1] == "elsewhere" else "",
                readable=marker[1] != "foreign",
            )
            for evidence_id, marker in markers.items()
        )
        pairs = []
        for (first, a), (second, b) in combinations(markers.items(), 2):
            if a[2] and b[2] and a[2] != b[2]:
                pairs.append(Disagreement(first, second, 1))
            elif "rival" in (a[1], b[1]):
                pairs.append(Disagreement(first, second, 0.6))
        return Reading(readings, tuple(pairs))
