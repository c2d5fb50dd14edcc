import pytest

from tests.judges.asking import LEXICAL, READER


@pytest.fixture(params=["lexical", pytest.param("reader", marks=pytest.mark.models)])
def either_policy(request):
    return LEXICAL if request.param == "lexical" else READER
