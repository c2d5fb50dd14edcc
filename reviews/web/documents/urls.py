from django.urls import path

from reviews.web.documents import gaps, sources, withdrawals

urlpatterns = [
    path("gaps/", gaps.gaps, name="gaps"),
    path("gaps/export.csv", gaps.export, name="gaps-export"),
    path("gaps/<uuid:trace_id>/", gaps.gap, name="gap"),
    path("sources/", sources.sources, name="sources"),
    path("sources/export.csv", sources.export, name="sources-export"),
    path("sources/one/", sources.source, name="source"),
    path("sources/withdraw/", withdrawals.withdraw, name="withdraw"),
    path("sources/withdrawals/", withdrawals.withdrawals, name="withdrawals"),
    path("sources/withdrawals/<int:pk>/", withdrawals.withdrawal, name="withdrawal"),
    path("sources/withdrawals/<int:pk>/answered.csv", withdrawals.export, name="withdrawal-export"),
    path("sources/withdrawals/<int:pk>/undo/", withdrawals.undo, name="withdrawal-undo"),
]
