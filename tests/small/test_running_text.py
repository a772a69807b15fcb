"""Queries that count chapters, releases and the uses of a phrase."""

import pytest

from rlm.small.query.mend import mended
from rlm.small.query.program import program
from rlm.small.query.tables.text_sources import text_sources
from rlm.small.query.tables.view import View
from rlm_tools.toolbox import tools_for
from tests.small.test_mending import corpus_of

CHANGES = """# Changes to the proxy

## [Unreleased]
### Added
- Dark mode.

## [1.10] - 2021-09-10
### Fixed
- The proxy, and the other proxy.

## [1.9] - 2021-03-01
### Added
- A proxy.

## [1.1] - 2020-01-05
### Added
- All.
"""
STEPS = "## Install\n\n### 1. Fetch\nIt.\n### 2. Install it\nSo.\n\n## Usage\n\n" + "Run it.\n" * 12
BOOK = "THE MILL\n\nBy Ada Holm\n\n" + "".join(
    f"Chapter {n}. Day {n}\n\n{'Dr. Ada Holm came. ' * (n in (1, 10, 11))}Holm slept.\n\n"
    for n in range(1, 12)
)


def value(text, query):
    corpus, found = corpus_of({"a.md": text}), []
    code = program(mended(query, View(list(text_sources(corpus)), "?")), False, "?", None)
    exec(code, {**tools_for(corpus), "FINAL": found.append})
    return found[0]


@pytest.mark.parametrize(
    ("text", "query", "wanted"),
    [
        (CHANGES, "SELECT COUNT(*) FROM headings", 3),
        (CHANGES, "SELECT COUNT(*) FROM headings WHERE heading = 'Added'", 3),
        (CHANGES, "SELECT year(date) FROM headings GROUP BY 1 ORDER BY COUNT(*) DESC LIMIT 1", 2021),
        (CHANGES, "SELECT heading FROM headings WHERE date = '2021-09-10'", "1.10"),
        (CHANGES, "SELECT COUNT(*) FROM mentions WHERE phrase = 'proxy' AND section = '1.10'", 2),
        (CHANGES, "SELECT section FROM mentions WHERE phrase = 'proxy' ORDER BY rowid LIMIT 1", "1.9"),
        (CHANGES, "SELECT section FROM mentions WHERE phrase = 'dark mode'", "Unreleased"),
        (STEPS, "SELECT heading FROM headings", ["Install", "Usage"]),
        (STEPS, "SELECT COUNT(*) FROM headings WHERE heading LIKE '%Install%'", 2),
        (BOOK, "SELECT COUNT(*) FROM headings", 11),
        (BOOK, "SELECT number FROM mentions WHERE phrase = 'Ada' ORDER BY rowid LIMIT 1", 1),
        (BOOK, "SELECT COUNT(*) FROM mentions WHERE phrase = 'Dr Ada'", 3),
        (BOOK, "SELECT COUNT(*) FROM mentions WHERE phrase IN ('Ada Holm', 'Holm', 'holm')", 15),
        (BOOK, "SELECT COUNT(*) FROM mentions WHERE phrase = 'Holm' AND section LIKE 'Chapter 1%'", 2),
        (BOOK, "SELECT COUNT(*) FROM mentions WHERE phrase = 'Holm' AND section = 'Chapter 2'", 1),
        ("宝玉来了。她见宝玉笑。\n", "SELECT COUNT(*) FROM mentions WHERE phrase = '宝玉'", 2),
    ],
    ids=lambda each: each if str(each).startswith("SELECT") else "",
)
def test_a_query_goes_by_the_parts_that_a_reader_counts(text, query, wanted):
    assert value(text, query) == wanted


def test_the_model_is_shown_a_heading_and_no_key_between_the_tables():
    tables = View(list(text_sources(corpus_of({"a.md": BOOK}))), "In which section is Ada?").tables
    assert "e.g. 'Chapter" in tables and " = " not in tables
