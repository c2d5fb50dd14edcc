from django.urls import include, path

from reviews.api.root import api

urlpatterns = [
    path("api/v1/", api.urls),
    path("", include("reviews.web.urls")),
]

handler400 = "reviews.web.errors.bad_request"
handler403 = "reviews.web.errors.forbidden"
handler404 = "reviews.web.errors.not_found"
handler500 = "reviews.web.errors.server_error"
