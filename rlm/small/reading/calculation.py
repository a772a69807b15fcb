"""A calculation over figures that a model has read. They are checked here, and the sandbox calculates."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rlm.repl.source import parse
from rlm.small.matching import Question, written_figures
from rlm.small.reading.excerpts import Excerpt
from rlm.small.reading.operations import NamedFigure, Operation, operation
from rlm_tools.values.numbers import find_numbers

_OPERATIONS = (ast.Expr, ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub, ast.UAdd)
# For a percentage, or a change of scale.
_FACTORS = (1, 100, 1000)
# A year or some words, in brackets after a figure.
_LABEL_AFTER = r"(?<=[\d%)]) ?\((?:(?:19|20)\d\d|[^()]*[^\W\d][^()]*)\)"
_NAMED_FIGURE = re.compile(r"([^:;\n]+): *\$?(-?\d[\d,]*(?:\.\d+)?)(?![\d,.]*:)")


class Unsupported(ValueError):
    """A reply that the excerpts do not bear out."""


class NotRunnable(Unsupported):
    """A calculation that the model began and did not spell out."""


class Reading(NamedTuple):
    """`value` is an expression, which may need the statements in `steps`."""

    value: str
    lines: list[int]
    method: str
    steps: str = ""
    doubts: Sequence[str] = ()
    warnings: Sequence[str] = ()
    is_calculation: bool = False


def calculation(reply: str, excerpts: Sequence[Excerpt], question: Question) -> Reading | None:
    """None if the reply is no calculation. Raises Unsupported if its figures are not the text's."""
    figures = [NamedFigure(label.strip(), _number(figure)) for label, figure in _NAMED_FIGURE.findall(reply)]
    worked = operation(reply.rpartition("=")[2].strip(), figures, question.stems)
    # A model may go on to its own result, which is the sandbox's to give.
    pieces = re.split(r"[=\n]", reply)
    pieces += [piece.rpartition(":")[2] for piece in reversed(pieces)]
    tree = next(filter(None, map(_arithmetic, pieces)), None)
    if not tree and not worked:
        return None
    shown = written_figures(" ".join([question.text, *map(str, excerpts)]))
    for label, figure in figures:
        if not written_figures(label) <= shown:
            raise Unsupported(f"The text has no {label}.")
        if any(_contradicts(excerpt, label, abs(figure)) for excerpt in excerpts):
            raise Unsupported(f"The table does not have {figure:,} under {label}.")
    if worked:
        return _named_calculation(worked, figures, excerpts, question)
    return _free_calculation(tree, excerpts, question) if tree else None


def _named_calculation(
    worked: Operation, figures: Sequence[NamedFigure], excerpts: Sequence[Excerpt], question: Question
) -> Reading:
    wanted = {abs(figure.value) for figure in figures}
    row = _best_line(lambda text: wanted <= written_figures(text), excerpts, question)
    lines = [row] if row else [_line_of(abs(figure.value), excerpts, question) for figure in figures]
    doubts = list(worked.doubts)
    if not row and all(_is_head(figure.label, excerpts) for figure in figures):
        doubts.append("The figures are taken from different rows.")
    if worked.gives_label:
        # The answer is a column's head, so the header is cited too.
        lines += [n for table in excerpts if lines[0] in dict(table.lines) for n in table.header_lines]
    return Reading(
        worked.expression, lines, worked.method, worked.steps, doubts, worked.warnings, is_calculation=True
    )


def _free_calculation(tree: ast.Module, excerpts: Sequence[Excerpt], question: Question) -> Reading:
    written = ast.unparse(tree)
    expression = _with_means(written)
    operands = [number for number in _constants(parse(expression)) if number not in _FACTORS]
    if not operands:
        raise Unsupported("The calculation uses no figure of the text.")
    lines = [_line_of(number, excerpts, question) for number in operands]
    steps = "import statistics\n" if expression != written else ""
    return Reading(f"round({expression}, 4)", lines, f"calculated {written}", steps, is_calculation=True)


def _best_line(holds: Callable[[str], bool], excerpts: Sequence[Excerpt], question: Question) -> int | None:
    """Of the lines that `holds` is true of, a table's first, and then the one nearest to the question."""
    places = [
        (excerpt.is_table, len(question.shared(text)), -n)
        for excerpt in excerpts
        for n, text in excerpt.lines
        if holds(text)
    ]
    return -max(places)[2] if places else None


def _is_head(label: str, excerpts: Sequence[Excerpt]) -> bool:
    return any(label in cell.head for excerpt in excerpts for cell in excerpt.cells)


def _contradicts(table: Excerpt, label: str, figure: float) -> bool:
    """Whether `label` heads a column of the table, and the figure stands only under other heads."""
    heads = [cell.head for cell in table.cells if figure in written_figures(cell.text)]
    return _is_head(label, [table]) and bool(heads) and all(head and label not in head for head in heads)


def _number(figure: str) -> float:
    plain = figure.replace(",", "")
    return float(plain) if "." in plain else int(plain)


def _arithmetic(text: str) -> ast.Module | None:
    try:
        tree = parse(re.sub(rf"(?<=\d),(?=\d{{3}})|[$%]|{_LABEL_AFTER}", "", text).strip())
    except SyntaxError:
        return None
    nodes = list(ast.walk(tree))[1:]
    is_plain = sum(not isinstance(node, _OPERATIONS) for node in nodes) == len(list(_constants(tree)))
    return (
        tree
        if is_plain and len(tree.body) == 1 and any(isinstance(node, ast.BinOp) for node in nodes)
        else None
    )


def _constants(tree: ast.AST) -> Iterator[float]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            yield node.value


def _with_means(expression: str) -> str:
    """(3 + 5) / 2 as a mean, so that the 2 is counted and is no figure of the model's own."""

    def mean(found: re.Match[str]) -> str:
        terms = found[1].split(" + ")
        return f"statistics.mean([{', '.join(terms)}])" if len(terms) == int(found[2]) else found[0]

    return re.sub(r"(?<!/ )\(([^()]+ \+ [^()]+)\) / (\d+)(?![\d.])", mean, expression)


def _line_of(number: float, excerpts: Sequence[Excerpt], question: Question) -> int:
    def holds(text: str) -> bool:
        return number in written_figures(text) or number in [abs(found.value) for found in find_numbers(text)]

    if line := _best_line(holds, excerpts, question):
        return line
    raise Unsupported(f"The figure {number:,} is not in the text.")
