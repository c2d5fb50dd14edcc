from django.urls import include, path

from reviews.web.queue import bulk, draft, listing, live, review, team

_ON_A_CASE = [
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
    path("preview/", live.preview, name="review-preview"),
    path("lease/", live.lease, name="review-lease"),
]

urlpatterns = [
    path("queue/", listing.queue, name="queue"),
    path("team/", team.team, name="queue-team"),
    path("queue/next/", review.start, name="queue-next"),
    path("queue/bulk/", bulk.bulk, name="queue-bulk"),
    path("queue/<uuid:trace_id>/", include(_ON_A_CASE)),
]
