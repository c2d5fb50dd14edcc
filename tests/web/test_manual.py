import re
from urllib.parse import urljoin

import pytest

from tests.support.fixtures import make_person, signed_in


@pytest.mark.parametrize("role", ["operator", "analyst", "admin"])
def test_each_role_reaches_its_guide_from_the_menu_and_its_links_work(application, role):
    client = signed_in(make_person(role, role))
    address = re.search(r'href="([^"]+)">Your guide', client.get("/cases/").text)[1]
    assert address == f"/manual/guides/{role}.md"
    article = client.get(address).text.partition("<article")[2]
    assert "<h1 id=" in article
    for link in re.findall(r'(?:href|src)="(?!https?:)([^"#]+)', article):
        assert client.get(urljoin(address, link)).status_code == 200, link


def test_only_the_manual_is_served(operator):
    assert signed_in(operator).get("/manual/../pyproject.toml").status_code == 404
