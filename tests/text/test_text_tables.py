import textwrap
from datetime import date

import pytest

from rlm_tools.results.tool_warnings import ToolWarning

PROSE = "Ada came home, and then\nAda slept.\n\n" + "Nothing more happened.\n" * 8


def book(*headings):
    return "".join(f"{heading}\n\n{PROSE}\n" for heading in headings)


def titles(tools):
    return [section.title for section in tools.outline()]


def test_sentences_are_unwrapped_and_keep_their_lines(over):
    text = "It rained. Dr. Roe of the northern office was paid a fee of\n$1,200 in May. No fee is due.\n"
    tools = over("Minutes\n\n" + text)
    found = tools.sentences("fee")
    assert [(row.line_num, row["text"]) for row in found] == [
        (3, "Dr. Roe of the northern office was paid a fee of $1,200 in May."),
        (4, "No fee is due."),
    ]
    assert found.extract(r"fee of (?P<fee>\S+)").sum("fee") == 1200
    assert len(tools.sentences("fee", limit=1)) == 1


def test_occurrences_are_whole_words_with_their_sections(over):
    tools = over("Chapter 1\n\nAda, _Ada_, Adam and ada_id.\n\nChapter 2\n\nOnly ADA.\n")
    uses = tools.occurrences("ada")
    assert [(row.line_num, row["number"]) for row in uses] == [(3, 1), (3, 1), (7, 2)]
    assert uses.group("section")[0]["key"] == "Chapter 1"


def test_a_letter_does_not_share_a_chapters_number(over):
    uses = over(book("Letter 1", "Chapter 1", "Chapter 2")).occurrences("Ada")
    assert uses["number"] == [None, None, 1, 1, 2, 2]


def test_numbers_that_start_again_are_reported(over):
    with pytest.warns(ToolWarning, match="same"):
        over(book("Part I", "Chapter 1", "Chapter 2", "Part II", "Chapter 1")).occurrences("Ada")


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("a.md", "## [{}] - {}"),
        ("a.md", "## [{}](https://example.org/compare) ({})"),
        ("a.rst", "{}\n------\n\nReleased {}"),
        ("NEWS", "{} ({})"),
    ],
)
def test_headings_of_a_changelog(over, name, heading):
    releases = [("1.10.0", date(2023, 3, 5)), ("1.9.0", date(2022, 2, 1)), ("1.8.2", date(2021, 1, 9))]
    tools = over({name: "".join(heading.format(*each) + "\n\n- A change.\n\n" for each in releases)})
    assert [(row["heading"], row["date"]) for row in tools.headings()] == releases
    assert [section.number for section in tools.outline()] == [version for version, _ in releases]


def test_a_phrase_may_wrap_after_its_hyphen(over):
    assert over("the market-\nplace, and a market-place\n").count("market-place") == 2


@pytest.mark.parametrize(
    ("heading", "number"),
    [
        ("STAVE II: A GHOST", 2),
        ("Book the Third--A Storm", 3),
        ("CHAPTER THIRTY-ONE", 31),
        ("CHAPTER 4. A sailor kills a whale.", 4),
        ("          IX", 9),
        ("Epilogue", None),
    ],
)
def test_headings_of_books(over, heading, number):
    assert [(each.title, each.number) for each in over(book(heading)).outline()] == [
        (heading.strip(), number)
    ]


def test_contents_with_summaries_are_no_sections(over):
    contents = "Contents\n\nCHAPTER I.\nA start.—A walk, and\nmore.\n\nCHAPTER II.\nAn end, at last.\n\n"
    sections = over(contents + book("CHAPTER I.", "CHAPTER II.")).outline()
    assert [section.count("Ada") for section in sections] == [2, 2]


def test_the_licence_after_a_book_is_not_in_its_last_chapter(over):
    start, end = (f"*** {mark} OF THE PROJECT GUTENBERG EBOOK A TALE ***" for mark in ("START", "END"))
    tools = over(book(start, "Chapter 1", end, "Section 1. General Terms"))
    assert titles(tools) == ["Chapter 1", end.strip("* ")]
    assert tools.outline()[0].count("Ada") == 2


def test_the_items_of_a_filing_hold_its_other_headings(over):
    headings = (
        "## PART I",
        "## Item 1. Trade",
        "## Goods",
        "## Item 1A. Risks",
        "Item 2. Land",
        "## Item 3. Suits",
    )
    sections = over({"a.md": book(*headings)}).outline()
    assert [(each.level, each.count("Ada")) for each in sections] == [(1, 12), (2, 4), (5, 2), *[(2, 2)] * 3]


@pytest.mark.parametrize("width", [40, 60, 72, 100])
def test_no_sentence_is_cut_wherever_a_long_paragraph_wraps(over, width):
    paid = [f"Ada Berg paid ${n}00 for the Lisbon Trip." for n in range(1, 30)]
    text = textwrap.fill(" It rained for most of that day. ".join(paid), width)
    assert over(text).sentences("Lisbon")["text"] == paid


def test_a_phrase_that_never_occurs_is_reported(over):
    with pytest.warns(ToolWarning, match="'Eve' does not occur"):
        assert len(over(PROSE).occurrences("Eve")) == 0


def test_a_meeting_keeps_the_date_that_tells_it_from_the_others(over):
    titles = ["Meeting of 3 May 2020", "Meeting of 9 June 2020"]
    tools = over({"a.md": "".join(f"## {title}\n\n### Money\n\nAda paid.\n\n" for title in titles)})
    assert tools.headings(main=True)["heading"] == tools.occurrences("Ada", main=True)["section"] == titles


def test_a_date_alone_below_a_heading_is_its_date(over):
    tools = over({"a.md": "## 1.1\n\n_March 1, 2021_\n\n## 1.0\n\n- It was planned since 2019-01-01\n"})
    assert tools.headings()["date"] == [date(2021, 3, 1), None]


def test_chapters_of_different_parts_are_told_apart(over):
    text = book("# Part One", "## Chapter 1", "## Chapter 2", "# Part Two", "## Chapter 1", "## Chapter 2")
    sections = over({"a.md": text}).occurrences("slept")["section"]
    assert [each for each in sections if "Chapter 1" in each] == [
        "Part One, Chapter 1",
        "Part Two, Chapter 1",
    ]


def test_a_numbered_heading_does_not_hide_the_others(over):
    sections = over({"a.md": book("## Leave", "## Pay", "## 24 hour line")}).occurrences("slept")["section"]
    assert sections == ["Leave", "Pay", "24 hour line"]


def test_a_sentence_is_found_by_a_phrase_that_wraps(over):
    text = (
        "Late in the evening, when the tide had turned, they asked the old\ncaptain to take the boat out.\n"
    )
    assert len(over(text).sentences("old captain")) == 1


def test_a_files_name_is_no_tail_of_another(over):
    tools = over({"src/mongodb.py": "a = 1\n", "src/main.py": "a = 2\n"})
    assert [hit.text for hit in tools.grep("a", source="./src/main.py")] == ["a = 2"]
    with pytest.raises(ValueError, match="does not name one file"):
        tools.grep("a", source="db.py")


def test_a_search_within_entries_takes_in_their_stack_traces(over):
    entry = "2025-03-03 08:48:33 {} failed\nTraceback (most recent call last):\nKeyError: x\n"
    tools = over({"a.log": entry.format("ERROR") + entry.format("INFO")})
    assert [hit.line_num for hit in tools.grep("KeyError", within=tools.table().where("level", "error"))] == [
        3
    ]


def test_a_name_from_the_current_folder_is_that_file(over):
    tools = over({"a.py": "x = 1\n", "src/a.py": "x = 2\n", "AnnualReport.txt": "x = 3\n"})
    assert [tools.grep("x", source=name)[0].text for name in ("./a.py", "report.txt")] == ["x = 1", "x = 3"]
