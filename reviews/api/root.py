from django.http import Http404
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError
from ninja.operation import Operation

from gate import __version__
from reviews.api import answers, findings, precedents, previews, queue, requests
from reviews.api.calls import BearerKey
from reviews.api.problems import problem_for


class _Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        """Generated clients are named after these, so they must not follow the modules' paths."""
        return operation.view_func.__name__


api = _Api(
    title="Stop-First",
    version=__version__,
    description="Send a question and its passages before generating. Errors are RFC 9457 problem documents.",
    urls_namespace="api",
    auth=BearerKey(),
    docs=Swagger(settings={"validatorUrl": None}),
)
for _routes in (requests, answers, findings, precedents, previews, queue):
    api.add_router("", _routes.router)
for _kind in (Exception, AuthenticationError, Http404):
    api.add_exception_handler(_kind, problem_for)  # type: ignore[arg-type]
