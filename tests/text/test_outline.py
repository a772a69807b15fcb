import pytest

from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.text.headings import heading_number

MARKDOWN = """\
Guide
=====
A kite.

## Set-up ##
```sh
# not a heading
```
A kite, a red
kite.

Use
---
| a | b |
---
# Index
"""
BOOK = """\
CONTENTS

Chapter I. Rain
Chapter II. Sun

CHAPTER I.
Rain

It rained, as was told in
Chapter 2. and elsewhere, for days.

CHAPTER II. Sun

It shone.
"""
RULES = """\
1. Scope ........ 1
2. Duties ....... 2

1. Scope

These steps apply:

1. Wash hands
2. Dry them

2. Duties
2.1 Of the cook
Cook. The price rose by
3.5 percent in a year.
"""


def shape(sections):
    return [(s.title, s.level, s.line_num, s.end_line) for s in sections]


def test_markdown_sections_nest_and_code_is_no_heading(over):
    sections = over({"a.md": MARKDOWN}).outline()
    assert shape(sections) == [
        ("Guide", 1, 1, 15),
        ("Set-up", 2, 5, 11),
        ("Use", 2, 12, 15),
        ("Index", 1, 16, 16),
    ]
    assert [section.count("kite") for section in sections[:2]] == [3, 2]
    assert sections[1].count("red kite") == 1
    assert sections[3].text == "# Index"


@pytest.mark.parametrize("gap", ["\n", "\nA word to the reader.\n\n"])
def test_a_table_of_contents_is_no_chapter(over, gap):
    chapters = [s for s in over(BOOK.replace("Sun\n\nCHAPTER", f"Sun\n{gap}CHAPTER")).outline() if s.number]
    assert [(s.title, s.number) for s in chapters] == [("CHAPTER I. Rain", 1), ("CHAPTER II. Sun", 2)]


def test_numbered_headings_are_told_from_lists_and_figures(over):
    assert shape(over(RULES).outline()) == [
        ("1. Scope", 1, 4, 10),
        ("2. Duties", 1, 11, 14),
        ("2.1 Of the cook", 2, 12, 14),
    ]


@pytest.mark.parametrize(
    "heading", ["Kapitel {}: Der Hund im Moor", "CHAPITRE {}", "Capítulo {}", "Глава {}"]
)
def test_chapters_are_found_in_other_languages(over, heading):
    text = "".join(f"{heading.format(n)}\n\nund so weiter.\n\n" for n in (1, 2, 3))
    assert [section.number for section in over(text).outline()] == [1, 2, 3]


@pytest.mark.parametrize("line", ["Chapitre 3 étudie les effets de la", "Глава 2 описывает методы"])
def test_a_sentence_about_a_chapter_is_no_heading(over, line):
    sections = over(f"Chapter 1\n\n{line}\npluie.\n\nChapter 2\n\nfin.\n").outline()
    assert [section.title for section in sections] == ["Chapter 1", "Chapter 2"]


def test_chapters_that_start_again_in_each_part_are_all_kept(over):
    text = "".join(
        f"PART {p}\n\nChapter 1\n\nsome text.\n\nChapter 2\n\nmore text.\n\n" for p in ("ONE", "TWO")
    )
    assert [(s.level, s.number) for s in over(text).outline()] == [
        (1, 1),
        (2, 1),
        (2, 2),
        (1, 2),
        (2, 1),
        (2, 2),
    ]


def test_comments_in_code_are_no_headings(over):
    with pytest.warns(ToolWarning, match="No headings"):
        assert over({"a.py": "# Set things up\nx = 1\n"}).outline() == []


@pytest.mark.parametrize(
    ("title", "number"),
    [
        ("Chapter XIV", 14),
        ("Chapter Twenty-One: Home", 21),
        ("2.10 Keys", "2.10"),
        ("Appendix C", "C"),
        ("Keys", None),
    ],
)
def test_a_headings_number(title, number):
    assert heading_number(title) == number


def test_fences_pair_by_their_kind_and_front_matter_is_no_heading(over):
    text = "---\na: b\n---\n# One\n1. ```sh\n   # no\n   ```\n# C#\n````\n```\n# no\n~~~\n````\n# End #\n"
    assert [section.title for section in over({"a.md": text}).outline()] == ["One", "C#", "End"]
