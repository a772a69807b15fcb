"""Running text as tables, so that it can be filtered, grouped and summed like any other."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby, islice
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.entries import tidy
from rlm_tools.results.tool_use import Recorder
from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.tables.column_types.inference import read_column
from rlm_tools.tables.columns import Column, ColumnFormat
from rlm_tools.tables.store import MemoryStore, TableInfo
from rlm_tools.tables.table import Table
from rlm_tools.text.arguments import as_pattern, text_argument
from rlm_tools.text.divisions import Divisions, main_divisions
from rlm_tools.text.headings import division_name, is_release
from rlm_tools.text.outline import Outline, Section
from rlm_tools.text.phrases import phrase_starts
from rlm_tools.text.scan import matching_lines
from rlm_tools.text.sentences import WrappedLines
from rlm_tools.values.dates import find_dates
from rlm_tools.values.deferred import deferred_pattern

_TITLE = deferred_pattern(r"#+ [^\n]*\n(?!\s*#)|[^\n]+\n={3,} *\n")
_BLANK_OR_RULE = deferred_pattern(r"\s*(?:[-=*_]{3,}\s*)?")
# How many lines to either side are searched for a sentence's ends: at first, and if that was too few.
_SENTENCE_REACH = (8, 200)
_DATE_LINE_CHARS = 80


class TextTables:
    def __init__(self, corpus: Corpus, record: Recorder, outline: Outline | None = None) -> None:
        self._corpus, self._record, self._outline = corpus, record, outline or Outline(corpus, record)

    def functions(self) -> dict[str, Callable[..., Any]]:
        tools = (self.sentences, self.occurrences, self.headings, self.text_lines)
        return {tool.__name__: tool for tool in tools}

    def sentences(self, pattern: str, limit: int | None = None, places: bool = False) -> Table:
        """A table of the sentences that match, unwrapped, in the column `text`. Add `.extract(regex)`.

        With `places`, it also has each one's `file` and `section`.
        """
        compiled = as_pattern(pattern, ignore_case=True, literal=False)
        lines: Iterable[int] = matching_lines(self._corpus, compiled, limit=limit)
        if re.fullmatch(r"\w+(?: \w+)+", compiled.pattern):  # A plain phrase may wrap.
            everything = [range(1, self._corpus.line_count + 1)]
            lines = sorted({*lines, *phrase_starts(self._corpus, compiled.pattern, everything, True)})
        found = self._sentences_on(lines)
        records = ((n, {"text": text}) for n, text in found if compiled.search(text))
        if not places:
            return self._table("sentences", ["text"], islice(records, limit))
        placed = ((n, fields | self._place(n)) for n, fields in records)
        return self._table("sentences", ["text", "file", "section"], islice(placed, limit))

    def text_lines(self, paragraphs: bool = False) -> Table:
        """A table of the lines, or the paragraphs, in the column `text`. Blanks and a title are left out."""
        lines = list(self._corpus.numbered(1, self._corpus.line_count))
        del lines[: title_height([line for _, line in lines[:3]])]
        blocks = [list(block) for is_text, block in groupby(lines, lambda each: _is_text(each[1])) if is_text]
        items = blocks if paragraphs else [[line] for block in blocks for line in block]
        records = ((item[0][0], {"text": " ".join(line for _, line in item)}) for item in items)
        return self._table("lines", ["text"], records)

    def occurrences(self, phrase: str | list[str], main: bool = False) -> Table:
        """A table of each use of a `phrase`, or of several, with its `section`, `number` and `file`.

        With `main`, a section is a whole chapter, release or the like. Releases run from the oldest.
        """
        starts = self._phrase_starts(phrase if isinstance(phrase, list) else [phrase])
        sections = sorted(chain(*self._divisions), key=_start) if main else self._numbered_sections()
        numbers, titles = _section_numbers(sections), self._distinct_titles(sections, main)
        records = []
        for n, found in sorted(starts, reverse=main and self._is_latest_first()):
            fields = {"file": self._corpus.source_at(n).name, "phrase": found}
            at = bisect_right(sections, n, key=_start)
            if at and n <= (section := sections[at - 1]).end_line:
                number = numbers.get(section.line_num)
                fields |= {"section": titles[section.line_num], "number": str(number or "")}
            records.append((n, fields))
        return self._table("occurrences", ["section", "number", "file", "phrase"], records)

    def headings(self, main: bool = False) -> Table:
        """A table of the headings: `heading`, and the `date` that it names, if any.

        With `main`, only those of the chapters, releases or the like.
        """
        records = []
        for section in self._divisions.counted if main else self._outline.all:
            title, dated = self._named_sections[section.line_num]
            records.append((section.line_num, {"heading": title, "date": dated}))
        return self._table("headings", ["heading", "date"], records)

    def _numbered_sections(self) -> list[Section]:
        """All sections, if none has a number, or only a stray one such as "24 hour line"."""
        every = self._outline.all
        numbered = [each for each in every if each.number is not None]
        is_stray = len(numbered) == 1 and len(every) > 2 and numbered[0].number != 1
        return every if not numbered or (is_stray and not division_name(numbered[0].title)) else numbered

    def _distinct_titles(self, sections: list[Section], main: bool) -> dict[int, str]:
        """By line. Where each part of a book has a "Chapter I", the part's title goes before it."""
        titles = {each.line_num: each.title for each in sections}
        if main:
            titles = {n: self._named_sections[n][0] for n in titles}
        uses = Counter(titles.values())
        around: list[Section] = []
        for section in self._outline.all:
            n = section.line_num
            while around and around[-1].end_line < n:
                around.pop()
            if around and section.number is not None and n in titles and uses[titles[n]] > 1:
                titles[n] = f"{around[-1].title}, {titles[n]}"
            around.append(section)
        return titles

    def _phrase_starts(self, phrases: list[str]) -> list[tuple[int, str]]:
        everything = [range(1, self._corpus.line_count + 1)]
        starts = []
        for phrase in phrases:
            text = text_argument(phrase, 'occurrences("a name")')
            if not (lines := list(phrase_starts(self._corpus, text, everything, True))):
                warn(f"{text!r} does not occur as a whole word or phrase")
            starts += [(n, text) for n in lines]
        return starts

    def _is_latest_first(self) -> bool:
        """Whether the text is a changelog that begins with its latest release."""
        parts = self._divisions.counted
        versions = [re.findall(r"\d+", str(each.number)) for each in parts if is_release(each.title)]
        return 2 * len(versions) > len(parts) and [*map(int, versions[0])] > [*map(int, versions[-1])]

    @cached_property
    def _divisions(self) -> Divisions:
        count = len(self._corpus.sources)
        found = [main_divisions(self._outline.of(index), count > 1) for index in range(count)]
        counted = [section for each in found for section in each.counted]
        return Divisions(counted, [section for each in found for section in each.beside])

    @cached_property
    def _named_sections(self) -> dict[int, tuple[str, str]]:
        """By line, each one's title and its date. The date stays in a title such as "Meeting of 3 May"."""
        parts = {section.line_num: self._title_and_date(section) for section in self._outline.all}
        uses = Counter(title for title, _ in parts.values())
        for section in self._outline.all:
            title, dated = parts[section.line_num]
            if dated and uses[title] > 1 and section.number is None:
                parts[section.line_num] = section.title, dated
        return parts

    def _title_and_date(self, section: Section) -> tuple[str, str]:
        title = re.sub(r"^\[([^\]]+)\](?:\(\S+\))?", r"\1", section.title)
        if dates := find_dates(title):
            dated = title[dates[0].start : dates[0].end]
            rest = re.sub(r"(?:[-–—] )?(?:\(\0\)|\[\0\]|\0) ?", "", title.replace(dated, "\0"))
            return rest.strip(" -–—:,"), dated
        for n in section.line_nums[1:4]:
            if self._outline.section_at(n) is not section:
                break
            # Alone, or after a label of a word or two.
            text = self._corpus.line(n)[:_DATE_LINE_CHARS].strip(" *_().")
            dates = [each for each in find_dates(text) if each.end == len(text)]
            if dates and len(re.findall(r"[^\W_]+", text[: dates[0].start])) <= 2:
                return title, text[dates[0].start :]
        return title, ""

    def _place(self, n: int) -> dict[str, str]:
        return {"file": self._corpus.source_at(n).name, "section": self._outline.title_at(n) or ""}

    def _table(self, name: str, columns: list[str], records: Iterable[tuple[int, dict[str, str]]]) -> Table:
        rows = list(records)
        cells = {key: [tidy(fields.get(key, "")).strip() for _, fields in rows] for key in columns}
        typed = {key: _typed(key, each) for key, each in cells.items()}
        return Table(
            MemoryStore(TableInfo(name), typed, [n for n, _ in rows]), self._record, corpus=self._corpus
        )

    def _sentences_on(self, line_nums: Iterable[int]) -> Iterator[tuple[int, str]]:
        """Each sentence that touches one of the lines, once, with the line on which it starts."""
        done = 0
        for n in line_nums:
            if n <= done:
                continue
            first, last = self._corpus.span(self._corpus.source_index(n))
            for reach in _SENTENCE_REACH:
                low, high = max(first, n - reach), min(last, n + reach)
                wrapped = WrappedLines(self._corpus.lines(low, high))
                run = wrapped.run_around(n - low)
                if len(run) <= reach:
                    break
            run, done = range(max(run.start, done + 1 - low), run.stop), low + run[-1]
            yield from ((low + at, text) for at, text in wrapped.sentences(run))


def title_height(top: Sequence[str]) -> int:
    """How many of a text's first lines are its marked title."""
    return title[0].count("\n") if (title := _TITLE.match("\n".join(top[:3]))) else 0


def _typed(name: str, cells: list[str]) -> Column:
    """Titles stay text. So do section numbers such as 1.10, which would become 1.1."""
    has_versions = name == "number" and any(re.search(r"\.\d*0$", each) for each in cells)
    if name in ("heading", "section") or has_versions:
        return Column("text", [cell or None for cell in cells], cells)
    return read_column(name, cells, ColumnFormat())


def _start(section: Section) -> int:
    return section.line_num


def _is_text(line: str) -> bool:
    return not _BLANK_OR_RULE.fullmatch(line)


def _section_numbers(sections: list[Section]) -> dict[int, int | str | None]:
    """Each section's number, by its line. If both books and chapters have one, only the commoner kind."""
    kinds = Counter(division_name(section.title) for section in sections)
    usual = max(kinds, key=kinds.__getitem__, default="")
    numbers = {each.line_num: each.number for each in sections if division_name(each.title) == usual}
    uses = Counter(filter(None, numbers.values()))
    if repeated := [number for number, count in uses.items() if count > 1]:
        warn(f"{uses[repeated[0]]} sections have the same number, {repeated[0]}")
        advise('"section" or "file" tells them apart')
    return numbers
