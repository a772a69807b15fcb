"""The proof of an answer: its method, its code and, above all, the lines that decide it."""

from collections.abc import Sequence, Set
from itertools import islice, takewhile
from typing import NamedTuple

import regex
from pydantic import JsonValue

from rlm.job.job import Job
from rlm.provenance.calls import SUB_CALLS
from rlm.provenance.flow import Flow, calls_among
from rlm.provenance.method import AGGREGATES, method_line
from rlm.provenance.origin import Origin, union
from rlm.provenance.used import Used, used_lines
from rlm.records import Evidence, Sentence
from rlm.repl.shortening import several
from rlm.review.figures import values_in
from rlm.review.grounding import Statement, leaves
from rlm.review.mentions import mentions
from rlm.review.quotes import find_quote, has_quote
from rlm.review.seen import Support, lines_of, word_starts
from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import record_nothing
from rlm_tools.text.outline import Outline

MAX_EVIDENCE = 50
MAX_QUOTE_CHARS = 300
_MAX_LISTED = 12
_RECORD_LINES = 40
_EXTREMES = {"max", "min"}


class Proof(NamedTuple):
    """`lines` are the corpus lines of `evidence`, and `total` is how many there were before the cap."""

    method: str | None = None
    lines: Sequence[int] = ()
    evidence: Sequence[Evidence] = ()
    total: int = 0
    code: str | None = None
    statements: Sequence[Statement] = ()
    cited: Sequence[int] = ()

    def sentences(self) -> list[Sentence]:
        """Each statement with its evidence. Empty for just one, or for a long or uniform computed list."""
        is_listing = not any(one.typed for one in self.statements)
        if len(self.statements) < 2 or (is_listing and len(self.statements) > _MAX_LISTED):
            return []
        found = [Sentence(text=one.text, evidence=self._evidence_for(one)) for one in self.statements]
        return [] if is_listing and all(one.evidence == found[0].evidence for one in found) else found

    def _evidence_for(self, statement: Statement) -> list[Evidence]:
        """A statement's own lines. If the model wrote it and cited none of them, also those no other has.

        A computed statement also gets the lines that code used: those that share a word with it, or else all.
        """
        claimed = {n for other in self.statements for n in other.lines}
        own: list[Evidence] = []
        cited: list[Evidence] = []
        used: list[Evidence] = []
        for n, one in zip(self.lines, self.evidence, strict=True):
            quoted = range(n, n + one.quote.count("\n") + 1)
            if any(line in quoted for line in statement.lines):
                own.append(one)
            elif n not in claimed and n in self.cited:
                cited.append(one)
            elif n not in claimed:
                used.append(one)
        if statement.typed and not statement.outputs:
            return own if set(statement.lines) & set(self.cited) else own + cited
        return own + (_sharing_a_word(used, statement.text) or used)


def _sharing_a_word(evidence: Sequence[Evidence], text: str) -> list[Evidence]:
    words = {word for word in word_starts(text) if len(word) > 2 and not word[0].isdigit()}
    return [one for one in evidence if words & word_starts(one.quote)]


def prove_code(job: Job, flow: Flow, origin: Origin, supports: Sequence[Support], value: JsonValue) -> Proof:
    """The cited lines lead, then those that the answer was copied from, then those that its code used."""
    corpus, cited = job.corpus, flow.cells[-1].result.cited
    behind = union(origin, *(support.origin for support in supports if not support.lines))
    sites = behind.sites
    used, calls = used_lines(job, flow, sites), calls_among(sites)
    wanted = list(islice(leaves(value), 10))
    computed = _computed_lines(corpus, used, origin, calls, wanted)
    read = list(dict.fromkeys([*cited, *lines_of(supports)]))
    lines = [n for n in dict.fromkeys([*read, *computed]) if corpus.line(n).strip()]
    total = min(len(lines) + used.unlisted, corpus.line_count)
    lines = lines[:MAX_EVIDENCE]
    evidence = [cite(corpus, n, around=str(wanted[0]) if wanted else "") for n in lines]
    steps = [method_line(used.tool_uses, behind)] if origin.sites or used.tool_uses else []
    if not origin.sites and (read or not steps):
        steps.insert(0, _how_read(len(read), len(cited), len(origin.operands) > 1))
    if calls & SUB_CALLS:
        steps.append("a model labelled the items" if "classify" in calls else "a model read the text")
    evidence = _with_sections(corpus, lines, evidence)
    return Proof("; ".join(steps), lines, evidence, total, flow.script(sites), cited=cited)


def _computed_lines(
    corpus: Corpus, used: Used, origin: Origin, calls: Set[str], values: Sequence[float | str]
) -> list[int]:
    """The lines that code used, those that show the value first."""
    lines = list(used.lines)
    is_worked_on = calls & AGGREGATES.keys() or origin.operands
    if origin.read and not (lines or is_worked_on) and all(tool_use.total for tool_use in used.tool_uses):
        # Code that cut the value out by position, or asked a sub-model about a slice.
        lines = [n for value in values for n in _first_line(corpus, value)]
    # The line of a maximum may lie beyond those that were listed.
    may_be_unlisted = calls & _EXTREMES and used.unlisted and len(values) == 1
    if may_be_unlisted and not any(_holds(corpus.line(n), values[0]) for n in lines):
        lines += _first_line(corpus, values[0])
    sought = _telling_values(values, calls)
    return sorted(lines, key=lambda n: not any(_holds(corpus.line(n), one) for one in sought))


def _telling_values(values: Sequence[float | str], calls: Set[str]) -> list[float | str]:
    """What a deciding line would hold: a maximum does stand on a line, and a count does not."""
    is_count = calls & {"len", "count"} and not calls & _EXTREMES
    if len(values) != 1 or is_count:
        return [value for value in values if isinstance(value, str)]
    names = [one.text for one in mentions(str(values[0])[:200]) if not one.figures]
    return [*values, *names[:1]]


def _how_read(lines: int, cited: int, is_computed: bool) -> str:
    verb = "computed" if is_computed else "read"
    if not lines:
        return f"{verb} from the text of the files"
    return f"{verb} from {several(lines, 'cited line' if cited == lines else 'line')}"


def prove_citations(corpus: Corpus, quotes: Sequence[tuple[int, str]]) -> Proof:
    lines = [line for line, _ in quotes[:MAX_EVIDENCE]]
    evidence = _with_sections(corpus, lines, [cite(corpus, *quote) for quote in quotes[:MAX_EVIDENCE]])
    sources = len({corpus.source_index(line) for line, _ in quotes})
    method = f"written from {several(len(quotes), 'passage')} of {several(sources, 'source')}"
    return Proof(method, lines, evidence, len(quotes), cited=lines)


def cite(corpus: Corpus, line: int, quote: str | None = None, around: str = "") -> Evidence:
    """Evidence for a corpus line. Of a long line it quotes a part, which holds `around` if the line does."""
    if quote is None:
        text = _record_from(corpus, line) or corpus.line(line).strip()
        at = text.casefold().find(around.casefold()) if len(text) > MAX_QUOTE_CHARS else 0
        start = max(0, at - MAX_QUOTE_CHARS // 2)
        quote = text[start : start + MAX_QUOTE_CHARS].strip()
    return Evidence(quote=quote, **corpus.place(line)._asdict())


def _record_from(corpus: Corpus, line: int) -> str | None:
    """The start of a record of indented JSON, whose own line would show only a bracket."""
    opening = corpus.line(line)
    if corpus.source_at(line).kind != "json" or not opening.rstrip().endswith(("{", "[")):
        return None
    last = min(line + _RECORD_LINES, corpus.span(corpus.source_index(line))[1])
    inner = takewhile(lambda text: _indent(text) > _indent(opening), corpus.lines(line + 1, last))
    return "\n".join([opening, *inner]).strip()[:MAX_QUOTE_CHARS]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _with_sections(corpus: Corpus, lines: Sequence[int], evidence: list[Evidence]) -> list[Evidence]:
    """Adds the heading and table number where many text lines share a file line, as in minified HTML."""
    outline = Outline(corpus, record_nothing)
    for n, one in zip(lines, evidence, strict=True):
        first, last = corpus.span(corpus.source_index(n))
        others = [corpus.place(m).line for m in (n - 2, n - 1, n + 1, n + 2) if first <= m <= last]
        if others.count(one.line) > 1 and corpus.source_at(n).kind == "markdown" and one.page is None:
            parts = [outline.title_at(n)]
            if corpus.line(n).startswith("|"):
                tables = regex.findall(r"(?m)(?<!^\|.*\n)^\|", "\n".join(corpus.lines(first, n)))
                parts.append(f"table {len(tables)}")
            one.section = ", ".join(filter(None, parts)) or None
    return evidence


def _first_line(corpus: Corpus, leaf: float | str) -> list[int]:
    """The first line that has the value. A number under 100 is not sought, since it occurs by chance."""
    if isinstance(leaf, str):
        spellings = [leaf[:200]]
    else:
        spellings = [f"{leaf:,}", str(leaf)] if abs(leaf) >= 100 else []
    return [found[0] for text in spellings for found in find_quote(corpus, text)][:1]


def _holds(line: str, leaf: float | str) -> bool:
    if isinstance(leaf, str):
        return leaf in line and has_quote(line, leaf)
    return leaf > 20 and leaf in values_in(line[:2000])
