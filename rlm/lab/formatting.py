"""Figures and tables as text."""

from collections.abc import Sequence

from rlm.output.formats import inert_markdown

Rows = Sequence[Sequence[str]]


def format_known(value: object, pattern: str) -> str:
    return "n/a" if value is None else pattern.format(value)


def plain_table(rows: Rows) -> str:
    """The first row is the header. The first column is set left, the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows]
    header, *body = ("  ".join(row).rstrip() for row in cells)
    return "\n".join([header, "-" * (sum(widths) + 2 * len(widths) - 2), *body])


def markdown_table(rows: Rows) -> str:
    cells = [[inert_markdown(" ".join(cell.split())).replace("|", r"\|") for cell in row] for row in rows]
    rule = ["---", *["---:"] * (len(cells[0]) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (cells[0], rule, *cells[1:]))
