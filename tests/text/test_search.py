from random import Random

import pytest

from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.text import fuzzy, ranking
from rlm_tools.text.tokens import count_tokens
from rlm_tools.text.words import content_stems, words

FILLER = ["The crew met at the dock.", "A boat left in the rain.", "Dr. Lee checked each boat twice."]
NEEDLE = "Boat 4,417 was repaired by Ines Tamm."


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Large corpora are searched in another way, which must find the same."""
    if request.param == "large":
        monkeypatch.setattr(ranking, "WHOLE_INDEX_BYTES", 0)
        monkeypatch.setattr(fuzzy, "EVERY_LINE_BYTES", 0)


def prose(sentences=4000):
    lines = Random(0).choices(FILLER, k=sentences)
    lines.insert(sentences * 3 // 4, NEEDLE)
    return "\n".join(lines)


@pytest.mark.parametrize("query", ["Who repairs boats?", "the crew of boat 4417"])
def test_search_puts_rare_terms_and_numbers_first(over, any_size, query):
    tools = over(prose())
    best = tools.search(query)[0]
    assert NEEDLE in best
    assert best.text == tools.locate_line(best.line_num, best.end_line)
    assert best.line_num in tools.tool_uses[0].lines


def test_search_prefers_the_form_that_was_asked_for(over):
    tools = over({"a": "The engine is wide.", "b": "The engineer is wide."})
    assert [passage.source for passage in tools.search("engineer")] == ["b", "a"]
    assert [passage.source for passage in tools.search("engineer", source="a")] == ["a"]


def test_search_names_the_terms_that_the_text_lacks(over, any_size):
    with pytest.warns(ToolWarning, match=r"Not in the text: repiared\..*repaired"):
        assert over(prose(20)).search("repiared") == []


@pytest.mark.parametrize(
    ("name", "top", "header", "row"),
    [
        ("t.md", "# Stock\n\n| part | left |\n| --- | --- |\n", "| part | left |", "| bolt {} | 5 |\n"),
        ("t.csv", "Stock,\n\npart,left\n", "part,left", "bolt {},5\n"),
    ],
)
def test_a_row_comes_with_its_header(over, any_size, name, top, header, row):
    best = over({name: top + "".join(map(row.format, range(3000)))}).search("bolt 2900")[0]
    assert best.startswith(header + "\n")
    assert row.format(2900).strip() in best.splitlines()


def test_chunks_keep_all_text_and_whole_sentences(over):
    text = prose(300).replace("\n", " ")
    chunks = over(text).chunks(200)
    assert " ".join(chunks) == text
    assert all(100 < len(chunk) <= 200 for chunk in chunks[:-1])
    assert all(chunk.endswith(".") and not chunk.endswith("Dr.") for chunk in chunks)


def test_chunks_stay_within_a_file_and_cut_what_has_no_boundary(over):
    chunks = over({"a": "x" * 120, "b": "\n\nshort"}).chunks(chunk_size=50)
    assert [(c.source, c.line_num, len(c)) for c in chunks] == [
        ("a", 1, 50),
        ("a", 1, 50),
        ("a", 1, 20),
        ("b", 4, 5),
    ]


@pytest.mark.parametrize("query", ["was repiared by Innes", "Tamm Ines repaired", "REPAIERD"])
def test_fuzzy_search_ranks_no_tiny_line_above_the_true_match(over, any_size, query):
    hits = over("a\nwas\nby\n\nre\n" + prose()).fuzzy_search(query, 3)
    assert hits[0].line == NEEDLE
    assert 100 > hits[0].score > 80
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_fuzzy_search_shows_the_likest_part_of_a_long_line(over):
    [hit] = over("x " * 5000 + NEEDLE + " y" * 5000).fuzzy_search("ines tamm")
    assert (hit.score, hit.match) == (100, "Ines Tamm")
    assert NEEDLE in repr(hit)
    assert len(repr(hit)) < 400


def test_words_and_stems():
    assert words("MAX_SIZE2 is 1,200.5 or 3,4") == ["max", "size", "2", "is", "1,200.5", "or", "3", "4"]
    assert content_stems("the cafés were failing") == content_stems("A cafe failed")


def test_a_long_text_is_estimated_like_its_parts():
    text = prose(100)
    assert len(text) / 6 < count_tokens(text) < len(text) / 3
    assert count_tokens(text * 100) == pytest.approx(count_tokens(text) * 100, rel=0.05)
