"""The manual names only what exists, and names every command."""

import re
from pathlib import Path

import pytest

from mailrank.cli.app import COMMANDS

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted((TOP / "docs").glob("*.md"))]
ROOTS = [TOP, TOP / "profiler", TOP / "profiler/mailrank", TOP / "tests"]  # what a cited file's path may start from

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_every_cited_file_and_test_exists(page):
    for path, test in re.findall(r"`(?!BENCH/)([\w/*]+\.py)(?:::(\w+))?`", prose(page)):
        files = [file for root in ROOTS for file in root.glob(path)]
        assert files, path
        assert not test or f"def {test}(" in files[0].read_text("utf-8"), test


def test_the_table_of_promises_names_its_tests():
    assert len(re.findall(r"`(?:\w+/)?test_\w+\.py(?:::\w+)?`", prose(TOP / "docs/architecture.md"))) >= 9


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)", prose(TOP / "README.md")))
    assert linked == {page.name for page in PAGES if page.parent.name == "docs"}


def test_the_reference_has_every_command():
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?`) \|", prose(TOP / "docs/commands.md").partition("\n## ")[0]))
    assert set(re.findall(r"(?:^| )`(\w+)", first_cells)) == {name for group in COMMANDS.values() for name in group}
