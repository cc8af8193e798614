import re

import pytest

from tests.support.server import ROOT

INDEX = ROOT / "docs/README.md"
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    *MANUAL,
    *sorted(ROOT.glob("examples/*/README.md")),
]
MAX_WORDS = 2000


def without_code_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", without_code_blocks(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link or picture."""
    prose = re.sub(r"`[^`\n]*`", "code", without_code_blocks(page))
    found = re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)"#]*)#?([^)"]*)', prose)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for target, anchor in links(page):
        assert target.exists(), target
        assert not anchor or anchor in anchors(target), f"{target}#{anchor}"


def test_the_index_lists_every_page():
    assert set(MANUAL) - {target for target, _ in links(INDEX)} == {INDEX}


def test_no_page_is_too_long():
    lengths = {page: len(page.read_text().split()) for page in MANUAL}
    assert {page: words for page, words in lengths.items() if words > MAX_WORDS} == {}


def test_the_pages_that_messages_and_comments_name_exist():
    files = [*ROOT.glob("shared/rejoinder/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]
    named = {name for file in files for name in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
