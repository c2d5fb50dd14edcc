from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from stopfirst_site.environment import ignore_foreign_settings

ignore_foreign_settings()
_django = get_wsgi_application()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Under a sub-path, the proxy may pass that path on or strip it."""
    path = environ.get("PATH_INFO", "")
    if settings.SUB_PATH and f"{path}/".startswith(f"{settings.SUB_PATH}/"):
        environ["PATH_INFO"] = path.removeprefix(settings.SUB_PATH)
    return _django(environ, start_response)
