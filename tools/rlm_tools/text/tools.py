"""The tools that find and read text. A docstring here is what the model is told about its tool."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, filterfalse
from typing import Any

import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import clip, listing
from rlm_tools.results.tool_use import Recorder, ToolUse
from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.tables.vectors import even_sample
from rlm_tools.text import tokens
from rlm_tools.text.arguments import as_lines, as_pattern, as_whole, forgiving, text_argument, text_last
from rlm_tools.text.definitions import MAX_PARSED_BYTES, language_of
from rlm_tools.text.fuzzy import best_lines
from rlm_tools.text.hits import FuzzyHit, Hits
from rlm_tools.text.nearest import Vocabulary
from rlm_tools.text.outline import Outline, Section
from rlm_tools.text.passages import Passage, passages
from rlm_tools.text.phrases import count_phrase, count_wrapped
from rlm_tools.text.ranking import Ranker
from rlm_tools.text.scan import lines_one_by_one, matching_lines

_SAMPLED_LINES = 5
_LISTED_FILES = 20
_WRAP_CHECK_BYTES = 3_000_000
_BRACKETED_WORD = re.compile(r"(?<!\\)\[[A-Za-z]{3,}\]")
_PLACE = re.compile(r"(.+):(\d+)(?:-(\d+))?")
_SPECIAL = re.compile(r"[\\$^*+?()\[\]{}|]")

# The indexes of some files, or None for all.
Sources = list[int] | None

# The host's search, given a query and the sources to search. It gives nothing where it has no models.
MeaningSearch = Callable[[str, Sources], list[dict[str, Any]] | None]
MEANING_SEARCH = "_search_by_meaning"


class Passages(list[Passage]):
    def __repr__(self) -> str:
        return listing(self, "passage")


class TextTools:
    def __init__(self, corpus: Corpus, record: Recorder, by_meaning: MeaningSearch | None = None) -> None:
        self._corpus = corpus
        self._by_meaning = by_meaning
        self._record = record
        self._outline = Outline(corpus, record)
        self._ranker = Ranker(corpus, self._outline)
        self._vocabulary = Vocabulary(corpus)

    def functions(self) -> dict[str, Callable[..., Any]]:
        finders = (self.grep, self.count, self.search, self.fuzzy_search)
        readers = (self.locate_line, self.outline, self.chunks, self.text_stats, self.count_tokens)
        return {tool.__name__: forgiving(tool) for tool in (*finders, *readers)}

    def grep(
        self,
        pattern: str,
        within: object = None,
        *,
        source: str | None = None,
        invert: bool = False,
        ignore_case: bool = True,
        literal: bool = False,
        context: int = 0,
    ) -> Hits:
        """One hit for each line that matches a regex; len() is the true count.

        A hit has .line, .match, .groups, .section, .source, .source_line (within that file) and .line_num
        (over all files). within: earlier hits or a section. source: a file, a glob or a folder. context:
        lines to print around each hit, also in .context.
        """
        if not isinstance(context, int):  # Models also write grep("word", context=context).
            within, context = context, 0
        pattern, within = text_last(pattern, within)
        compiled = as_pattern(pattern, ignore_case, literal)
        sources = self._sources(source)
        scope = self._scope(within, sources)
        found = self._matching(compiled, sources, scope)
        if not literal:
            self._explain(compiled, sources, scope, len(found))
        elif not found:
            advise(f"No line holds {pattern!r}.{self._vocabulary.advice(str(pattern))}")
        if invert:
            everything = chain.from_iterable(self._spans(sources, None)) if scope is None else scope
            found = array("q", filterfalse(set(found).__contains__, everything))
        shown = clip(pattern if isinstance(pattern, str) else compiled.pattern)
        verb = "not matching" if invert else "matching"
        summary = f'lines {verb} "{shown}"{self._in_files(source, sources)}'
        self._record(ToolUse.of("grep", summary, found, narrows=scope is not None))
        return Hits(self._corpus, self._outline, compiled, found, as_whole(context, "context", 0))

    def count(
        self, phrase: str, within: object = None, *, source: str | None = None, whole_words: bool = False
    ) -> int:
        """How often a literal phrase occurs, ignoring case and line wraps. For lines, use len(grep(...))."""
        phrase, within = text_last(phrase, within)
        if isinstance(phrase, Hits) and within is None:
            return len(phrase)
        phrase = text_argument(phrase, 'count("two words"). For the length of a list, use len()')
        sources = self._sources(source)
        scope = self._scope(within, sources)
        total, lines = count_phrase(self._corpus, phrase, self._spans(sources, scope), whole_words)
        if not total:
            hint = " count takes plain text; for a pattern use grep." if _SPECIAL.search(phrase) else ""
            advise(f"{clip(phrase)!r} does not occur.{hint}{self._vocabulary.advice(phrase)}")
        summary = f'occurrences of "{clip(phrase)}"{self._in_files(source, sources)}'
        self._record(ToolUse.of("count", summary, lines, total, narrows=scope is not None))
        return total

    def search(self, query: str, limit: int = 5, *, source: str | None = None) -> list[Passage]:
        """The passages most relevant to a question or some keywords, best first.

        A passage has .text, .line_num, .end_line, .source, .source_line and .section.
        """
        query, sources = text_argument(query, 'search("some keywords")'), self._sources(source)
        limit = as_whole(limit, "limit", 1)
        found, missing = self._ranker.best(query, limit, sources)
        if self._by_meaning and (ranked := self._by_meaning(query, sources)):
            first = [Passage.unpack(packed) for packed in ranked]
            places = {(passage.line_num, passage.text) for passage in first}
            found = [*first, *(each for each in found if (each.line_num, each.text) not in places)][:limit]
        if missing:
            absent = " ".join(missing)
            advise(f"Not in the text: {', '.join(missing)}.{self._vocabulary.advice(absent)}")
        elif not found:
            advise("No passage matches. Give the distinctive words of what you are looking for.")
        lines = list(dict.fromkeys(n for passage in found for n in passage.line_nums))
        summary = f'the passages about "{clip(query)}"{self._in_files(source, sources)}'
        self._record(ToolUse.of("search", summary, lines))
        return Passages(found)

    def fuzzy_search(self, query: str, limit: int = 10) -> list[FuzzyHit]:
        """The lines most like a possibly misspelt query, with .line, .line_num and .score (0 to 100)."""
        query = text_argument(query, 'fuzzy_search("some words")')
        hits = []
        for score, line_num, span in best_lines(self._corpus, query, as_whole(limit, "limit", 1)):
            hits.append(FuzzyHit._at(self._corpus, self._outline, line_num))
            hits[-1].score, hits[-1]._span = score, span
        lines = [hit.line_num for hit in hits]
        self._record(ToolUse.of("fuzzy_search", f'lines like "{clip(query)}"', lines))
        return hits

    def locate_line(self, start: int, end: int | None = None, *, source: str | None = None) -> str:
        """The text of line `start`, or of `start` to `end` inclusive. Lines count from 1; -1 is the last.

        With source, they are that file's own, as in "file:12". Without, they count as line_num does.
        """
        corpus = self._corpus
        if place := _PLACE.fullmatch(str(start) if type(start) in (str, int) else ""):
            source, start, end = place[1], int(place[2]), int(place[3]) if place[3] else end
        if source is None:
            lines = _between(start, end, "line_num", corpus.line_count)
        else:
            lines = self._own_lines(text_argument(source, 'source="a file name"'), start, end)
        label = corpus.label(lines[0], lines[-1])
        if source is None and len(corpus.sources) > 1 and not hasattr(start, "line_num"):
            advise(f"That is {label}. For a file's own line numbers, give source= too.")
        summary = f"read {label}" if len(corpus.sources) > 1 else f"read lines {lines[0]} to {lines[-1]}"
        self._record(ToolUse.of("locate_line", summary, lines))
        return "\n".join(corpus.lines(lines[0], lines[-1]))

    def _own_lines(self, source: str, start: object, end: object) -> range:
        """The corpus lines that came from these lines of one file."""
        corpus = self._corpus
        index, *others = corpus.indexes_of(source)
        if others:
            raise ValueError(f"{source!r} stands for {len(others) + 1} files, and locate_line reads one")
        span = corpus.line_nums(index)
        if not corpus.sources[index].origins:
            wanted = _between(start, end, "source_line", len(span))
            return span[wanted.start - 1 : wanted.stop - 1]
        own = [corpus.place(n).line for n in span]
        wanted = _between(start, end, "source_line", max(own, default=0))
        found = [n for n, line in zip(span, own, strict=True) if line in wanted]
        if not found:
            raise IndexError(f"those lines of {source} hold only markup")
        return range(found[0], found[-1] + 1)

    def outline(self, source: str | None = None) -> list[Section]:
        """The sections in order; in source code, the classes and functions.

        Each has .title, .level, .kind, .number, .line_num, .source, .source_line, .text and .count(phrase).
        """
        sources = self._sources(source)
        chosen = range(len(self._corpus.sources)) if sources is None else sources
        sections = [section for at in chosen for section in self._outline.of(at)]
        for each in (self._corpus.sources[at] for at in chosen):
            if language_of(each) and len(each.data) > MAX_PARSED_BYTES:
                warn(f"{each.name} is over {MAX_PARSED_BYTES:,} bytes, so its definitions are not listed.")
        if not sections:
            advise("No headings were found. chunks() cuts any text into parts.")
        lines = [section.line_num for section in sections]
        self._record(ToolUse.of("outline", f"the headings{self._in_files(source, sources)}", lines))
        return sections

    def chunks(self, size: int = 4000, within: object = None, *, source: str | None = None) -> list[Passage]:
        """All the text in parts of at most `size` characters, cut between paragraphs, sentences or rows."""
        if not isinstance(size, int | float) and not str(size).isdecimal():
            size, within = 4000 if within is None else as_whole(within, "size"), size
        size, sources = as_whole(size, "size", 50), self._sources(source)
        spans = self._spans(sources, self._scope(within, sources))
        found = [p for span in spans for p in passages(self._corpus, self._outline, span, size, True)]
        self._record(ToolUse.of("chunks", f"the text in {len(found)} parts", [p.line_num for p in found]))
        return Passages(found)

    def text_stats(self) -> dict[str, Any]:
        """The size of the text (length, line_count, tokens), its files, and a few sample lines."""
        corpus = self._corpus
        sample = corpus.sample(_SAMPLED_LINES)
        self._record(
            ToolUse.of("text_stats", "the size of the text", [n for n, _ in sample], corpus.line_count)
        )
        spread = "\n".join(map(corpus.block_text, even_sample(corpus.blocks, 10)))
        return {
            "length": corpus.char_count,
            "line_count": corpus.line_count,
            "tokens": tokens.count_tokens(spread) * corpus.char_count // max(len(spread), 1),
            "file_count": len(corpus.sources),
            "files": {s.name: len(corpus.line_nums(i)) for i, s in enumerate(corpus.sources[:_LISTED_FILES])},
            "sample": {n: clip(line) for n, line in sample},
        }

    def count_tokens(self, text: str | None = None) -> int:
        """An estimate of the tokens in a text."""
        if text is None:
            return int(self.text_stats()["tokens"])
        if isinstance(text, Hits | list):
            return sum(map(self.count_tokens, text))
        return tokens.count_tokens(text_argument(text, "count_tokens(context)"))

    def _sources(self, name: object) -> Sources:
        if name is None:
            return None
        names = name if isinstance(name, list | tuple | set) and name else [name]
        texts = [text_argument(each, 'source="app.log", "*.py" or "src/"') for each in names]
        return sorted({index for text in texts for index in self._corpus.indexes_of(text)})

    def _in_files(self, given: object, sources: Sources) -> str:
        if sources is None:
            return ""
        if len(sources) == 1:
            return f" in {self._corpus.sources[sources[0]].name}"
        return f" in the {len(sources):,} files of {clip(str(given), width=60)}"

    def _scope(self, within: object, sources: Sources) -> Sequence[int] | None:
        lines = as_lines(self._corpus, within)
        if lines is None or sources is None:
            return lines
        chosen, total = set(sources), self._corpus.line_count
        return [n for n in lines if 1 <= n <= total and self._corpus.source_index(n) in chosen]

    def _spans(self, sources: Sources, scope: Iterable[int] | None) -> list[range]:
        """Runs of consecutive lines, each within one source."""
        whole = [self._corpus.line_nums(index) for index in range(len(self._corpus.sources))]
        if scope is None:
            return whole if sources is None else [whole[index] for index in sources]
        firsts = {span.start for span in whole}
        spans: list[range] = []
        for n in scope:
            if spans and spans[-1].stop == n and n not in firsts:
                spans[-1] = range(spans[-1].start, n + 1)
            else:
                spans.append(range(n, n + 1))
        return spans

    def _matching(
        self, pattern: regex.Pattern[str], sources: Sources, scope: Sequence[int] | None
    ) -> Sequence[int]:
        if scope is None:
            return matching_lines(self._corpus, pattern, sources)
        if isinstance(scope, range):
            return array("q", lines_one_by_one(self._corpus, pattern, scope.start, scope.stop - 1))
        return array("q", (n for n in scope if pattern.search(self._corpus.line(n))))

    def _explain(
        self, pattern: regex.Pattern[str], sources: Sources, scope: Sequence[int] | None, found: int
    ) -> None:
        """Warn where a pattern is unlikely to mean what its writer thought."""
        text, corpus = pattern.pattern, self._corpus
        if _may_be_plain_text(text, found):
            as_typed = len(self._matching(as_pattern(text, True, literal=True), sources, scope))
            if as_typed and as_typed != found:
                warn(f"{text!r} was read as a regex. As plain text it is on {as_typed} lines.")
                advise(f"For the {as_typed} lines with that text, add literal=True.")
                return
        if not _SPECIAL.search(text) and len(text.split()) > 1 and corpus.size <= _WRAP_CHECK_BYTES:
            wrapped = count_wrapped(corpus, text, self._spans(sources, scope))
            if wrapped:
                warn(f"{text!r} also runs over a line end {wrapped} times, and those were left out.")
                advise("Only count() sees a phrase that runs over a line end.")
                return
        if not found:
            hint = " grep reads one line at a time." if "\n" in text or r"\n" in text else ""
            terms = re.sub(r"\\[A-Za-z]|\[[^\]]*-[^\]]*\]", " ", text)
            advise(f"No line matches {clip(text)!r}.{hint}{self._vocabulary.advice(terms)}")


def _may_be_plain_text(pattern: str, found: int) -> bool:
    """As "[ERROR]" may, or a pattern such as "f(x)" that escapes nothing and finds nothing."""
    failed_unescaped = not found and "\\" not in pattern and _SPECIAL.search(pattern)
    return bool(failed_unescaped or _BRACKETED_WORD.search(pattern))


def _between(start: object, end: object, field: str, total: int) -> range:
    """Lines `start` to `end` of `total`. Each is a number, or something found that has it as `field`."""
    first = as_whole(getattr(start, field, start), "start")
    last = first if end is None else as_whole(getattr(end, field, end), "end")
    # With a positive end, a start below 1 comes from subtracting a margin: it means the first line.
    if last < 0:
        last += total + 1
        if first < 0:
            first += total + 1
    lines = range(max(first, 1), min(last, total) + 1)
    if not lines:
        raise IndexError(f"there is no such line: lines run from 1 to {total}, and end comes after start")
    return lines
