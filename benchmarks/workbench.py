"""How quickly the queue and the review page answer, over HTTP and in Chromium, on a large workspace.

With --baseline, another checkout serves a copy of the same cases, and the two take turns at every request.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import httpx
from django.db.models import CharField, F, Value
from django.db.models.functions import Cast, Concat
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.harness import Timings, add_workspace_options, report, workspace
from benchmarks.sample_cases import POLICY
from benchmarks.seeding import seed
from reviews import clock
from reviews.access import BEAT
from reviews.analytics.packing import pack_everything
from reviews.compliance.verifications import start_verification
from reviews.ledger.seal import seal_pending
from reviews.models import Case
from reviews.models.checkpoints import Verification
from reviews.policies.versions import activate_version, store_version
from reviews.states import State
from stopfirst_site.serving import THREADS
from tests.support.browser import CHROMIUM_FLAGS, chromium_path
from tests.support.fixtures import PASSWORD
from tests.support.server import Site

# A word that many questions have, two words, and a word that none has.
_SEARCHES = ("days", "how many", "zeppelin")
# From the key going down to the first frame that is painted with the server's answer.
_TIME_NEXT_SUBMIT = """() => {
  window.submitTime = new Promise((resolve) => {
    document.addEventListener("keydown", ({ timeStamp }) => {
      const painted = () => setTimeout(() => resolve(performance.now() - timeStamp));
      document.addEventListener("htmx:afterSettle", () => requestAnimationFrame(painted), { once: true });
    }, { once: true, capture: true });
    setTimeout(() => resolve(null), 30000);
  });
}"""
# The baseline seeds with its own code, since it can't open a later schema.
_SEED_BASELINE = """import pathlib, sys
from benchmarks import workbench
with workbench.workspace("sqlite", pathlib.Path(sys.argv[1])):
    workbench.seed(int(sys.argv[2]), held=float(sys.argv[3]))
    workbench._settle()
"""


def _settle() -> None:
    """Otherwise the server would be catching up on the seeded month while it is timed."""
    pack_everything()
    seal_pending()
    start_verification(actor=BEAT)
    Verification.objects.update(available_at=clock.now() + timedelta(hours=1))


def spread_over_queues(count: int) -> None:
    """The first queue is private, and all of them escalate. Precedents are on, so copies share a row."""
    queues = "".join(
        f'[[queues]]\nname = "team-{n}"\nprivate = {str(n == 0).lower()}\nescalate_after = "48h"\n'
        f'when = [{{ field = "intent_hint", equals = "team-{n}" }}]\n'
        for n in range(count)
    )
    version = store_version(text=f'{POLICY}[precedents]\nreuse = "same"\n{queues}', actor=BEAT)
    activate_version(version=version, actor=BEAT)
    Case.objects.update(queue=Concat(Value("team-"), Cast(F("id") % count, CharField())))


class _Reviewer:
    """A new operator of a site, signed in to its pages and with a key for its API."""

    def __init__(self, site: Site) -> None:
        name = f"reviewer-{time.time_ns()}"
        site.run("user", "add", name, "--role", "operator", "--password-stdin", stdin=PASSWORD)
        self.url, self.api = site.url, site.api(site.key("benchmark", "--user", "admin"))
        site.serve()
        self.pages = httpx.Client(base_url=site.url, timeout=60, trust_env=False)
        token = self.pages.get("/sign-in/").cookies["stopfirst_csrf"]
        self.pages.post(
            "/sign-in/", data={"username": name, "password": PASSWORD, "csrfmiddlewaretoken": token}
        )
        for _ in range(THREADS):  # each of the server's threads opens its own connection on first use
            self.pages.get("/queue/")

    def open_first_case(self, browser: Browser) -> Page:
        context = browser.new_context(viewport={"width": 1440, "height": 900})
        context.add_cookies([{"name": k, "value": v, "url": self.url} for k, v in self.pages.cookies.items()])
        page = context.new_page()
        page.goto(f"{self.url}/queue/")
        page.keyboard.press("n")
        page.wait_for_selector("#desk .current")
        return page


_REQUESTS: dict[str, Callable[[_Reviewer, int], httpx.Response]] = {
    "Queue page": lambda who, run: who.pages.get("/queue/"),
    "Queue page, filtered": lambda who, run: who.pages.get("/queue/?application=helpdesk"),
    "Text search": lambda who, run: who.pages.get("/queue/", params={"q": _SEARCHES[run % len(_SEARCHES)]}),
    "Next case": lambda who, run: who.api.post("/queue/next"),
}


def _time_request(name: str, reviewers: Sequence[_Reviewer], runs: int) -> list[Timings]:
    samples: list[list[float]] = [[] for _ in reviewers]
    for run in range(runs):
        for who, own in zip(reviewers, samples, strict=True):
            started = time.perf_counter()
            if (status := _REQUESTS[name](who, run).status_code) != 200:
                raise SystemExit(f"{name}: the server answered {status}. Is the queue long enough?")
            own.append((time.perf_counter() - started) * 1000)
    return [Timings(own) for own in samples]


def _time_submit(page: Page) -> float:
    """Accept a passage and submit. A case that needs more than that is skipped, and the next is timed."""
    while True:
        with page.expect_response("**/preview/"):
            page.keyboard.press("a")
        page.wait_for_selector("#desk:not(.previewing)")
        page.wait_for_timeout(100)  # the preview is painted first, as it is for a person
        is_finished = not page.locator("#outcome :is(.badge-hold, .badge-review)").count()
        page.evaluate(_TIME_NEXT_SUBMIT)
        page.keyboard.press("Enter" if is_finished else "x")
        milliseconds = page.evaluate("submitTime")
        if milliseconds is None or (is_finished and not page.locator("#last").count()):
            raise SystemExit("A submit was not recorded. Is the queue long enough?")
        if is_finished:
            return float(milliseconds)


def _time_submits(reviewers: Sequence[_Reviewer], runs: int) -> list[Timings]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=CHROMIUM_FLAGS)
        pages = [who.open_first_case(browser) for who in reviewers]
        turns = [[_time_submit(page) for page in pages] for _ in range(runs)]
    return [Timings(samples) for samples in zip(*turns, strict=True)]


def _seed_baseline(args: argparse.Namespace, folder: Path) -> Site:
    """Leaves a copy of its workspace in `folder`, for this checkout to migrate."""
    seeding = [
        sys.executable,
        "-c",
        _SEED_BASELINE,
        str(folder / "baseline"),
        str(args.cases),
        str(args.held),
    ]
    subprocess.run(seeding, cwd=args.baseline, check=True)
    shutil.copytree(folder / "baseline/home-sqlite", folder / "home-sqlite")
    site = Site(folder / "baseline/home-sqlite")
    site.checkout = args.baseline.absolute()
    return site


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--held", type=float, default=0.02, help="the share that is in the queue")
    parser.add_argument("--queues", type=int, default=10, help="0 keeps the policy that seeded the cases")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--baseline", type=Path, metavar="CHECKOUT", help="time that checkout too, on SQLite")
    add_workspace_options(parser, database="sqlite")
    args = parser.parse_args()
    if args.baseline and (args.database != "sqlite" or args.keep):
        parser.error("--baseline needs a new SQLite workspace")
    with ExitStack() as stack:
        folder, baselines = args.keep, []
        if args.baseline:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stopfirst-benchmark-")))
            baselines.append(stack.enter_context(_seed_baseline(args, folder)))
        site = stack.enter_context(workspace(args.database, folder))
        seed(args.cases, held=args.held)
        if args.queues:
            spread_over_queues(args.queues)
        _settle()
        size = f"{Case.objects.count():,} cases, {Case.objects.filter(state=State.HELD).count():,} held"
        reviewers = [_Reviewer(each) for each in (site, *baselines)]
        timed = {name: _time_request(name, reviewers, args.runs) for name in _REQUESTS}
        timed["Submit to next case on screen"] = _time_submits(reviewers, args.runs)
    headings, rows = ["", "Median ms", "p95 ms"], []
    for name, (ours, *others) in timed.items():
        beside = [cell for other in others for cell in (other.median, ours.median <= other.median * 1.1)]
        rows.append([name, ours.median, ours.p95, *beside])
    headings += ["Baseline median ms", "Within a tenth"] if baselines else []
    return report(f"Workbench: {size}, {args.queues} queues, {args.database}", headings, rows)


if __name__ == "__main__":
    raise SystemExit(main())
