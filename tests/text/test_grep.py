import copy
import json
import re
from random import Random

import pytest

from rlm_tools.documents import corpus as corpus_module
from rlm_tools.results.tool_use import ToolUse
from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.toolbox import tool_docs

FILES = {
    "notes.md": "# Pumps\nCafé pump 7 failed\npump 9 ran\n# Fans\nfan 2 FAILED twice, failed again",
    "app.log": "[warn] pump 7 costs $4\n[warn] pump 7 costs $4\n",
}


@pytest.fixture
def tools(over):
    return over(FILES)


def test_a_hit_has_its_fields_by_name_and_by_key(tools):
    first, second = tools.grep(r"(\d) failed")
    assert dict(first) == {
        "match": "7 failed",
        "line": "Café pump 7 failed",
        "line_num": 2,
        "index": tools.corpus.text.index("7 failed"),
        "groups": ("7",),
        "source": "notes.md",
        "source_line": 2,
        "section": "Pumps",
    }
    assert (second.match, second.group(1), second.section) == ("2 FAILED", "2", "Fans")
    assert tools.tool_uses == [ToolUse("grep", r'lines matching "(\d) failed"', (2, 5), 2)]


def test_a_hit_serves_as_a_string_but_equal_lines_stay_apart(tools):
    hits = tools.grep("costs")
    assert re.findall(r"\d", hits[0]) == ["7", "4"]
    assert json.dumps(hits[0]) == json.dumps(hits[0].line)
    assert len({*hits, *tools.grep("warn")}) == 2
    assert copy.deepcopy(hits[0]).line_num == 6


def test_hits_can_be_searched_again(tools):
    pumps = tools.grep(r"pump \d")
    assert tools.grep("failed", within=pumps).line_nums == [2]
    assert tools.tool_uses[-1].narrows
    assert tools.grep("failed", list(pumps), invert=True).line_nums == [3, 6, 7]
    assert tools.grep("7", source="app.log").line_nums == [6, 7]
    assert tools.grep("failed", tools.outline()[1]).line_nums == [5]
    assert tools.grep("FAILED", ignore_case=False).line_nums == [5]


def test_the_count_is_true_though_printing_and_evidence_are_short(over):
    tools = over("tick\n" * 5000)
    hits = tools.grep("tick")
    assert (len(hits), hits[-1].line_num, hits[10:12].line_nums) == (5000, 5000, [11, 12])
    assert repr(hits).startswith("5000 hits\nline 1: tick")
    assert repr(hits).endswith("and 4980 more")
    assert (len(tools.tool_uses[0].lines), tools.tool_uses[0].total) == (200, 5000)


def test_a_long_line_prints_clipped_around_the_match(over):
    line = "x" * 50_000 + " needle " + "y" * 50_000
    hits = over(line).grep("needle")
    for shown in (repr(hits), str(hits[0]), repr(list(hits))):
        assert "x needle y" in shown
        assert len(shown) < 400
    assert hits[0].line == f"{hits[0]}" == line


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t.grep("failed", t.corpus.text),
        lambda t: t.grep(t.corpus.text, "failed"),
        lambda t: t.grep("failed", FILES["notes.md"]),
        lambda t: t.grep("failed", "notes.md"),
        lambda t: t.grep("failed", file="notes"),
        lambda t: t.grep("failed", flags=re.IGNORECASE),
        lambda t: t.grep(re.compile("failed")),
        lambda t: t.grep(["café", "twice"]),
        lambda t: t.grep("\bfailed\b"),
    ],
)
def test_usual_slips_in_a_call_are_understood(tools, call):
    assert call(tools).line_nums == [2, 5]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda t: t.grep("pump", colour=True), r"Write grep\(pattern, within=None"),
        (lambda t: t.grep("pump", "some other text"), "re.findall"),
        (lambda t: t.grep("pump").line, r"hits\[0\].line"),
        (lambda t: t.grep("pump")[0].number, ".line_num"),
        (lambda t: t.grep("pump")[9], "grep found 5"),
        (lambda t: t.count(["pump", "fan"]), r"len\(\)"),
        (lambda t: t.locate_line(99), "1 to 7"),
    ],
)
def test_a_wrong_call_is_told_what_to_write(tools, call, advice):
    with pytest.raises(Exception, match=advice):
        call(tools)


@pytest.mark.parametrize(
    ("pattern", "found", "note"),
    [
        ("failing|pumb", 0, "Nearest terms in the text: failed"),
        ("costs $4", 0, "2 lines with that text, add literal=True"),
        ("[warn]", 6, "2 lines with that text, add literal=True"),
        ("[warn", 2, "looked for as plain text"),
        ("failed pump", 0, "runs over a line end"),
    ],
)
def test_a_doubtful_pattern_gets_a_note(tools, pattern, found, note):
    with pytest.warns(ToolWarning, match=note):
        assert len(tools.grep(pattern)) == found


def test_count_ignores_case_wraps_and_the_shape_of_quotes(over):
    tools = over({"a": "The Old\n  Mill’s wheel; old mill's door, old millstone. old", "b": "mill"})
    assert tools.count("old mill") == 3
    assert tools.tool_uses[0].lines == (1, 2)
    assert tools.count("old mill's") == tools.count("old mill", whole_words=True) == 2
    with pytest.warns(ToolWarning, match="wheel"):
        assert tools.count("wheels") == 0


@pytest.mark.parametrize("phrase", ["a", "a a", "a b a", "b a"])
def test_count_is_the_same_wherever_blocks_end(over, monkeypatch, phrase):
    monkeypatch.setattr(corpus_module, "BLOCK_BYTES", 3)
    text = "".join(Random(0).choices(["a ", "a\n", "b ", "b\n", "\n", "a"], k=3000))
    assert over(text).count(phrase) == " ".join(text.split()).count(phrase)


def test_lines_by_number(tools):
    assert tools.locate_line(3) == "pump 9 ran"
    assert tools.locate_line(-2, "2") == "# Pumps\nCafé pump 7 failed"
    assert tools.locate_line(-1) == tools.locate_line(7, 100) == "[warn] pump 7 costs $4"


def test_text_stats(tools):
    stats = tools.text_stats()
    assert (stats["length"], stats["line_count"]) == (len(tools.corpus.text), 7)
    assert stats["files"] == {"notes.md": 5, "app.log": 2}


def test_each_tool_is_described_from_its_code():
    docs = {doc.name: doc for doc in tool_docs()}
    assert docs["fuzzy_search"].signature == "(query: str, limit: int = 10) -> list[FuzzyHit]"
    assert all(doc.doc for doc in docs.values())
