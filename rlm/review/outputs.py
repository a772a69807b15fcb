"""What the cells of a run showed to the model, and whether they searched the files at all."""

import ast
from collections.abc import Sequence

import regex

from rlm.job.job import Job
from rlm.provenance.calls import FILES, PATTERN_FIRST, READERS, SUB_CALLS, called_name
from rlm.provenance.flow import Flow
from rlm.provenance.origin import Origin, Site, union
from rlm.review.figures import values_in
from rlm.review.grounding import MARK
from rlm.review.seen import FEW_ROWS, MAX_ROW_CHARS, Seen, SeenLine, keywords, line_start, origin_of
from rlm_sandbox import CellResult

_FINDERS = {"grep", "count", "fuzzy_search", "search", "sql", "occurrences", "where", "find", "index"}
_SEARCHES = (_FINDERS | SUB_CALLS | PATTERN_FIRST | {"rfind", "startswith"}) - {"split"}
_FILTERS = READERS | {"where", "top", "bottom", "most_common"}
_MAX_LINES_READ = 2000
_MARKED = regex.compile(rf"\S+{regex.escape(MARK)}")


def seen_in(job: Job, flow: Flow) -> Seen:
    corpus, briefing = job.corpus, job.conversation.briefing
    answers = [_MARKED.sub("", text) for _, text in job.conversation.exchanges if text]
    outputs = [[SeenLine(corpus, answer, origin=Origin(read=True))] for answer in answers]
    outputs += [_output(job, flow, index) for index in range(len(flow.cells))]
    # Of the briefing, only the source lines count, and only once the model has gone to the files itself.
    briefed = [SeenLine(corpus, text, typed=[text]) for text in briefing.splitlines() if has_looked(flow)]
    filters = _filter_constants(flow.sites)
    given = values_in(filters) | _briefed_figures(job)
    return Seen(corpus, job.question, flow.cells[-1].result.cited, outputs[::-1], briefed, given, filters)


def has_looked(flow: Flow) -> bool:
    """Whether any code before the answering cell went to the files, and anything came of it."""
    cells = {flow.steps[site.step].cell for site in flow.sites} - {len(flow.cells) - 1}
    return any(flow.cells[at].result.stdout or not flow.cells[at].result.error for at in cells)


def last_read(job: Job, flow: Flow, seen: Seen) -> list[SeenLine]:
    """The latest output before the answering cell that showed source lines, or the outcome of a search."""
    searched = searches(job, flow, range(len(flow.cells) - 1))
    for rows in (output[:FEW_ROWS] for output in seen.outputs[1:]):
        sites = origin_of(rows).sites
        if sites & searched or (sites and any(row.lines for row in rows)):
            return rows
    return []


def searches(job: Job, flow: Flow, cells: range) -> frozenset[Site]:
    """The code in these cells that looked for something in the files."""
    sites = (site for site in flow.sites if flow.steps[site.step].cell in cells)
    return frozenset(site for site in sites if _is_search(site.node, {*_SEARCHES, *job.tools}))


def shows_all(job: Job, output: str) -> bool:
    if job.corpus.size > 4 * len(output):
        return False
    return all(line.strip() in output for line in job.corpus.lines(1, job.corpus.line_count))


def _output(job: Job, flow: Flow, cell: int) -> list[SeenLine]:
    """A cell's output, less what it merely typed or guessed."""
    result, rows = flow.cells[cell].result, []
    lines_read = _lines_printed(job, result)
    found_nothing = any(not tool_use.total and tool_use.tool not in FILES for tool_use in result.tool_uses)
    for printed, texts in flow.output_of(cell):
        origin = union(*printed)
        if origin.guessed or not (origin.sites or origin.operands):
            continue
        typed = _typed_texts(printed)
        texts = [text[:MAX_ROW_CHARS] for text in texts if text.strip()]
        if texts == ["[]"] or (found_nothing and texts and "0" not in texts):
            texts.append("0")
        are_many = len(texts) > FEW_ROWS
        rows += [SeenLine(job.corpus, text, lines_read, origin, typed, are_many) for text in texts]
    return rows


def _lines_printed(job: Job, result: CellResult) -> dict[int, str]:
    """The start of each line that a cell's tools read, and that its output shows."""
    if not result.stdout:
        return {}
    lines = list(dict.fromkeys(n for tool_use in result.tool_uses for n in tool_use.lines))[:_MAX_LINES_READ]
    starts = {n: line_start(job.corpus, n) for n in sorted(lines)}
    return {n: start for n, start in starts.items() if start and start in result.stdout}


def _typed_texts(printed: Sequence[Origin]) -> list[str]:
    """The literals that a print shows. A constant used in arithmetic on file data does not show."""
    items = [item for one in printed for item in one.typed if not (item.is_operand and one.sites)]
    texts = [str(item.value).strip() for item in items]
    return [text for text in texts if any(map(str.isalnum, text)) and text != "1"]


def _briefed_figures(job: Job) -> set[float]:
    """The files' sizes and the briefing's figures. One up to 100 counts only if its line is on topic."""
    corpus, asked = job.corpus, keywords(job.question)
    figures: set[float] = {len(corpus.sources), corpus.line_count, corpus.line_count - 1}
    for line in job.conversation.briefing.splitlines():
        figures.update(n for n in values_in(line) if n > 100 or keywords(line) & asked)
    return figures


def _filter_constants(sites: frozenset[Site]) -> str:
    """What code filtered by, such as the 404 of `where("status", "=", 404)`."""
    texts = []
    for _, node in sites:
        if isinstance(node, ast.Compare) or (isinstance(node, ast.Call) and called_name(node) in _FILTERS):
            text = " ".join(str(part.value) for part in ast.walk(node) if isinstance(part, ast.Constant))
            texts.append(regex.sub(r"(?is)\bselect\b.*?(?:\b(?:where|having|when|limit)\b|$)", " ", text))
    return " ; ".join(texts)


def _is_search(node: ast.AST, calls: set[str]) -> bool:
    if isinstance(node, ast.Compare):
        return isinstance(node.ops[0], ast.In | ast.NotIn | ast.Eq)
    return isinstance(node, ast.Call) and called_name(node) in calls
