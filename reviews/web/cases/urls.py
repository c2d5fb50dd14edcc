from django.urls import path

from reviews.web.cases import listing, trace

urlpatterns = [
    path("cases/", listing.cases, name="cases"),
    path("cases/count/", listing.count, name="case-count"),
    path("cases/first/", listing.first_case, name="first-case"),
    path("cases/export/<slug:name>/", listing.export, name="export"),
    path("cases/<uuid:trace_id>/", trace.trace, name="case"),
    path("cases/<uuid:trace_id>/events/", trace.raw_events, name="case-events"),
    path("cases/<uuid:trace_id>/events/<int:seq>/", trace.raw_events, name="case-event"),
    path("cases/<uuid:trace_id>/close/", trace.close, name="case-close"),
]
