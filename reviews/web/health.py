from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, JsonResponse
from django.urls import path

from gate.errors import JudgeError
from gate.judges import load_judge, warm_up
from reviews.lifecycle.expire import sweep_is_late
from reviews.policies.versions import active_version


def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> JsonResponse:
    checks = {"database": False, "judge": False, "sweep": False}
    try:
        policy = active_version().policy
        checks |= {"database": True, "sweep": not sweep_is_late()}
        warm_up(load_judge(policy.judge, policy.thresholds))
        checks["judge"] = True
    except (DatabaseError, InterfaceError, JudgeError):
        pass
    ready = all(checks.values())
    return JsonResponse(
        {"status": "ok" if ready else "unavailable", "checks": checks}, status=200 if ready else 503
    )


urlpatterns = [path("healthz", healthz, name="healthz"), path("readyz", readyz, name="readyz")]
