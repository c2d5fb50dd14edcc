from django.urls import path

from reviews.web.quality import error_rates, spot_checks

urlpatterns = [
    path("spot-checks/", spot_checks.spot_checks, name="spot-checks"),
    path("spot-checks/<uuid:check_id>/", spot_checks.spot_check, name="spot-check"),
    path("error-rates/", error_rates.rates, name="error-rates"),
    path("error-rates/labels.jsonl", error_rates.labels, name="labels"),
]
