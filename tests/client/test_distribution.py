"""The client's own distribution asks for nothing that the whole product does not."""

import tomllib

from tests.support.server import ROOT


def test_the_client_has_the_products_floors_and_extras():
    product, client = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT, ROOT / "gate" / "client")
    )
    assert set(client["dependencies"]) < set(product["dependencies"])
    for name, requirements in client["optional-dependencies"].items():
        assert requirements == product["optional-dependencies"][name]
