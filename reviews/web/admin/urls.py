from django.urls import path

from reviews.web.admin import applications, log, manual_holds, people

urlpatterns = [
    path("account/", people.account, name="account"),
    path("admin/people/", people.people, name="people"),
    path("admin/people/<int:pk>/", people.person, name="person"),
    path("admin/applications/", applications.applications, name="applications"),
    path("admin/applications/<int:pk>/", applications.change_application, name="change-application"),
    path("admin/keys/<int:pk>/", applications.change_key, name="change-key"),
    path("admin/holds/", manual_holds.manual_holds, name="manual-holds"),
    path("admin/log/", log.admin_log, name="admin-log"),
]
