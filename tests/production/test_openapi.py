"""Schemathesis calls every documented route, with valid and invalid input, on cases that exist."""

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from reviews.api.root import api as routes
from reviews.lifecycle.consume import consume_allow
from stopfirst_site.wsgi import application as wsgi
from tests.support.fixtures import Api, use_policy
from tests.support.judge import ANSWERS, UNSURE

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
OPERATIONS = [
    (method, path) for path, methods in routes.get_openapi_schema()["paths"].items() for method in methods
]


@pytest.fixture
def schema(db):
    """Django would close the test's connection around each request, as its own test client knows."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/openapi.json", wsgi)
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_no_input_gets_a_500_or_an_undocumented_reply(schema, api, admin, submit, method, path):
    use_policy("[answer]\nproof_packet = true" if path.endswith("/answer") else "")
    key = (
        Api(admin).key if any(part in path for part in ("/queue/", "/precedents", "/passages/")) else api.key
    )
    operation, statuses = schema[path][method], set()

    def existing_case():
        case = submit(UNSURE if "/queue/" in path or path.endswith("/observations") else ANSWERS)
        if path.endswith(("/answer", "/receipt")):
            consume_allow(case=case, application=case.application, data={"action": "generate_answer"})
        return {"request_id": case.request_id, "trace_id": str(case.trace_id)}

    modes = [GenerationMode.POSITIVE, *([GenerationMode.NEGATIVE] if operation.body else [])]

    @settings(
        max_examples=25,
        deadline=None,
        database=None,
        derandomize=True,
        suppress_health_check=list(HealthCheck),
    )
    @given(
        call=st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]), lot=st.integers(0, 4)
    )
    def try_one(call, lot):
        if lot < 4:
            known = existing_case()
            call.path_parameters.update({name: known[name] for name in call.path_parameters if name in known})
        call.headers.pop("Authorization", None)
        response = call.call(headers={"Authorization": f"Bearer {key}"})
        statuses.add(response.status_code)
        call.validate_response(response, checks=CHECKS)

    try_one()
    assert not statuses <= {401, 403}
