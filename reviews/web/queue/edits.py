"""Changes to a reviewer's unsent draft, on a held case or on a finished one. They store nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gate.decision.verdicts import PassageVerdict
from gate.errors import InvalidInput
from reviews.ledger.record import Record
from reviews.precedents.listing import earlier_findings
from reviews.queue.cards import next_sentence
from reviews.web.pages import PageRequest
from reviews.web.passage_text import source_of_selection
from reviews.web.queue.form import ReviewForm


@dataclass(frozen=True)
class Editing:
    request: PageRequest
    record: Record
    form: ReviewForm
    passages_of: Callable[[ReviewForm], Sequence[PassageVerdict]]  # it refuses an invalid draft
    number: int  # of the passage that the action is on, from 1

    @property
    def passage(self) -> PassageVerdict:
        passages = self.passages_of(self.form)
        if not 0 < self.number <= len(passages):
            raise InvalidInput("action", "names no passage")
        return passages[self.number - 1]


# An edit gives the changed form, and the number of the passage to stay on.
Edit = Callable[[Editing], tuple[ReviewForm, int]]


def redraw(editing: Editing) -> tuple[ReviewForm, int]:
    return editing.form, 0


def add_passage(editing: Editing) -> tuple[ReviewForm, int]:
    form = editing.form.with_typed_passage(editing.record.request)
    return form, len(editing.passages_of(form))


def add_answer(editing: Editing) -> tuple[ReviewForm, int]:
    """On a finished case a passage is added only to answer the next asker, so it starts accepted and kept."""
    form, number = add_passage(editing)
    verdicts = form.verdicts | {form.added[-1]["evidence_id"]: "ACCEPT"}
    return replace(form, verdicts=verdicts, keep_evidence=True), number


def remove_passage(editing: Editing) -> tuple[ReviewForm, int]:
    form, evidence_id = editing.form, editing.passage.evidence_id
    stored = len(editing.passages_of(form)) - len(form.added)
    return form.without_added(editing.number - 1 - stored, evidence_id), editing.number


def move_quote(editing: Editing) -> tuple[ReviewForm, int]:
    item = editing.passage
    selected = source_of_selection(item.passage.text, editing.request.POST.get("selected", "").strip())
    form = editing.form.with_quote(item.evidence_id, selected or next_sentence(item))
    editing.passages_of(form)  # refuses words that are not in the passage
    return form, editing.number


def reset_quote(editing: Editing) -> tuple[ReviewForm, int]:
    return editing.form.with_quote(editing.passage.evidence_id, None), editing.number


def same_question(editing: Editing) -> tuple[ReviewForm, int]:
    """Apply an earlier finding, and those that the same review made on this case's other passages."""
    form, request = editing.form, editing.request
    passages = [item.passage for item in editing.passages_of(form)]
    earlier = earlier_findings(request.user, editing.record.case, passages)
    offered = {str(precedent.pk): precedent for precedent in earlier.get(editing.passage.evidence_id, ())}
    chosen = offered.get(request.POST.get("precedent", ""))
    if not chosen:
        raise InvalidInput("earlier finding", "no longer applies")
    for evidence_id, precedents in earlier.items():
        for precedent in (each for each in precedents if each.case_id == chosen.case_id):
            form = form.with_earlier_finding(evidence_id, precedent.pk, precedent.verdict, precedent.quote)
    return form, editing.number
