"""A view for each edit of the draft on a held case. Each answers with the same case."""

from django.http import HttpResponseBase

from reviews.ledger.record import load_record
from reviews.models import Case
from reviews.queue.activity import why_blocked
from reviews.queue.draft_result import result_of
from reviews.web.pages import PageRequest, View
from reviews.web.queue import edits
from reviews.web.queue.actions import case_action, show_as_it_is_now
from reviews.web.queue.form import ReviewForm
from reviews.web.queue.remarks import Remarks
from reviews.web.queue.screen import draw_case


def _view_of(edit: edits.Edit, dialog: str = "") -> View:
    @case_action(dialog)
    def view(request: PageRequest, case: Case, form: ReviewForm, number: int = 0) -> HttpResponseBase:
        record = load_record(case)
        if why_blocked(record, request.user) or form.cycle != case.cycle:
            return show_as_it_is_now(request, record, form)
        editing = edits.Editing(
            request, record, form, lambda draft: result_of(record, draft.review()).untouched.verdicts, number
        )
        form, focus = edit(editing)
        return draw_case(request, record, form, Remarks(focus=focus))

    return view


redraw = _view_of(edits.redraw)
add_passage = _view_of(edits.add_passage, "add")
remove_passage = _view_of(edits.remove_passage)
move_quote = _view_of(edits.move_quote)
reset_quote = _view_of(edits.reset_quote)
same_question = _view_of(edits.same_question)
