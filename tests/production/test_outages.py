import pytest
from django.db import InterfaceError, InternalError, OperationalError, connection
from django.test import Client

from reviews.models import Case
from tests.support.judge import ANSWERS
from tests.support.samples import request_body


@pytest.mark.parametrize("fault", [OperationalError, InterfaceError, InternalError])
def test_a_failing_database_gives_a_503_and_never_an_allow(api, operator, fault):
    def refuse(*statement):
        raise fault("the server failed")

    pages = Client(raise_request_exception=False)
    pages.force_login(operator)
    with connection.execute_wrapper(refuse):
        reply, page = api.post("/requests", request_body(ANSWERS)), pages.get("/queue/")
    assert (reply.status_code, reply.json()["code"]) == (503, "database_unavailable")
    assert reply["Retry-After"] == "2"
    assert page.status_code == 503
    assert not Case.objects.exists()
