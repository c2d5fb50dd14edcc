from django.urls import path

from reviews.web.precedents import detail, listing

urlpatterns = [
    path("precedents/", listing.precedents, name="precedents"),
    path("precedents/export.csv", listing.export, name="precedents-export"),
    path("precedents/kept-passages.jsonl", listing.export_kept_passages, name="kept-passages-export"),
    path("precedents/<int:precedent_id>/", detail.precedent, name="precedent"),
    path("precedents/<int:precedent_id>/renew/", detail.renew, name="precedent-renew"),
    path("precedents/<int:precedent_id>/retire/", detail.retire, name="precedent-retire"),
    path("precedents/<int:precedent_id>/close-allows/", detail.close_allows, name="precedent-close-allows"),
]
