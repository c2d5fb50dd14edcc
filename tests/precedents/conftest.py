import pytest


@pytest.fixture
def application(application):
    """Every test here starts with precedents on."""
    from tests.support.precedents import reuse_policy  # Django is set up after this file is read

    reuse_policy()
    return application
