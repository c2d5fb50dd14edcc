from django.urls import path

from reviews.web.analytics import views

urlpatterns = [
    path("analytics/", views.analytics, name="analytics"),
    path("analytics/<slug:key>.csv", views.chart_csv, name="chart-csv"),
]
