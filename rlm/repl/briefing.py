"""What a model is told of the files before its first cell. Neither its size nor its cost grows with them."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from rlm.prompts import render
from rlm.repl.file_tree import FileTree
from rlm.repl.related import related_lines
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import clip
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.results.tool_warnings import ToolWarning
from rlm_tools.tables.catalog import Catalog
from rlm_tools.tables.columns import Column
from rlm_tools.tables.table import Table
from rlm_tools.text.outline import Outline
from rlm_tools.text.words import content_stems

TREE_ENTRIES = 60
DESCRIBED_FILES = 4
DESCRIBED_TABLES = 2
LISTED_ITEMS = 40
OUTLINED_BYTES = 5_000_000


@dataclass
class Part:
    """A heading over items. `weight` is its share of the room. `total` gives the "(+N more)" if cut."""

    heading: str
    items: Sequence[str]
    weight: float = 1
    total: int = 0
    shown: int = 0

    def text(self) -> str:
        lines = [self.heading, *self.items[: self.shown]]
        if self.total > self.shown:
            lines.append(f"(+{self.total - self.shown:,} more)")
        return "\n".join(lines)

    def next_share(self) -> float:
        return sum(map(len, (self.heading, *self.items[: self.shown + 1]))) / self.weight


class TreePart(Part):
    def __init__(self, heading: str, tree: FileTree) -> None:
        super().__init__(heading, list(map(tree.line, tree.entries)))
        self._tree = tree

    def text(self) -> str:
        return "\n".join([self.heading, *self._tree.lines(self.shown)])


def briefing(corpus: Corpus, question: str, max_chars: int) -> str:
    """Sizes, columns, log templates, headings and the lines that bear on `question`, within `max_chars`."""
    with warnings.catch_warnings(action="ignore", category=ToolWarning):
        return _fit(list(_Describer(corpus, question, max_chars).parts()), max_chars)


def _fit(parts: list[Part], max_chars: int) -> str:
    """Give the next item to whichever part has had least for its weight, until nothing more fits."""

    def text() -> str:
        return "\n\n".join(part.text() for part in parts if part.shown or part is parts[0])

    growing = [part for part in parts if part.items]
    while growing:
        part = min(growing, key=Part.next_share)
        part.shown += 1
        if too_long := len(text()) > max_chars:
            part.shown -= 1
        if too_long or part.shown == len(part.items):
            growing.remove(part)
    return text()[:max_chars]


def _with_keys(table: Table) -> list[str]:
    targets = {key: f"{key} -> {other}.{column}" for key, other, column in table.references}
    return [targets.get(name, name) for name in table.columns]


class _Describer:
    def __init__(self, corpus: Corpus, question: str, max_chars: int) -> None:
        self._corpus, self._question = corpus, question
        self._stems = set(content_stems(question))
        self._width = min(max(max_chars // 12, 100), 240)

    def parts(self) -> Iterator[Part]:
        corpus, sources = self._corpus, self._corpus.sources
        related = related_lines(corpus, self._question)
        ranked = self._ranked_files([n for n, _ in related.lines])
        yield self._overview(ranked[:TREE_ENTRIES])
        catalog = Catalog(corpus)
        found = {
            at: [Table(each, record_nothing) for each in catalog.of(at)] for at in ranked[:DESCRIBED_FILES]
        }
        tables = [table for some in found.values() for table in some]
        prose = [at for at, some in found.items() if sum(t.size for t in some) < len(sources[at].data) / 2]
        yield from self._tables(tables, catalog, weight=1.5 if prose else 3)
        items = [f"{self._place(n)}: {self._clip(corpus.line(n), at)}" for n, at in related.lines]
        heading = render("briefing/related", is_sampled=related.is_sampled)
        yield Part(heading, items if prose else items[:3], 3 if prose else 1)
        for at in found:
            yield from self._file(at, is_prose=at in prose)

    def _tables(self, tables: list[Table], catalog: Catalog, weight: float) -> Iterator[Part]:
        """The most relevant tables in detail, then a line for each of the others."""
        tables = sorted(tables, key=lambda t: (-self._relevance(f"{t.title} {' '.join(t.columns)}"), -t.size))
        for table in tables[:DESCRIBED_TABLES]:
            yield from self._table(table, weight)
        if len(self._corpus.sources) <= DESCRIBED_FILES:
            tables += [Table(each, record_nothing) for each in catalog.joined]
        others = [
            self._clip(f"{table.name}: {clip(table.title, width=60)} [{', '.join(_with_keys(table))}]")
            for table in tables[DESCRIBED_TABLES:LISTED_ITEMS]
        ]
        yield Part(render("briefing/tables"), others, 1, len(tables) - DESCRIBED_TABLES)

    def _ranked_files(self, related: Sequence[int]) -> list[int]:
        """Those that the question names come first, and otherwise the largest."""
        sources = self._corpus.sources
        ranked = sorted(range(len(sources)), key=lambda at: -len(sources[at].data))
        if len(sources) > DESCRIBED_FILES:  # Among many, the largest files are seldom those that are meant.
            order = list(dict.fromkeys(map(self._corpus.source_index, related)))
            ranked.sort(key=lambda at: order.index(at) if at in order else len(order))
        ranked.sort(key=lambda at: not any(stem in sources[at].name.lower() for stem in self._stems))
        return ranked

    def _file(self, at: int, is_prose: bool) -> Iterator[Part]:
        sources = self._corpus.sources
        name = self._clip(sources[at].name) if len(sources) > 1 else None
        if is_prose and len(sources[at].data) <= OUTLINED_BYTES:
            yield self._outline(at, name)
        lines = [(n, line) for n, line in self._corpus.sample(12, at) if line.strip()]
        samples = [f"{self._place(n)}: {self._clip(line)}" for n, line in lines[:: 2 if is_prose else 4]]
        yield Part(render("briefing/samples", name=name), samples, 0.5)

    def _clip(self, text: str, around: int = 0) -> str:
        return " ".join(clip(text, around, self._width).split())

    def _place(self, n: int) -> str:
        return str(n) if len(self._corpus.sources) == 1 else " ".join(self._corpus.label(n).split())

    def _relevance(self, text: str) -> int:
        return len(self._stems.intersection(content_stems(text)))

    def _overview(self, listed: list[int]) -> Part:
        corpus, count = self._corpus, len(self._corpus.sources)
        name = self._clip(corpus.sources[listed[0]].name) if listed else ""
        heading = render(
            "briefing/overview", files=count, name=name, lines=corpus.line_count, size=corpus.size
        )
        if count == 1:
            return Part(heading, [])
        return TreePart(heading, FileTree(corpus, listed, TREE_ENTRIES))

    def _table(self, table: Table, weight: float) -> Iterator[Part]:
        hidden = ("message", "template", "line") if table.is_log else ()
        names = [name for name in table.columns if name not in hidden]
        names.sort(key=self._relevance, reverse=True)
        items = [clip(" | ".join(table.columns), width=self._width * 3)]
        items += [
            self._clip(f"- {key} refers to {other}.{column}") for key, other, column in table.references
        ]
        items += [self._column(table, name) for name in names[:LISTED_ITEMS]]
        title, place = clip(table.title, width=self._width // 2), self._corpus.label(table.line_num)
        yield Part(render("briefing/table", table=table, title=title, place=place), items, weight)
        if table.is_log:
            yield self._templates(table, weight)

    def _templates(self, table: Table, weight: float) -> Part:
        counts = table.common("template", None)
        size = sum(count for _, count in counts)
        chosen = sorted(counts[:500], key=lambda item: -self._relevance(str(item[0])))
        lines = []
        for template, count in chosen[:LISTED_ITEMS]:
            amount = f"{count / size:.1%}" if table.is_sampled else count
            lines.append(f"{amount} {self._clip(str(template))}")
        return Part(render("briefing/templates", is_sampled=table.is_sampled), lines, weight, len(counts))

    def _column(self, table: Table, name: str) -> str:
        values, counts = table.sample(name), table.common(name, None)
        kind = Column.of(values).type
        if not counts:
            return f"- {self._clip(name)}: empty"
        if kind == "text" or (kind == "number" and len(counts) < 4 < len(values) / 2):
            asked = sorted(counts[:200], key=lambda item: -self._relevance(str(item[0])))
            repeats = counts[0][1] > 1 and not table.is_sampled
            shown = islice(asked, 8 if len(counts) < len(values) / 4 else 2)
            form = "{value!r} ({n})" if repeats else "{value!r}"
            about = ", ".join(form.format(value=clip(str(value), width=40), n=n) for value, n in shown)
            about = f"{len(counts)} distinct, {about}" if not table.is_sampled else about
        else:
            about = f"{min(counts)[0]} to {max(counts)[0]}"
        missing = sum(value is None for value in values)
        gaps = "" if not missing else ", some missing" if table.is_sampled else f", {missing} missing"
        return self._clip(f"- {name} ({kind}{gaps}): {about}")

    def _outline(self, source: int, name: str | None) -> Part:
        headings = Outline(self._corpus, record_nothing).of(source)
        ranked = sorted(headings[:2000], key=lambda each: (-self._relevance(each.title), each.level))
        chosen = ranked[:LISTED_ITEMS]
        items = [f"{self._place(each.line_num)}: {self._clip(each.title)}" for each in chosen]
        is_code = any(each.kind != "heading" for each in chosen)
        return Part(render("briefing/outline", name=name, is_code=is_code), items, 1, len(headings))
