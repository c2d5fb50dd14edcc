from django.urls import path

from reviews.web.ledger import case_tools, compliance

urlpatterns = [
    path("admin/compliance/", compliance.checklist, name="compliance"),
    path("admin/compliance/verify/", compliance.verify, name="verify-ledger"),
    path("admin/compliance/triggers/", compliance.restore, name="restore-triggers"),
    path("admin/compliance/retention/", compliance.retention, name="retention"),
    path("admin/compliance/public-key.txt", compliance.public_key, name="public-key"),
    path("admin/compliance/checkpoint.json", compliance.checkpoint, name="newest-checkpoint"),
    path("cases/<uuid:trace_id>/bundle.json", case_tools.bundle, name="case-bundle"),
    path("cases/<uuid:trace_id>/erase/", case_tools.erase, name="erase-case"),
    path("cases/<uuid:trace_id>/legal-hold/", case_tools.legal_hold, name="legal-hold"),
]
