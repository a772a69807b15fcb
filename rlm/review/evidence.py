"""The proof of an answer: its method, its code and, above all, the lines that decide it."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from pydantic import JsonValue

from rlm.provenance.calls import SUB_CALLS
from rlm.provenance.flow import Flow, calls_among
from rlm.provenance.method import COMPUTED, method_line, searched, several, verb_of
from rlm.provenance.origin import Origin, Site, union
from rlm.provenance.used import used_lines
from rlm.records import Evidence
from rlm.review.figures import values_in
from rlm.review.grounding import Grounding, Statement, leaves
from rlm.review.lookup import cite, find_quote, with_sections
from rlm.run.job import Job
from rlm_tools.documents.corpus import Corpus

MAX_EVIDENCE = 50


class Proof(NamedTuple):
    """`lines` are the corpus lines of `evidence`, and `total` is how many there were before the cap."""

    method: str | None = None
    lines: Sequence[int] = ()
    evidence: Sequence[Evidence] = ()
    total: int = 0
    code: str | None = None
    statements: Sequence[Statement] = ()

    def evidence_for(self, statement: Statement) -> list[Evidence]:
        """A figure that code computed rests on all that the code used."""
        is_computed = not statement.typed or any(support.output for support in statement.supports)
        pairs = list(zip(self.lines, self.evidence, strict=True))
        own = [one for n, one in pairs if any(0 <= m - n <= one.quote.count("\n") for m in statement.lines)]
        claimed = {n for other in self.statements for n in other.lines}
        return own + [one for n, one in pairs if is_computed and n not in claimed]


def prove_code(job: Job, flow: Flow, origin: Origin, grounding: Grounding, value: JsonValue) -> Proof:
    """The cited lines lead, then those that the answer was copied from, then those that its code used."""
    corpus, supports = job.corpus, grounding.supports
    sites = union(origin, *(support.origin for support in supports if not support.lines)).sites
    used = used_lines(job, flow, sites)
    wanted = list(islice(leaves(value), MAX_EVIDENCE))
    computed = list(used.lines)
    if not computed and all(touch.total for touch in used.touches) and _is_extracted(origin):
        # Code that cut the value out by position, or asked a sub-model about a slice.
        computed = [n for leaf in wanted[:10] for n in _lines_of(corpus, leaf)]
    computed.sort(key=lambda n: not _holds(corpus.line(n), wanted))
    copied = [n for support in supports for n in support.lines]
    cited = flow.cells[-1].result.cited
    lines = [n for n in dict.fromkeys([*cited, *copied, *computed]) if corpus.line(n).strip()]
    total = min(len(lines) + used.unlisted, corpus.line_count)
    lines = lines[:MAX_EVIDENCE]
    evidence = [cite(corpus, n, around=str(wanted[0]) if wanted else "") for n in lines]
    method = method_line(used.touches, sites) if sites else f"read from {several(total, 'cited line')}"
    if asked := calls_among(sites) & SUB_CALLS:
        method += "; a model labelled the items" if "classify" in asked else "; a model read the text"
    code = flow.script(sites)
    return Proof(method, lines, with_sections(corpus, lines, evidence), total, code, grounding.statements)


def prove_absence(flow: Flow, sites: Collection[Site]) -> Proof:
    return Proof(searched(flow.touches_behind(sites)), code=flow.script(sites))


def prove_citations(corpus: Corpus, quotes: Sequence[tuple[int, str]], grounding: Grounding) -> Proof:
    lines = [line for line, _ in quotes[:MAX_EVIDENCE]]
    evidence = with_sections(corpus, lines, [cite(corpus, *quote) for quote in quotes[:MAX_EVIDENCE]])
    sources = len({corpus.source_index(line) for line, _ in quotes})
    method = f"written from {several(len(quotes), 'passage')} of {several(sources, 'source')}"
    return Proof(method, lines, evidence, len(quotes), statements=grounding.statements)


def _is_extracted(origin: Origin) -> bool:
    """Whether the value is a piece of the text. A count may stand on some line by chance."""
    is_worked_on = verb_of(origin.sites) != COMPUTED or any(one.is_operand for one in origin.typed)
    return origin.read and not is_worked_on


def _lines_of(corpus: Corpus, leaf: float | str) -> list[int]:
    if isinstance(leaf, str):
        spellings = [leaf[:200]]
    else:
        spellings = [f"{leaf:,}", str(leaf)] if abs(leaf) >= 100 else []
    return [found[0] for text in spellings for found in find_quote(corpus, text)][:1]


def _holds(line: str, wanted: Sequence[float | str]) -> bool:
    """Whether a line has a single value in it, as the row with a maximum does. It then goes first."""
    match wanted:
        case [str(text)]:
            return text in line
        case [float() | int() as number] if number > 20:
            return number in values_in(line[:2000])
    return False
