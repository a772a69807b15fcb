"""The sections of each source, from its headings or, in source code, its definitions."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import Found, clip
from rlm_tools.results.tool_use import Recorder, ToolUse
from rlm_tools.text.definitions import MAX_PARSED_BYTES, definitions, language_of, load_parser
from rlm_tools.text.headings import find_headings, heading_number
from rlm_tools.text.phrases import count_phrase


class Section(Found):
    """A heading and all below it, subsections included. In source code, a class or a function."""

    _fields = ("title", "level", "kind", "number", "line_num", "end_line", "source", "source_line", "text")
    kind = "heading"
    _outer: "Section | None" = None

    def __init__(
        self, corpus: Corpus, record: Recorder, title: str, level: int, line_num: int, end_line: int
    ):
        self._corpus = corpus
        self._record = record
        self.title = title
        self.level = level
        self.line_num = line_num
        self.end_line = end_line
        self.source, self.source_line, *_ = corpus.place(line_num)

    @property
    def number(self) -> int | str | None:
        return heading_number(self.title) if self.kind == "heading" else None

    @property
    def line_nums(self) -> range:
        return range(self.line_num, self.end_line + 1)

    @property
    def text(self) -> str:
        self._record(ToolUse.of("outline", f'read the section "{self.title}"', self.line_nums))
        return "\n".join(self._corpus.lines(self.line_num, self.end_line))

    def count(self, phrase: str, whole_words: bool = False) -> int:
        """Occurrences of a phrase in this section, as `count` finds them."""
        total, lines = count_phrase(self._corpus, phrase, [self.line_nums], whole_words)
        self._record(ToolUse.of("count", f'occurrences of "{phrase}" in "{self.title}"', lines, total))
        return total

    def __str__(self) -> str:
        return self.title

    def __repr__(self) -> str:
        kind = "" if self.kind == "heading" else f"{self.kind} "
        place = self._corpus.label(self.line_num, self.end_line)
        return f"Section({kind}{clip(self.title)!r}, level={self.level}, {place})"


class Outline:
    """Finds a source's sections when they are first asked for."""

    def __init__(self, corpus: Corpus, record: Recorder) -> None:
        self._corpus = corpus
        self._record = record
        self._known: dict[int, list[Section]] = {}
        load_parser(corpus)

    @cached_property
    def all(self) -> list[Section]:
        return [section for index in range(len(self._corpus.sources)) for section in self.of(index)]

    def of(self, source: int) -> list[Section]:
        if source not in self._known:
            self._known[source] = list(self._sections(source))
        return self._known[source]

    def title_at(self, n: int) -> str | None:
        section = self.section_at(n)
        return section.title if section else None

    def section_at(self, n: int) -> Section | None:
        """The innermost section that holds line `n`."""
        sections = self.of(self._corpus.source_index(n))
        at = bisect_right(sections, n, key=lambda section: section.line_num)
        section = sections[at - 1] if at else None
        while section and section.end_line < n:
            section = section._outer
        return section

    def _sections(self, index: int) -> Iterator[Section]:
        source = self._corpus.sources[index]
        if not (language := language_of(source)):
            yield from self._under_headings(index)
        elif len(source.data) <= MAX_PARSED_BYTES:
            before = self._corpus.span(index)[0] - 1
            enclosing: list[Section] = []
            for name, kind, level, first, last in definitions(source, language):
                section = Section(self._corpus, self._record, name, level, before + first, before + last)
                del enclosing[level - 1 :]
                section.kind, section._outer = kind, enclosing[-1] if enclosing else None
                enclosing.append(section)
                yield section

    def _under_headings(self, source: int) -> Iterator[Section]:
        last = self._corpus.span(source)[1]
        unclosed: list[Section] = []
        for line_num, level, title in find_headings(self._corpus, source):
            while unclosed and unclosed[-1].level >= level:
                unclosed.pop().end_line = line_num - 1
            unclosed.append(Section(self._corpus, self._record, title, level, line_num, last))
            yield unclosed[-1]
