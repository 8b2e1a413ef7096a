import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from mailrank import open as open_profile
from mailrank.web.address import served_at
from mailrank.web.server import serving
from tests.needs import program

expect.set_options(timeout=30_000)

NOW = 8 * 7 * 24 + 1  # in hours, just after the last of the `office` mail
LEAD = "<lead@example.org>"


def subjects(page):
    return page.locator(".row:visible .subject")


def outwait_a_double_tap(page):
    """The page ignores a second click in the same place within DOUBLE_TAP_MS, in controls.js."""
    page.wait_for_timeout(400)


def fits_the_screen(page):
    beyond = (
        "(one) => one.checkVisibility({visibilityProperty: true}) && one.getBoundingClientRect().right > innerWidth"
    )
    return not page.evaluate(f"[...document.querySelectorAll('body, a, button, summary, svg')].filter({beyond}).length")


class Script(requests.Session):
    """Signs in as a script does, and then takes paths under the page's."""

    def __init__(self, mailrank):
        super().__init__()
        self.trust_env = False
        self.root = ""
        self.root = self.get(mailrank("open", "--print").strip()).url

    def request(self, method, url, **options):
        return super().request(method, url if url.startswith("http") else self.root + url, **options)


@pytest.fixture
def ranked(ranked):
    """A rule puts the lead first, so that these tests do not depend on what the network makes of the mail."""
    ranked("rule", "always", "lead@lead.example")
    return ranked


@pytest.fixture
def served(ranked):
    with open_profile(ranked.home) as profile, serving(profile) as address:
        yield address


@pytest.fixture
def script(ranked, served):
    with Script(ranked) as session:
        yield session


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def open_tab(browser, ranked):
    """Opens a signed-in tab. The test fails if its script does, or if it asks anything of another address."""
    contexts, faults = [], []

    def visit(width=1280, address=None):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        ours = (f"{served_at(ranked.home)}/", "file:", "data:")
        page.on("request", lambda asked: asked.url.startswith(ours) or faults.append(asked.url))
        page.goto(address or ranked("open", "--print").strip())
        page.wait_for_selector("article" if width > 860 else ".row")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def visit(served, open_tab):
    return open_tab
