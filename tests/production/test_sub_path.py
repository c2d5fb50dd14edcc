"""The site under https://HOST/stopfirst, behind nginx set up as the manual says."""

import re
import shutil
from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.fixtures import PASSWORD
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE
from tests.support.programs import free_port, nginx
from tests.support.samples import request_body
from tests.support.server import ROOT, Site

pytestmark = [
    pytest.mark.server,
    pytest.mark.browser,
    pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed"),
]

# Every attribute of the page that holds a path from the root.
_PATHS = """() => [...document.querySelectorAll("*")].flatMap((each) => [...each.attributes])
    .filter(({ value }) => /^\\/[a-z]/.test(value)).map(({ value }) => value)"""
_DOWNLOADS = re.compile(r"/export/|\.(csv|json|jsonl|txt|toml|png)$|/events/")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    public_url = f"https://127.0.0.1:{port}/stopfirst"
    with Site(folder / "home", PUBLIC_URL=public_url) as site:
        site.public_url = public_url
        site.use_policy('[precedents]\nreuse = "same"')
        site.run("user", "add", "root", "--role", "admin", "--password-stdin", stdin=PASSWORD)
        site.serve()
        location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/how-to/deploy.md").read_text(), re.S)[1]
        location = location.replace("location / ", "location /stopfirst/ ").replace(":8000", f":{site.port}")
        with nginx(folder, port, location):
            yield site


@pytest.fixture(scope="module")
def api(site):
    headers = {"Authorization": f"Bearer {site.key()}"}
    with httpx.Client(
        base_url=f"{site.public_url}/api/v1", headers=headers, verify=False, trust_env=False, timeout=60
    ) as api:
        for passage in (ANSWERS, UNSURE, OFF_TOPIC):
            api.post("/requests", json=request_body(passage)).raise_for_status()
        yield api


@pytest.fixture
def page(browser, site, api):
    """Signed in. A request outside the sub-path, a missing file or a script error fails the test."""
    faults = []

    def check(response):
        if response.status in (404, 500) or not response.url.startswith((site.public_url, "data:", "blob:")):
            faults.append(f"{response.status} {response.url} from {page.url}")

    with browser.new_context(ignore_https_errors=True, timezone_id="UTC") as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("response", check)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(f"{site.public_url}/cases/")
        page.get_by_label("Username").fill("root")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page).to_have_url(f"{site.public_url}/cases/")
        yield page
    assert not faults, "\n".join(faults)


def test_the_api_and_the_probes_answer_with_and_without_the_prefix(site, api):
    created = api.post("/requests", json=request_body(request_id="under-a-path"))
    assert created.headers["Location"] == "/stopfirst/api/v1/requests/under-a-path"
    assert "Strict-Transport-Security" not in created.headers
    assert api.get("/nothing").headers["Content-Type"] == "application/problem+json"
    for path in ("/healthz", "/stopfirst/healthz"):
        probe = httpx.get(site.url + path, headers={"X-Forwarded-For": "192.0.2.1"}, trust_env=False)
        assert probe.status_code == 200


def test_every_page_stays_under_the_prefix(site, page):
    origin, waiting, seen, strays = site.public_url.removesuffix("/stopfirst"), ["/stopfirst/"], set(), set()
    while waiting:
        page.goto(origin + waiting.pop())
        strays |= {
            f"{path} on {page.url}" for path in page.evaluate(_PATHS) if not path.startswith("/stopfirst/")
        }
        for link in page.eval_on_selector_all("a[href^='/stopfirst/']", "all => all.map((a) => a.href)"):
            path = urlsplit(link).path
            route = re.sub(r"[0-9a-f-]{36}|[0-9]+|(?<=/manual/).*", "", path)
            if route not in seen and not _DOWNLOADS.search(path):
                seen.add(route)
                waiting.append(link.removeprefix(origin))
    assert not strays, "\n".join(strays)
    assert {"/stopfirst/queue//", "/stopfirst/analytics/", "/stopfirst/admin/people//"} <= seen


def test_a_case_is_reviewed_and_cookies_keep_to_the_prefix(site, page, api):
    case = api.post("/requests", json=request_body(UNSURE, user_query="How long is leave?")).json()
    page.goto(f"{site.public_url}/queue/{case['trace_id']}/")
    page.keyboard.press("a")
    page.keyboard.press("Enter")
    assert api.get(f"/requests/{case['request_id']}?wait=30").json()["state"] == "ALLOWED"
    paths = {cookie["name"]: cookie["path"] for cookie in page.context.cookies()}
    assert paths["stopfirst_session"] == paths["stopfirst_csrf"] == "/stopfirst"
    page.goto(f"{site.public_url}/account/")
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url(f"{site.public_url}/sign-in/")
