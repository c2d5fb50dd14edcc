from django.urls import path

from reviews.web.queue import bulk, listing, live, review

urlpatterns = [
    path("queue/", listing.queue, name="queue"),
    path("queue/next/", review.start, name="queue-next"),
    path("queue/bulk/", bulk.bulk, name="queue-bulk"),
    path("queue/<uuid:trace_id>/", review.review, name="review"),
    path("queue/<uuid:trace_id>/preview/", live.preview, name="review-preview"),
    path("queue/<uuid:trace_id>/lease/", live.lease, name="review-lease"),
]
