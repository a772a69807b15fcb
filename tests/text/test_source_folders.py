import pytest

from rlm.repl.briefing import briefing
from rlm_sandbox import Sandbox
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import LineOrigin, Source
from rlm_tools.results.tool_warnings import ToolAdvice
from rlm_tools.toolbox import tools_for

APP = '''import os

class Client:
    """Retry: twice."""

    @property
    def send(self):
        return retry(1)

    limit = 3

retry(2)
'''
FILES = {
    "README.md": "# About\nIt can retry.\n",
    "src/app.py": APP,
    "src/web/view.js": "// retry\n",
    "src/web/[id].js": "retry()\n",
    "tests/test_app.py": "retry(3)\n",
    "tests/src/data.txt": "retry\n",
}
# Each defines a class Box on line 2, with a function `open` on line 3, and then a function `shut`.
LANGUAGES = {
    "a.py": "\nclass Box:\n  async def open(self): pass\ndef shut(): pass\n",
    "a.js": "\nclass Box {\n  open() { xs.map(x => x) }\n}\nexport const shut = () => {}\n",
    "a.ts": "\nabstract class Box {\n  open(): void {}\n}\nfunction shut<T>(a: T) {}\n",
    "a.tsx": "\nclass Box {\n  open() { return <p/> }\n}\nconst shut = function () {}\n",
    "a.go": "package a\ntype Box struct{}\nfunc (b *Box) open() {}\nfunc shut() {}\n",
    "a.rs": "\nimpl Box {\n  pub fn open(&self) {}\n}\nfn shut() {}\n",
    "a.java": "@Deprecated\nclass Box {\n  void open() {}\n  int shut() { return 1; }\n}\n",
    "a.cs": "\nclass Box {\n  void open() {}\n  int shut() => 1;\n}\n",
    "a.c": "\nstruct Box { int a; };\nchar *open(struct Box *b) { return 0; }\nint shut(void) {}\n",
    "a.cpp": "\nclass Box {\n  int &open() { return a; }\n};\nvoid shut() {}\n",
    "a.rb": "\nclass Box\n  def open; end\n  def self.shut; end\nend\n",
    "a.php": "<?php\nclass Box {\n  function open() {}\n}\nfunction shut() {}\n",
    "a.kt": "\nclass Box {\n  fun open() {}\n}\nfun shut() {}\n",
    "a.swift": "\nstruct Box {\n  func open() {}\n}\nfunc shut() {}\n",
    "a.scala": "\nobject Box {\n  def open() = 1\n  def shut() = 2\n}\n",
}


def test_every_result_knows_and_prints_its_line_within_its_file(over):
    tools = over(FILES)
    hit = tools.grep(r"retry\(1")[0]
    assert (hit.line_num, hit.source_line, hit["source_line"]) == (10, 8, 8)
    assert repr(hit) == "src/app.py:8:         return retry(1)"
    assert "src/app.py:8: " in repr(tools.fuzzy_search("return retry(1)")[0])
    [passage] = tools.chunks(source="test_app.py")
    assert passage.source_line == 1 and repr(passage).startswith("[tests/test_app.py:1]")
    assert repr(tools.outline("app.py")[1]) == "Section(function 'send', level=2, src/app.py:7-8)"


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("*.py", "src/app.py tests/test_app.py"),
        ("src/", "src/app.py src/web/view.js src/web/[id].js"),
        ("./src", "src/app.py src/web/view.js src/web/[id].js"),
        ("src/*", "src/app.py"),
        ("src/**/*.{py,js}", "src/app.py src/web/view.js src/web/[id].js"),
        ("web/", "src/web/view.js src/web/[id].js"),
        ("[id].js", "src/web/[id].js"),
        ("app.py", "src/app.py"),
        (["*.txt", "README.md"], "README.md tests/src/data.txt"),
    ],
)
def test_a_source_may_be_a_glob_or_a_folder(over, source, names):
    tools = over(FILES)
    for found in (
        tools.grep("retry", source=source),
        tools.grep("absent", source=source, invert=True),
        tools.grep("retry", tools.grep("."), source=source),
        tools.search("retry", 50, source=source),
        tools.chunks(source=source),
    ):
        assert {each.source for each in found} == set(names.split())
    assert tools.count("retry", source=source) == len(tools.grep("retry", source=source))


def test_a_glob_that_matches_nothing_is_an_error_and_not_a_count_of_zero(over):
    with pytest.raises(ValueError, match="README"):
        over(FILES).grep("retry", source="*.rs")


def test_locate_line_takes_a_files_own_numbers(over):
    tools = over(FILES)
    assert tools.locate_line(3, source="src/app.py") == tools.locate_line("src/app.py:3") == "class Client:"
    assert tools.locate_line(-1, source="app.py") == tools.locate_line("app.py:12-99") == "retry(2)"
    assert tools.tool_uses[-1].lines == (14,)
    with pytest.raises(IndexError, match="1 to 12"):
        tools.locate_line(13, source="app.py")
    with pytest.raises(ValueError, match="2 files"):
        tools.locate_line(1, source="*.py")
    with pytest.warns(ToolAdvice, match="src/app.py:1"):
        tools.locate_line(3)


def test_a_converted_file_is_cited_and_read_by_its_own_lines():
    page = Source(
        "p.html", b"One\n\nTwo\n", "markdown", (LineOrigin(1, 40, step=0), LineOrigin(3, 75, step=0))
    )
    tools = tools_for(Corpus([Source("a.txt", b"x\n"), page]))
    assert repr(tools["grep"]("Two")[0]) == "p.html:75 (line_num 4): Two"
    assert tools["locate_line"]("p.html:75") == "Two"


def test_lines_of_context_stay_within_the_file_and_are_no_hits(over):
    hits = over(FILES).grep(r"retry\(2", context=2)
    assert len(hits) == 1 and hits[0].context == "    limit = 3\n\nretry(2)"
    assert repr(hits) == "1 hit\nsrc/app.py:10-     limit = 3\nsrc/app.py:11- \nsrc/app.py:12: retry(2)"


def test_a_hit_names_the_definition_that_holds_it(over):
    hits = over(FILES).grep("retry|limit", source="app.py")
    assert [hit.section for hit in hits] == ["Client", "send", "Client", None]


def test_the_outline_of_each_language_is_found_behind_the_walls():
    files = LANGUAGES | {"a.sh": "\nopen() { :; }\n"}
    with Sandbox(Corpus([Source(name, text.encode()) for name, text in files.items()])) as sandbox:
        cell = sandbox.run(
            "FINAL({n: [(s.kind, s.title, s.source_line) for s in outline(n)] for n in documents})"
        )
    assert cell.error is None and cell.value.pop("a.sh") == [["function", "open", 2]]
    for name, (box, first, second) in cell.value.items():
        assert (box, first, second[:2]) == (
            ["class", "Box", 2],
            ["function", "open", 3],
            ["function", "shut"],
        ), name


def test_the_briefing_shows_a_tree_and_places_within_files(over):
    text = briefing(over(FILES).corpus, "Where is the limit?", 4000)
    assert "src/ (3 files)\n  app.py (12 lines)\n  web/ (2 files)\n    [id].js (1 line)\n" in text
    assert "src/app.py:10: limit = 3" in text and "src/app.py:7: send" in text


def test_among_many_files_the_briefing_outlines_those_that_bear_on_the_question(over):
    large = {f"lib/{n}.py": "def other(): pass\n" * 99 for n in range(9)}
    assert "src/app.py:7: send" in briefing(over(large | FILES).corpus, "Where is the limit?", 4000)
