"""Changes to a reviewer's unsent draft. They store nothing, and answer with the same case."""

from collections.abc import Callable
from functools import wraps

from django.http import HttpResponseBase

from gate.decision.verdicts import PassageVerdict
from gate.errors import InvalidInput
from reviews.ledger.record import Record, load_record
from reviews.models import Case
from reviews.queue.activity import why_blocked
from reviews.queue.cards import next_sentence
from reviews.queue.draft_result import result_of
from reviews.web.pages import PageRequest, View
from reviews.web.passage_text import source_of_selection
from reviews.web.queue.actions import case_action, show_as_it_is_now
from reviews.web.queue.form import ReviewForm
from reviews.web.queue.remarks import Remarks
from reviews.web.queue.screen import draw_case

# The changed form, and the number of the passage to stay on.
Edited = tuple[ReviewForm, int]


def _draft_edit(dialog: str = "") -> Callable[[Callable[..., Edited]], View]:
    def decorate(edit: Callable[..., Edited]) -> View:
        @case_action(dialog)
        @wraps(edit)
        def view(request: PageRequest, case: Case, form: ReviewForm, **from_path: int) -> HttpResponseBase:
            record = load_record(case)
            if why_blocked(record, request.user) or form.cycle != case.cycle:
                return show_as_it_is_now(request, record, form)
            form, focus = edit(request, record, form, **from_path)
            return draw_case(request, record, form, Remarks(focus=focus))

        return view

    return decorate


def _passage(record: Record, form: ReviewForm, number: int) -> PassageVerdict:
    passages = result_of(record, form.review()).untouched.verdicts
    if not 0 < number <= len(passages):
        raise InvalidInput("action", "names no passage")
    return passages[number - 1]


@_draft_edit()
def redraw(request: PageRequest, record: Record, form: ReviewForm) -> Edited:
    return form, 0


@_draft_edit("add")
def add_passage(request: PageRequest, record: Record, form: ReviewForm) -> Edited:
    form = form.with_typed_passage(record.request)
    return form, len(record.request.evidence) + len(form.added)


@_draft_edit()
def remove_passage(request: PageRequest, record: Record, form: ReviewForm, number: int = 0) -> Edited:
    evidence_id = _passage(record, form, number).evidence_id
    return form.without_added(number - 1 - len(record.request.evidence), evidence_id), number


@_draft_edit()
def move_quote(request: PageRequest, record: Record, form: ReviewForm, number: int = 0) -> Edited:
    passage = _passage(record, form, number)
    selected = source_of_selection(passage.passage.text, request.POST.get("selected", "").strip())
    form = form.with_quote(passage.evidence_id, selected or next_sentence(passage))
    result_of(record, form.review())  # refuses words that are not in the passage
    return form, number


@_draft_edit()
def reset_quote(request: PageRequest, record: Record, form: ReviewForm, number: int = 0) -> Edited:
    return form.with_quote(_passage(record, form, number).evidence_id, None), number
