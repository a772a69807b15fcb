"""A calculation over figures that a model has read. They are checked here, and the sandbox calculates."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rlm.repl.source import parse
from rlm.small.matching import Question, written_figures
from rlm.small.reading.excerpts import Excerpt
from rlm.small.reading.figures import DASH, NamedFigure, multiplied_out, named_figures, with_signs
from rlm.small.reading.operations import Operation, operation
from rlm_tools.values.numbers import find_numbers

_OPERATIONS = (ast.Expr, ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub, ast.UAdd)
# For a percentage, or a change of scale.
_FACTORS = (1, 100, 1000)
_SIGNS = str.maketrans("×÷−–", "*/--", "€£")
# A year or some words, in brackets after a figure.
_LABEL_AFTER = r"(?<=[\d%)]) ?\((?:(?:19|20)\d\d|[^()]*[^\W\d][^()]*)\)"
# What a sentence calculates, up to its equals sign.
_CLOSING_ARITHMETIC = re.compile(r"(?<=[^\W\d] )[-($\d][-+*/()$%,. \d]*$")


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
    figures, scale = multiplied_out(with_signs(named_figures(reply), excerpts), excerpts)
    # A model may go on to its own result, which is the sandbox's to give.
    names = reply.rpartition("=")[2], reply.partition("=")[2]
    worked = next(filter(None, (operation(name.strip(), figures, question.stems) for name in names)), None)
    steps = _written_steps(reply, in_sentence=not worked)
    if not steps and not worked:
        return None
    _check_labels(figures, excerpts, question)
    if worked:
        reading = _named_calculation(worked, figures, excerpts, question)
        return reading._replace(method=f"{reading.method}, in {scale}") if scale else reading
    if any(map(_divides, steps)) and not _divides(steps[0]):
        raise NotRunnable("The calculation goes on from a result of the model's own.")
    return _free_calculation(steps[0], excerpts, question)


def _written_steps(reply: str, in_sentence: bool) -> list[ast.Module]:
    """The arithmetic in a reply. With `in_sentence`, also that which ends a sentence before its "="."""
    # Without an equals sign, 2016–2019 is a range and 1920 × 1080 a size.
    pieces = re.split(r"[=≈\n]", reply.translate(_SIGNS) if "=" in reply else reply)
    pieces += [piece.rpartition(":")[2] for piece in reversed(pieces)]
    if in_sentence and reply.count("=") == 1:
        pieces += _CLOSING_ARITHMETIC.findall(pieces[reply.count("\n", 0, reply.index("="))])
    return list(filter(None, map(_arithmetic, pieces)))


def _check_labels(figures: Sequence[NamedFigure], excerpts: Sequence[Excerpt], question: Question) -> None:
    """Raises Unsupported if a label has a made-up year, or its figure stands under another head."""
    shown = written_figures(" ".join([question.text, *map(str, excerpts)]))
    for label, figure in figures:
        if not written_figures(label) <= shown:
            raise Unsupported(f"The text has no {label}.")
        if any(_contradicts(excerpt, label, abs(figure)) for excerpt in excerpts):
            raise Unsupported(f"The table does not have {figure:,} under {label}.")


def _divides(tree: ast.Module) -> bool:
    return any(isinstance(node, ast.Div) for node in ast.walk(tree))


def _named_calculation(
    worked: Operation, figures: Sequence[NamedFigure], excerpts: Sequence[Excerpt], question: Question
) -> Reading:
    wanted = {abs(figure.value) for figure in figures}
    row = _best_line(lambda text: wanted <= _figures_in(text), excerpts, question)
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
    asked = written_figures(question.text)
    operands = [number for number in operands if number not in asked] or operands
    if not operands:
        raise Unsupported("The calculation uses no figure of the text.")
    lines = [_line_of(number, excerpts, question) for number in operands]
    steps = "import statistics\n" if expression != written else ""
    return Reading(f"round({expression}, 4)", lines, f"calculated {written}", steps, is_calculation=True)


def _best_line(holds: Callable[[str], bool], excerpts: Sequence[Excerpt], question: Question) -> int | None:
    """Of the lines that `holds` is true of, a table's first, and then the one nearest to the question."""
    places = [
        (excerpt.is_table, len(question.shared(text)), len(question.shared(excerpt.title)), -n)
        for excerpt in excerpts
        for n, text in excerpt.lines
        if holds(text)
    ]
    return -max(places)[-1] if places else None


def _is_head(label: str, excerpts: Sequence[Excerpt]) -> bool:
    return any(label in cell.head for excerpt in excerpts for cell in excerpt.cells)


def _contradicts(table: Excerpt, label: str, figure: float) -> bool:
    """Whether `label` heads a column of the table, and the figure stands only under other heads."""
    # A word such as "Total" may name a row as well as a column.
    is_in_row = any(table.labels.get(n) == label and figure in _figures_in(text) for n, text in table.lines)
    if is_in_row and not written_figures(label):
        return False
    heads = [cell.head for cell in table.cells if figure in _figures_in(f": {cell.text}")]
    return _is_head(label, [table]) and bool(heads) and all(head and label not in head for head in heads)


def _arithmetic(text: str) -> ast.Module | None:
    try:
        tree = parse(re.sub(rf"(?<=\d),(?=\d{{3}})|[$%]|{_LABEL_AFTER}", "", text).strip())
    except SyntaxError:
        return None
    nodes = list(ast.walk(tree))[1:]
    is_plain = sum(not isinstance(node, _OPERATIONS) for node in nodes) == len(list(_constants(tree)))
    calculates = any(isinstance(node, ast.BinOp) for node in nodes)
    return tree if is_plain and calculates and len(tree.body) == 1 else None


def _constants(tree: ast.AST) -> Iterator[float]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
            yield node.value


def _with_means(expression: str) -> str:
    """(3 + 5) / 2 as a mean, so that the 2 is counted and is no figure of the model's own."""

    def mean(found: re.Match[str]) -> str:
        terms = found[1].replace(" - ", " + -").split(" + ")
        return f"statistics.mean([{', '.join(terms)}])" if len(terms) == int(found[2]) else found[0]

    return re.sub(r"(?<!/ )\(([^()]+ [-+] [^()]+)\) / (\d+)(?![\d.])", mean, expression)


def _figures_in(text: str) -> set[float]:
    """Without their signs: as written, with their scale words, and 0 for a cell with a dash."""
    zero = {0} if re.search(f": {DASH.pattern}", text) else set()
    return written_figures(text) | {abs(found.value) for found in find_numbers(text)} | zero


def _line_of(number: float, excerpts: Sequence[Excerpt], question: Question) -> int:
    if line := _best_line(lambda text: number in _figures_in(text), excerpts, question):
        return line
    raise Unsupported(f"The figure {number:,} is not in the text.")
