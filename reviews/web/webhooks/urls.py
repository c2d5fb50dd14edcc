from django.urls import path

from reviews.web.webhooks import endpoints, reminders

urlpatterns = [
    path("admin/webhooks/", endpoints.overview, name="webhooks"),
    path("admin/webhooks/<int:pk>/", endpoints.detail, name="endpoint"),
    path("admin/webhooks/<int:pk>/act/", endpoints.act, name="endpoint-action"),
    path("admin/webhooks/<int:pk>/resend/<int:delivery_id>/", endpoints.resend, name="resend-delivery"),
    path("admin/webhooks/reminders/", reminders.overview, name="reminders"),
    path("admin/webhooks/reminders/<int:pk>/", reminders.act, name="reminder-action"),
]
