"""What the cells of a run showed to the model, and whether they searched the files at all."""

import ast

import regex

from rlm.provenance.calls import FILES, PATTERN_FIRST, READERS, SUB_CALLS, called_name
from rlm.provenance.flow import Flow
from rlm.provenance.origin import Origin, Site, union
from rlm.review.figures import values_in
from rlm.review.grounding import MARK
from rlm.review.operands import Operands
from rlm.review.seen import Row, Seen, origin_of
from rlm.run.job import Job

_FINDERS = {"grep", "count", "fuzzy_search", "search", "sql", "occurrences", "where", "find", "index"}
_SEARCHES = (_FINDERS | SUB_CALLS | PATTERN_FIRST | {"rfind", "startswith"}) - {"split"}
_FILTERS = READERS | {"where", "top", "bottom", "most_common"}
_MAX_TOUCHED = 2000
_MAX_TRACED = 40
_MARKED = regex.compile(rf"\S+{regex.escape(MARK)}")


def outputs(job: Job, flow: Flow) -> list[list[Row]]:
    """Earlier answers and each cell's output, the latest first. What a cell made up is left out."""
    corpus = job.corpus
    answers = [_MARKED.sub("", text or "") for _, text in job.conversation.exchanges]
    groups = [[Row(corpus, answer, {})] for answer in reversed(answers) if answer]
    for index, cell in enumerate(flow.cells):
        result, earlier = cell.result, Seen(corpus, (), groups)
        lines = list(dict.fromkeys(n for touch in result.touches for n in touch.lines))[:_MAX_TOUCHED]
        starts = {n: corpus.line(n).strip()[:60] for n in sorted(lines) if result.stdout}
        touched = {n: start for n, start in starts.items() if start and start in result.stdout}
        found_nothing = any(not touch.total and touch.tool not in FILES for touch in result.touches)
        rows = []
        for printed, texts in flow.output_of(index):
            origin = union(*printed)
            sums = [one for one in printed if not one.sites and any(item.is_operand for item in one.typed)]
            founded = [_is_founded(one, earlier, job.question) for one in sums]
            if origin.guessed or not (origin.sites or any(founded)):
                continue
            typed = [item.value for item in origin.typed if not item.is_operand and item.value != 1]
            texts = list(filter(str.strip, texts))
            if texts == ["[]"] or (found_nothing and texts and "0" not in texts):
                texts.append("0")
            rows += [Row(corpus, text, touched, origin, typed, not all(founded)) for text in texts]
        if rows:
            groups.insert(0, rows)
    return groups


def has_looked(flow: Flow) -> bool:
    """Whether any code before the answering cell went to the files, and anything came of it."""
    cells = {flow.steps[site.step].cell for site in flow.sites} - {len(flow.cells) - 1}
    return any(flow.cells[at].result.stdout or not flow.cells[at].result.error for at in cells)


def last_read(job: Job, flow: Flow, seen: Seen) -> list[Row]:
    """The latest output before the answering cell that showed source lines, or the outcome of a search."""
    last = len(flow.cells) - 1
    searched = searches(job, flow, range(last))
    for rows in (group[:_MAX_TRACED] for group in seen.groups[1:]):
        sites = {site for site in origin_of(rows).sites if flow.steps[site.step].cell < last}
        if sites & searched or (sites and any(row.lines for row in rows)):
            return rows
    return []


def searches(job: Job, flow: Flow, cells: range) -> frozenset[Site]:
    """The code in these cells that looked for something in the files."""
    sites = (site for site in flow.sites if flow.steps[site.step].cell in cells)
    return frozenset(site for site in sites if _is_search(site.node, {*_SEARCHES, *job.tools}))


def shows_all(job: Job, output: str) -> bool:
    corpus = job.corpus
    if corpus.size > 4 * len(output):
        return False
    return all(line.strip() in output for line in corpus.lines(1, corpus.line_count))


def filter_figures(sites: frozenset[Site]) -> set[float]:
    """The figures that code filtered by, such as the 404 of `where("status", "=", 404)`."""
    texts = []
    for _, node in sites:
        if isinstance(node, ast.Compare) or (isinstance(node, ast.Call) and called_name(node) in _FILTERS):
            text = " ".join(str(part.value) for part in ast.walk(node) if isinstance(part, ast.Constant))
            texts.append(regex.sub(r"(?is)\bselect\b.*?(?:\b(?:where|having|when|limit)\b|$)", " ", text))
    return values_in(" ; ".join(texts))


def _is_founded(origin: Origin, seen: Seen, question: str) -> bool:
    operands = Operands(seen, question, origin).check()
    return bool(operands.supports) and not operands.invented


def _is_search(node: ast.AST, calls: set[str]) -> bool:
    if isinstance(node, ast.Compare):
        return isinstance(node.ops[0], ast.In | ast.NotIn | ast.Eq)
    return isinstance(node, ast.Call) and called_name(node) in calls
