from django.urls import path

from reviews.web.admin import applications, oversight, people

urlpatterns = [
    path("account/", people.account, name="account"),
    path("admin/people/", people.people, name="people"),
    path("admin/people/<int:pk>/", people.person, name="person"),
    path("admin/applications/", applications.applications, name="applications"),
    path("admin/keys/<int:pk>/", applications.change_key, name="change-key"),
    path("admin/holds/", oversight.manual_holds, name="manual-holds"),
    path("admin/log/", oversight.admin_log, name="admin-log"),
]
