from django.urls import path

from reviews.web.policy import calibration, replays, rollout, versions
from reviews.web.policy.settings.views import settings

urlpatterns = [
    path("policy/", versions.versions, name="policy"),
    path("policy/v<int:pk>/", versions.version, name="policy-version"),
    path("policy/v<int:pk>/edit/", versions.edit, name="policy-edit"),
    path("policy/v<int:pk>/settings/", settings, name="policy-settings"),
    path("policy/v<int:pk>/try-judge/", versions.try_judge, name="policy-try-judge"),
    path("policy/v<int:pk>/activate/", versions.activate, name="policy-activate"),
    path("policy/v<int:pk>/replay/", replays.start, name="policy-start-replay"),
    path("policy/v<int:pk>/shadow/", rollout.shadow, name="policy-shadow"),
    path("policy/v<int:pk>/calibrate/", calibration.propose, name="policy-propose"),
    path(
        "policy/replays/without-precedents/",
        replays.start_without_precedents,
        name="policy-replay-without-precedents",
    ),
    path("policy/replays/<int:pk>/", replays.replay, name="policy-replay"),
    path("policy/replays/<int:pk>/cancel/", replays.cancel, name="policy-cancel-replay"),
    path("policy/replays/<int:pk>/sample/", replays.sample, name="policy-sample"),
    path("policy/rollout/", rollout.rollout, name="policy-rollout"),
    path("policy/rollout/<int:pk>/canary/", rollout.canary, name="policy-canary"),
    path("policy/rollout/<int:pk>/promote/", rollout.promotion, name="policy-promote"),
    path("policy/rollout/<int:pk>/end/", rollout.end, name="policy-end-rollout"),
    path("policy/calibration/", calibration.calibration, name="policy-calibration"),
]
