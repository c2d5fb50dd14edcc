"""How quickly the queue and the review page answer, over HTTP and in Chromium, on a large workspace."""

import argparse
from collections.abc import Callable
from datetime import timedelta
from itertools import cycle

import httpx
from django.conf import settings
from playwright.sync_api import sync_playwright

from benchmarks.harness import Timings, add_workspace_options, measure, report, workspace
from benchmarks.seeding import seed
from reviews import clock
from reviews.access import BEAT
from reviews.analytics.packing import pack_everything
from reviews.compliance.verifications import start_verification
from reviews.ledger.seal import seal_pending
from reviews.models import Case, Person
from reviews.models.checkpoints import Verification
from reviews.states import State
from stopfirst_site.serving import THREADS
from tests.support.browser import CHROMIUM_FLAGS, chromium_path
from tests.support.fixtures import signed_in
from tests.support.server import Site

# A word that many questions have, two words, and a word that none has.
_SEARCHES = ("days", "how many", "zeppelin")
# From the key going down to the first frame that is painted with another case in it.
_TIME_NEXT_SUBMIT = """() => {
  window.submitTime = new Promise((resolve) => {
    document.addEventListener("keydown", ({ timeStamp }) => {
      const painted = () => setTimeout(() => resolve(performance.now() - timeStamp));
      document.addEventListener("htmx:afterSettle", () => requestAnimationFrame(painted), { once: true });
    }, { once: true, capture: true });
    setTimeout(() => resolve(null), 30000);
  });
}"""


def _settle() -> None:
    """Otherwise the server would be catching up on the seeded month while it is timed."""
    pack_everything()
    seal_pending()
    start_verification(actor=BEAT)
    Verification.objects.update(available_at=clock.now() + timedelta(hours=1))


def _checked(send: Callable[[], httpx.Response]) -> Callable[[], None]:
    def work() -> None:
        if (status := send().status_code) != 200:
            raise SystemExit(f"The server answered {status}. Is the queue long enough for this many runs?")

    return work


def _time_submits(site: Site, session: str, runs: int) -> Timings:
    reviewed = Case.objects.filter(reviewed=True).count()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=CHROMIUM_FLAGS)
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": session, "url": site.url}])
        page = context.new_page()
        page.goto(f"{site.url}/queue/")
        page.keyboard.press("n")
        page.wait_for_selector("#desk .current")
        samples = []
        for _ in range(runs):
            with page.expect_response("**/preview/"):
                page.keyboard.press("a")
            page.wait_for_selector("#desk:not(.previewing)")
            page.wait_for_timeout(100)  # the preview is painted first, as it is for a person
            page.evaluate(_TIME_NEXT_SUBMIT)
            page.keyboard.press("Enter")
            samples.append(page.evaluate("submitTime"))
    if None in samples or Case.objects.filter(reviewed=True).count() != reviewed + runs:
        raise SystemExit("Not every submit was recorded.")
    return Timings(samples)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--held", type=float, default=0.02, help="the share that is in the queue")
    parser.add_argument("--runs", type=int, default=40)
    add_workspace_options(parser, database="sqlite")
    args = parser.parse_args()
    with workspace(args.database, args.keep) as site:
        seed(args.cases, held=args.held)
        _settle()
        size = f"{Case.objects.count():,} cases, {Case.objects.filter(state=State.HELD).count():,} held"
        session = (
            signed_in(Person.objects.get(username="operator")).cookies[settings.SESSION_COOKIE_NAME].value
        )
        api = site.api(site.key("benchmark", "--user", "admin"))
        site.serve()
        pages = httpx.Client(
            base_url=site.url, cookies={settings.SESSION_COOKIE_NAME: session}, timeout=60, trust_env=False
        )
        for _ in range(THREADS):  # each of the server's threads opens its own connection on first use
            pages.get("/queue/")
        searches = cycle(_SEARCHES)
        requests = (
            ("Queue page", lambda: pages.get("/queue/"), 30, 305),
            ("Queue page, filtered", lambda: pages.get("/queue/?application=helpdesk"), 30, 305),
            ("Text search", lambda: pages.get("/queue/", params={"q": next(searches)}), 130, 1340),
            ("Next case", lambda: api.post("/queue/next"), 40, 404),
        )
        timed = [
            (name, measure(_checked(send), runs=args.runs), target, peer)
            for name, send, target, peer in requests
        ]
        timed.append(("Submit to next case on screen", _time_submits(site, session, args.runs), 150, 900))
    rows = [(name, t.median, t.p95, target, peer, t.median <= target) for name, t, target, peer in timed]
    headings = ("", "Median ms", "p95 ms", "Target ms", "Label Studio 1.23.2 ms", "Result")
    return report(f"Workbench: {size}, {args.database}", headings, rows)


if __name__ == "__main__":
    raise SystemExit(main())
