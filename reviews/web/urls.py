from django.urls import include, path

_AREAS = (
    "health",
    "metrics",
    "sign_in",
    "submit",
    "imports",
    "compare",
    "manual",
    "notices",
    "queue.urls",
    "cases.urls",
    "analytics.urls",
    "documents.urls",
    "quality.urls",
    "precedents.urls",
    "policy.urls",
    "admin.urls",
    "webhooks.urls",
    "ledger.urls",
)

urlpatterns = [path("", include(f"reviews.web.{area}")) for area in _AREAS]
