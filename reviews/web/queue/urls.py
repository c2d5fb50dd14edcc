from django.urls import URLPattern, include, path

from reviews.web.queue import bulk, draft, findings, listing, live, review, team

_ON_A_HELD_CASE = [
    path("", review.review, name="review"),
    path("submit/", review.submit, name="review-submit"),
    path("ask/", review.ask, name="review-ask"),
    path("decline/", review.decline, name="review-decline"),
    path("close/", review.close, name="review-close"),
    path("comment/", review.comment, name="review-comment"),
    path("skip/", review.skip, name="review-skip"),
    path("release/", review.release, name="review-release"),
    path("hand/", review.hand_over, name="review-hand"),
    path("move/", review.move, name="review-move"),
    path("redraw/", draft.redraw, name="review-redraw"),
    path("add/", draft.add_passage, name="review-add"),
    path("remove/<int:number>/", draft.remove_passage, name="review-remove"),
    path("quote/<int:number>/", draft.move_quote, name="review-quote"),
    path("unquote/<int:number>/", draft.reset_quote, name="review-unquote"),
    path("same/<int:number>/", draft.same_question, name="review-same"),
    path("preview/", live.preview, name="review-preview"),
    path("lease/", live.lease, name="review-lease"),
]


def _findings_actions(route: str) -> list[URLPattern]:
    return [
        path("submit/", findings.submit, name=f"{route}-submit"),
        path("redraw/", findings.redraw, name=f"{route}-redraw"),
        path("add/", findings.add_passage, name=f"{route}-add"),
        path("remove/<int:number>/", findings.remove_passage, name=f"{route}-remove"),
        path("quote/<int:number>/", findings.move_quote, name=f"{route}-quote"),
        path("unquote/<int:number>/", findings.reset_quote, name=f"{route}-unquote"),
        path("same/<int:number>/", findings.same_question, name=f"{route}-same"),
    ]


urlpatterns = [
    path("queue/", listing.queue, name="queue"),
    path("team/", team.team, name="queue-team"),
    path("queue/next/", review.start, name="queue-next"),
    path("queue/bulk/", bulk.bulk, name="queue-bulk"),
    path("queue/<uuid:trace_id>/", include(_ON_A_HELD_CASE)),
    path("queue/<uuid:trace_id>/findings/", findings.findings, name="review-findings"),
    path("queue/<uuid:trace_id>/findings/", include(_findings_actions("findings"))),
    path("spot-checks/<uuid:check_id>/findings/", include(_findings_actions("check"))),
]
